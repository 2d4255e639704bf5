package fourier

import (
	"math"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func onSites(name string, channels int) quantity.Quantity {
	axes := []quantity.Axis{quantity.PeriodicAxis("site", 11, 1)}
	return quantity.Quantity{Name: name, Axes: axes, Components: []int{channels}}
}

func TestGradientsOnPoints(t *testing.T) {
	vector := quantity.Quantity{Name: "z", Components: []int{2}}
	for name, n := range map[string]OnPoints{
		"2D to a field": {Modes: []int{3, 2}, Outputs: []quantity.Quantity{onSites("u", 1)}},
		"3D with all": {
			Modes: []int{2, 1, 2}, Parameters: true, Boundary: 4,
			Outputs: []quantity.Quantity{onSites("u", 2), vector, onSites("v", 1)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			n.Width, n.Head, n.Layers = 3, 4, 2
			inputs := []quantity.Quantity{onSites("quadrature", n.QuadratureChannels()), onSites("x", 2)}
			if n.Parameters {
				inputs = append(inputs, vector)
			}
			nntest.CheckGradients(t, n, inputs, 2)
			nntest.CheckKernels(t, n, inputs, 2)
		})
	}
}

// The rule of a periodic grid is exact for the modes that are kept, so the series is a low-pass filter.
func TestSeriesOnPointsKeepsTheLowModes(t *testing.T) {
	const side = 9
	n := OnPoints{Modes: []int{3, 2}}
	var described, field, want []float64
	for p := range side * side {
		x, y := 2*math.Pi*float64(p/side)/side, 2*math.Pi*float64(p%side)/side
		low := 1 + math.Sin(2*x) + 3*math.Cos(x-y) - math.Sin(y+0.3)
		described = n.Describe(described, 1.0/(side*side), 0, []float64{x, y})
		field, want = append(field, low+math.Cos(3*x)+math.Sin(x+2*y)), append(want, low)
	}
	b := nn.NewBuilder(&nn.Weights{})
	channels := compute.NewConstant(described, compute.Dims("bpc", 1, side*side, n.QuadratureChannels()))
	q := newQuadrature(n, b.Product("bcp", compute.One, channels))
	var series func() compute.Tensor
	v := compute.NewConstant(field, compute.Dims("bpc", 1, side*side, 1))
	q.sweep(b.Graph, func() { series = q.analyse(b, "", v) })
	filtered := nn.Keep(b.Graph, b.Product("bpc", q.waves, b.Product("bwc", q.toWaves, series())))
	got, err := nn.Evaluate(nntest.Reference(t), b.Graph, filtered)
	if err != nil || !expect.AllNear(got[0], want, 1e-6) {
		t.Errorf("got %v, want %v (error: %v)", got, want, err)
	}
}
