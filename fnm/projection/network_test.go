package projection

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

var smallCore = Core{Width: 6, Layers: 2}

func noise(rng *rand.Rand, n int, size float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(size * rng.NormFloat64())
	}
	return values
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	vector, line := quantity.Quantity{Name: "z", Components: []int{3}}, field(quantity.GaussAxis("x", 12, 0, 1))
	sheet := quantity.Quantity{Name: "v", Axes: []quantity.Axis{cloud(30, "x", "y")}, Components: []int{2}}
	inputs, outputs := []quantity.Quantity{line, vector, sheet}, []quantity.Quantity{sheet, vector}
	check := func(network nn.Network, inputs ...quantity.Quantity) {
		nntest.CheckGradients(t, network, inputs, 3)
		nntest.CheckKernels(t, network, inputs, 3)
	}
	for _, fixed := range []bool{false, true} {
		a := Architecture{InputDegrees: []int{5, 0, 2}, OutputDegrees: []int{3, 0}, FixedWeight: fixed}
		check(must(NewPolynomial(a, smallCore, inputs, outputs)), inputs...)
		a.InputDegrees, a.OutputDegrees = []int{3}, []int{3}
		check(must(NewFixedPoint(a, smallCore, outputs[:1], outputs[:1])), sheet, sheet)
	}
	nets, rng := must(NewLeraySchauder(Architecture{Centres: 4, Overlap: 2}, smallCore, inputs,
		outputs)), rand.New(rand.NewPCG(1, 1))
	convert(nets.Output.Centres, noise(rng, len(nets.Output.Centres), 1))
	check(nets, nets.Coordinates())
}

func TestLeraySchauderProjectionStaysWithinEpsilon(t *testing.T) {
	rng, q := rand.New(rand.NewPCG(1, 1)), field(quantity.GaussAxis("x", 3, 0, 1))
	net, samples := must(newNet([]quantity.Quantity{q}, 20)), slices.Collect(slices.Chunk(noise(rng, 3*200, 1), 3))
	net.choose(len(samples), func(i int) []float32 { return samples[i] }, 1.2)
	coordinates, outside := make([]float64, net.Len()), 0
	for i, x := range slices.Concat(samples, slices.Collect(slices.Chunk(noise(rng, 3*200, 2), 3))) {
		distance, projection := net.Project(coordinates, x), make([]float64, 3)
		for c, share := range coordinates {
			floats.AddScaled(projection, share, net.centre(c))
		}
		moved := net.distance(x, projection) / net.Radius[0]
		switch {
		case !(distance >= 1) && !(moved < 1):
			t.Errorf("sample %d is covered, but ‖x − P x‖ = %g·ε", i, moved)
		case !(distance < 1) && (i < len(samples) || !(math.Abs(moved-distance) < 1e-12)):
			t.Errorf("sample %d is %g·ε from the net and moves by %g·ε", i, distance, moved)
		case distance >= 1:
			outside++
		}
	}
	if outside < 20 || outside > 180 {
		t.Errorf("%d of 200 wider samples are outside the net; the test needs both kinds", outside)
	}
}

// With T(x)(s) = ∫ exp(s·t)·x(t)²/8 dt, the forcing is made so that the fixed point is 1/(1 + s).
func TestProjectedSolutionsConvergeSpectrally(t *testing.T) {
	axis := quantity.GaussAxis("s", 40, 0, 1)
	n, kernel := axis.Len(), mat.NewDense(40, 40, nil)
	kernel.Apply(func(i, j int, _ float64) float64 {
		return math.Exp(axis.Coordinates[i]*axis.Coordinates[j]) * axis.Quadrature[j] / 8
	}, kernel)
	known := func(x *mat.VecDense) (value mat.VecDense) {
		var square mat.VecDense
		square.MulElemVec(x, x)
		value.MulVec(kernel, &square)
		return value
	}
	truth, forcing := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	for i, s := range axis.Coordinates {
		truth.SetVec(i, 1/(1+s))
	}
	value := known(truth)
	forcing.SubVec(truth, &value)

	last := math.Inf(1)
	for _, degree := range []int{2, 5, 8, 11, 14} {
		s := spaceOf(field(axis), degree)
		analysis, size := must(s.analysis(engineFor(t, s), s.values, s.coordinates, s.mu)), s.size()
		var x, f mat.VecDense
		projected := func(result []float64, derivative *mat.Dense, c []float64) {
			x.MulVec(s.values.T(), mat.NewVecDense(size, c))
			value := known(&x)
			mat.NewVecDense(size, result).MulVec(analysis, &value)
			derivative.Product(analysis, kernel, weighted(s.values, x.RawVector().Data).T())
			derivative.Scale(2, derivative)
		}
		f.MulVec(analysis, forcing)
		solution := newNewton(projected, size, 1e-14).solve(make([]float64, size), f.RawVector().Data)
		// The pole at s = −1 allows a factor of 3 + √8 = 5.8 for each degree.
		got := expect.MaxDifference(x.RawVector().Data, truth.RawVector().Data)
		if !solution.Converged || !(got < last/(5*5*5)) {
			t.Errorf("degree %d: %+v with error %.2g, after %.2g three degrees lower", degree, solution, got, last)
		}
		last = got
	}
	if !(last <= 1e-9) {
		t.Errorf("the last error is %.2g", last)
	}
}

// x = x² + f has the solution (1 − √(1 − 4f))/2 up to f = ¼, where T′ = 2x reaches 1, and none beyond.
func TestNewtonReportsTheGapAndFailsBeyondAFold(t *testing.T) {
	solver := newNewton(func(value []float64, derivative *mat.Dense, x []float64) {
		value[0] = x[0] * x[0]
		derivative.Set(0, 0, 2*x[0])
	}, 1, 1e-12)
	for _, f := range []float64{0, 0.2, 0.2499, 0.3, math.NaN()} {
		x, gap := []float64{f}, math.Sqrt(1-4*f)
		s := solver.solve(x, []float64{f})
		if s.Converged != (f < 0.25) || s.Converged && !(math.Abs(x[0]-(1-gap)/2)+math.Abs(s.Gap-gap) <= 1e-8) ||
			!s.Converged && !math.IsNaN(f) && !(s.Residual >= 0.01) {
			t.Errorf("f = %g: x = %g, %+v", f, x[0], s)
		}
	}
}

func TestEquationFindsAFixedPointOfTheTrainedNetwork(t *testing.T) {
	q := []quantity.Quantity{{Axes: []quantity.Axis{cloud(30, "x", "y")}, Components: []int{2}}}
	n := must(NewFixedPoint(Architecture{InputDegrees: []int{2}, OutputDegrees: []int{2}}, smallCore, q, q))
	b, device, inputs := nn.NewBuilder(&nn.Weights{}), must(cpu.New(1)), nn.NewBatch(slices.Concat(q, q), 1)
	defer device.Close()
	image, rng := nn.Keep(b.Graph, n.Forward(b, inputs)[0]), rand.New(rand.NewPCG(1, 1))
	nntest.Randomise(device, rng, 0.4, append(b.Tensors(), inputs[0])...)
	x := device.Values(inputs[1])
	s := n.NewEquation(nn.Engine{Device: device, Weights: b.Weights}).Solve(x, device.Values(inputs[0]))
	device.Program(b.Graph).Run()
	if near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }; !s.Converged ||
		!slices.EqualFunc(x, device.Values(image), near) {
		t.Errorf("%+v: x = %v, but T(x) + f = %v", s, x, device.Values(image))
	}
}
