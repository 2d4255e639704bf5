package fnm

import (
	"fmt"
	"testing"

	"fnmflow/quantity"

	"gonum.org/v1/gonum/floats"
)

func TestPaperRecipeIsAsPublished(t *testing.T) {
	x1, x2 := quantity.UniformAxis("x1", 33, 0, 1), quantity.UniformAxis("x2", 33, 0, 1)
	vector, line, square := []quantity.Quantity{{}}, []quantity.Quantity{{Axes: []quantity.Axis{x1}}}, []quantity.Quantity{{Axes: []quantity.Axis{x1, x2}}}
	for _, c := range []struct {
		problem, kind   string
		inputs, outputs []quantity.Quantity
		want            string // axes, latent points, modes, width, layers; batch, epochs; rate, decay, rate half way; loss
	}{
		{"advdiff", Fourier, line, square, "[x1 x2] 0 12 32 4; 20 500; 0.001 0.0001 0.25; relative l2"},
		{"advdiff", Fourier, line, vector, "[x1 x2] 33 12 32 4; 20 500; 0.001 0.0001 0.25; relative l2"},
		{"advdiff", Fourier, vector, vector, "[latent] 1024 12 96 4; 20 500; 0.001 0.0001 0.25; relative l2"},
		{"", MLP, vector, vector, "[] 0 12 2048 3; 20 500; 0.001 0.0001 0.25; relative l2"},
		{"airfoil", Fourier, line, line, "[x1] 0 12 128 4; 64 2000; 0.0005 0.0001 0.107; relative l2"},
		{"airfoil", Fourier, vector, vector, "[latent] 64 12 128 4; 64 2000; 0.0005 0.0001 0.107; relative l2"},
		{"cell", Fourier, square, square, "[x1 x2] 0 18 64 4; 15 300; 0.001 0 0.5; squared h1"},
		{"cell", Fourier, square, vector, "[x1 x2] 0 12 96 4; 15 300; 0.001 0 0.5; squared h1"},
		{"cell", Fourier, vector, square, "[x1 x2] 0 12 96 4; 25 400; 0.001 0 0.5; squared h1"},
		{"cell", MLP, vector, vector, "[] 0 0 576 2; 35 200; 0.001 0 0.5; squared h1"},
	} {
		m := &Model{Kind: c.kind, Inputs: c.inputs, Outputs: c.outputs, Physics: quantity.Physics{Problem: c.problem}}
		observed := map[string]string{"airfoil": quantity.Forces, "cell": quantity.Effective, "advdiff": quantity.Moments}
		m.Observables = []quantity.Observable{{Kind: observed[c.problem]}}
		r := newRecipe(m, Settings{Kind: c.kind, Recipe: PaperRecipe}, 100)
		a := r.architecture
		got := fmt.Sprintf("%v %d %d %d %d; %d %d; %g %g %.3g; %s %s", a.Axes, a.LatentPoints, r.modes, a.Width, a.Layers,
			r.Batch, r.steps(r.Batch, r.Batch, 1), r.LearningRate, r.WeightDecay, r.Schedule(0.5), r.Loss.Kind, r.Loss.Norm)
		if got != c.want || r.validation != 0 || r.usesPhysics {
			t.Errorf("%s %s: %s, want %s", c.problem, m.Name(), got, c.want)
		}
	}
}

func TestPriorScalingShrinksComponentsByTheirWeights(t *testing.T) {
	prior := quantity.Prior{Kind: quantity.MaternKL, Column: "z", Dim: 3, Low: -1, High: 1, Field: "u", LengthScale: 0.25}
	m := &Model{Inputs: []quantity.Quantity{prior.Quantity()}, Priors: []quantity.Prior{prior}, inputs: make([]statistics, 1)}
	m.inputs[0].Channels, m.inputs[0].Shift, m.inputs[0].Scale = 3, make([]float64, 3), []float64{1, 1, 1}
	if err := m.weightByPrior(); err != nil {
		t.Fatal(err)
	}
	numbers, w := make([]float32, 3), prior.Weights()
	m.inputs[0].Encode(numbers, []float64{1, 1, 1})
	got := []float64{float64(numbers[0]), float64(numbers[1]), float64(numbers[2])}
	if want := []float64{1, w[1] / w[0], w[2] / w[0]}; !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("the network sees %v, want %v", got, want)
	}
}
