package fnm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
)

// prepared returns a predictor of the named case from a grid of n points, and some rows of cotangents and inputs for
// it.
func prepared(t testing.TB, name string, n, rows int) (p *fnm.Predictor, dy, x [][]float64) {
	c, w := gradientCases[name], world{n, 1}
	p = must(c.trained(t, world{7, 1}).NewPredictor(fnm.Options{Inputs: w.columns(strings.Fields(c.inputs))}))
	t.Cleanup(p.Close)
	return p, w.noise(rand.New(rand.NewPCG(6, 0)), p.Outputs, rows, -1), w.rows(strings.Fields(c.inputs), rows)
}

func TestTheGradientIsLinearInCotangentsOfAnySize(t *testing.T) {
	factors := []float64{1, 1e-200, 0, -1e-30, 1e30, 1e200}
	p, dy, x := prepared(t, "V2V", 7, 1)
	want := gradientOf(p, dy, x)[0]
	var scaled []float64
	for _, factor := range factors {
		scaled = append(scaled, floats.ScaleTo(make([]float64, 3), factor, dy[0])...)
	}
	for j, got := range gradientOf(p, [][]float64{scaled}, [][]float64{slices.Repeat(x[0], len(factors))})[0] {
		if want := factors[j/3] * want[j%3]; !(math.Abs(got-want) <= 1e-5*math.Abs(want)) {
			t.Errorf("with the factor %g, value %d is %g, want %g", factors[j/3], j%3, got, want)
		}
	}
}

func TestARowWithoutAPredictionHasNoGradient(t *testing.T) {
	for name, bad := range map[string]float64{"F2F homogeneous": -1, "fixed point": 1e300, "MLP": math.NaN(),
		"V2V": math.Inf(1), "GP": math.NaN()} {
		p, dy, x := prepared(t, name, 7, 3)
		want, last := gradientOf(p, dy, x), len(x)-1
		size := p.Inputs[last].Size()
		copy(x[last][size:], slices.Repeat([]float64{bad}, size))
		for i, got := range gradientOf(p, dy, x) {
			for j, slope := range got {
				if spoilt := j/p.Inputs[i].Size() == 1; spoilt != math.IsNaN(slope) || !spoilt && slope != want[i][j] {
					t.Fatalf("%s: value %d of input %d has the slope %g, and %g beside a good row",
						name, j, i, slope, want[i][j])
				}
			}
		}
	}
}

func TestAConstantPredictionHasGradientZero(t *testing.T) {
	mean := must(gradientCase{"line z", "q", fnm.Settings{Kind: fnm.Mean}, false}.trained(t,
		world{7, 1}).NewPredictor(fnm.Options{}))
	defer mean.Close()
	net, dy, x := prepared(t, "Leray-Schauder", 7, 1)
	floats.Scale(100, x[0]) // outside the net
	for p, dy := range map[*fnm.Predictor][][]float64{mean: dy[1:], net: dy} {
		dx := [][]float64{slices.Clone(x[0]), slices.Clone(x[1])}
		must(0, p.Gradient(dx, dy, x))
		if floats.Norm(slices.Concat(dx...), 1) != 0 {
			t.Errorf("the gradient is %v", dx)
		}
	}
}

func TestGradientRefusesWhatDoesNotFit(t *testing.T) {
	p, dy, x := prepared(t, "V2V", 7, 2)
	expectError(t, p.Gradient(nil, dy, x), "got 0 gradients for the inputs [z [3]]")
	expectError(t, p.Gradient([][]float64{x[0][:3]}, dy, x), "got 3 values for 2 rows of z")
	expectError(t, p.Gradient(zerosLike(x), [][]float64{dy[0][:3]}, x), "got 3 values for 2 rows of q")
}

func TestPredictAndGradientDoNotAllocate(t *testing.T) {
	for _, name := range []string{"V2V", "F2F homogeneous", "MLP", "GP of fields", "polynomial", "Leray-Schauder"} {
		p, dy, x := prepared(t, name, 9, 1)
		y, dx := zerosLike(dy), zerosLike(x)
		if n := testing.AllocsPerRun(100, func() { must(0, p.Predict(y, x)); must(0, p.Gradient(dx, dy, x)) }); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkOneRow(b *testing.B) {
	for _, name := range []string{"MLP", "V2V", "GP", "F2F 1D to 2D"} {
		p, dy, x := prepared(b, name, 7, 1)
		y, dx := zerosLike(dy), zerosLike(x)
		b.Run(name+"/Predict", func(b *testing.B) {
			for b.Loop() {
				must(0, p.Predict(y, x))
			}
		})
		b.Run(name+"/Gradient", func(b *testing.B) {
			for b.Loop() {
				must(0, p.Gradient(dx, dy, x))
			}
		})
	}
}
