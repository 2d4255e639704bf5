package fourier

import (
	"math"
	"math/rand/v2"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

type quantities = []quantity.Quantity

func field(channels int, axes ...quantity.Axis) quantity.Quantity {
	return quantity.Quantity{Name: "field", Axes: axes, Components: []int{channels}}
}

func vector(size int) quantity.Quantity {
	return quantity.Quantity{Name: "vector", Components: []int{size}}
}

func bounded(name string, n int) quantity.Axis  { return quantity.UniformAxis(name, n, -1, 2) }
func periodic(name string, n int) quantity.Axis { return quantity.PeriodicAxis(name, n, 3) }

func build(t *testing.T, a Architecture, modes int, inputs, outputs quantities) *Network {
	t.Helper()
	if a.Axes == nil {
		a.Axes = AxisNames(append(outputs, inputs...)...)
	}
	a, err := a.WithModes(modes, inputs, outputs)
	if err != nil {
		t.Fatal(err)
	}
	n, err := New(a, inputs, outputs)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

type example struct {
	architecture    Architecture
	inputs, outputs quantities
}

func examples() map[string]example {
	x, y, z := bounded("x", 9), bounded("y", 6), periodic("z", 5)
	narrow, wide := Architecture{Width: 3, Head: 5, Layers: 4, Positions: true}, Architecture{Width: 11, Head: 6,
		Layers: 3}
	latent, folded, invariant, padded := narrow, narrow, wide, narrow
	invariant.Invariant, padded.PadPeriodic = true, true
	latent.Axes, latent.LatentPoints = []string{LatentAxis}, 16
	folded.Axes = []string{"x"}
	return map[string]example{
		"F2F 1D":        {narrow, quantities{field(2, x)}, quantities{field(1, x)}},
		"F2F 2D":        {narrow, quantities{field(1, x, y)}, quantities{field(2, x, y)}},
		"F2F 2D wide":   {wide, quantities{field(1, x, z)}, quantities{field(1, x, z)}},
		"F2F 3D":        {narrow, quantities{field(1, x, y, z)}, quantities{field(1, x, y, z)}},
		"F2V":           {narrow, quantities{field(1, x, y)}, quantities{vector(3)}},
		"F2V invariant": {invariant, quantities{field(1, z)}, quantities{vector(3)}},
		"padded period": {padded, quantities{field(1, z)}, quantities{field(1, z)}},
		"V2F":           {narrow, quantities{vector(4)}, quantities{field(1, y, z)}},
		"V2V":           {latent, quantities{vector(4)}, quantities{vector(2)}},
		"mixed": {wide, quantities{field(2, y), vector(2), field(1, y, x), vector(1)},
			quantities{vector(2), field(1, x, y), field(2, x)}},
		"grids differ": {narrow, quantities{field(1, bounded("x", 5), y)},
			quantities{field(1, x, bounded("y", 4))}},
		"axis as channels": {folded, quantities{field(1, x)},
			quantities{field(2, x, y), field(1, y, x), field(1, y)}},
		"fewer than 2 modes": {narrow, quantities{field(1, bounded("x", 2), y)},
			quantities{field(1, bounded("x", 2), y)}},
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for name, e := range examples() {
		t.Run(name, func(t *testing.T) {
			nntest.CheckGradients(t, build(t, e.architecture, 3, e.inputs, e.outputs), e.inputs, 5)
		})
	}
}

func TestVectorKernelsMatchDoublePrecision(t *testing.T) {
	all := examples()
	x, y := bounded("x", 47), bounded("y", 23)
	all["many blocks"] = example{Architecture{Width: 20, Head: 40, Layers: 3}, quantities{field(1, x, y)},
		quantities{field(2, x, y), vector(3)}}
	for name, e := range all {
		t.Run(name, func(t *testing.T) {
			nntest.CheckKernels(t, build(t, e.architecture, 5, e.inputs, e.outputs), e.inputs, 3)
		})
	}
	t.Run("gradients in many blocks", func(t *testing.T) {
		e := all["many blocks"]
		nntest.CheckGradients(t, build(t, e.architecture, 5, e.inputs, e.outputs), e.inputs, 1)
	})
}

// The same weights on finer and finer grids must approach one map, at the second order of the quadrature.
func TestFinerGridsConvergeToOneMap(t *testing.T) {
	for name, fromField := range map[string]bool{"F2F": true, "V2F": false} {
		t.Run(name, func(t *testing.T) {
			device, weights := nntest.Reference(t), &nn.Weights{}
			predict := func(points int) []float64 {
				x := bounded("x", points)
				input, values := vector(2), []float64{0.3, -1}
				if fromField {
					input, values = field(1, x), nil
					for _, at := range x.Coordinates {
						values = append(values, math.Sin(2*at))
					}
				}
				n := build(t, Architecture{Width: 4, Head: 5, Layers: 4, Positions: true}, 4, quantities{input},
					quantities{field(1, x)})
				b, batch := nn.NewBuilder(weights), nn.NewBatch(quantities{input}, 1)
				copy(device.Values(batch[0]), values)
				y := nn.Keep(b.Graph, n.Forward(b, batch)[0])
				nntest.Randomise(device, rand.New(rand.NewPCG(1, 1)), 0.5, weights.Tensors()...)
				device.Program(b.Graph).Run()
				return device.Values(y)
			}
			distance := func(coarse, fine []float64) (worst float64) {
				for i := range coarse {
					worst = max(worst, math.Abs(coarse[i]-fine[2*i]))
				}
				return worst
			}
			a, b, c := predict(33), predict(65), predict(129)
			if order := math.Log2(distance(a, b) / distance(b, c)); !expect.Near(order, 2, 0.15) {
				t.Errorf("order %.2f (differences %.2g, %.2g), want 2", order, distance(a, b), distance(b, c))
			}
		})
	}
}

func TestPeriodicNetworkCommutesWithShifts(t *testing.T) {
	const n1, n2 = 7, 10
	q := quantities{field(1, periodic("x", n1), periodic("y", n2))}
	device, b, batch := nntest.Reference(t), nn.NewBuilder(&nn.Weights{}), nn.NewBatch(q, 2)
	outputs := build(t, Architecture{Width: 4, Head: 5, Layers: 3, Invariant: true}, 3, q,
		append(q, vector(1))).Forward(b, batch)
	y, number := nn.Keep(b.Graph, outputs[0]), nn.Keep(b.Graph, outputs[1])
	nntest.Randomise(device, rand.New(rand.NewPCG(2, 2)), 0.5, append([]compute.Tensor{batch[0]}, b.Tensors()...)...)
	shifted := func(p int) int { return n1*n2 + (p/n2+2)%n1*n2 + (p+3)%n2 }
	for p := range n1 * n2 {
		device.Values(batch[0])[shifted(p)] = device.Values(batch[0])[p]
	}
	device.Program(b.Graph).Run()
	if both := device.Values(number); !expect.Near(both[0], both[1], 1e-12) {
		t.Errorf("the shift changes the vector output from %g to %g", both[0], both[1])
	}
	for p := range n1 * n2 {
		if got, want := device.Values(y)[shifted(p)], device.Values(y)[p]; !expect.Near(got, want, 1e-12) {
			t.Fatalf("point %d of the shifted input gives %g, want %g", p, got, want)
		}
	}
}
