package projection

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func field(axes ...quantity.Axis) quantity.Quantity { return quantity.Quantity{Name: "u", Axes: axes} }

func uniform(name string, n int) quantity.Axis { return quantity.UniformAxis(name, n, 0, 1) }

// cloud returns n random points of the unit square or cube, with uneven weights.
func cloud(n int, directions ...string) quantity.Axis {
	rng := rand.New(rand.NewPCG(1, 0))
	draw := func(least float64) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = least + rng.Float64()
		}
		return values
	}
	positions := map[string][]float64{}
	for _, name := range directions {
		positions[name] = draw(0)
	}
	return quantity.ScatteredAxis("point", positions, draw(0.5))
}

func spaceOf(q quantity.Quantity, degree int) Space {
	return must(newSpaces("input", []quantity.Quantity{q}, []int{degree}, nil, false))[0]
}

// steepen gives the network of ρ weights under which ρ spans most of its range.
func steepen(device compute.Device, weights *nn.Weights) {
	nntest.Randomise(device, rand.New(rand.NewPCG(2, 2)), 2, weights.Tensors()...)
}

func engineFor(t *testing.T, s Space) nn.Engine {
	b, device := nn.NewBuilder(&nn.Weights{}), must(cpu.New(1))
	t.Cleanup(device.Close)
	s.frame(b)
	steepen(device, b.Weights)
	return nn.Engine{Device: device, Weights: b.Weights}
}

func TestPolynomialsAreOrthonormalUnderASteepWeight(t *testing.T) {
	for _, c := range []struct {
		points       quantity.Quantity
		degree, size int
	}{
		{field(uniform("x", 200)), 30, 31}, {field(quantity.GaussAxis("x", 31, -2, 5)), 30, 31},
		{field(uniform("x", 25), uniform("y", 30)), 12, 91}, {field(cloud(600, "x", "y")), 12, 91},
		{field(cloud(40, "x", "y"), uniform("z", 9)), 5, 56},
	} {
		s, b, device := spaceOf(c.points, c.degree), nn.NewBuilder(&nn.Weights{}), nntest.Reference(t)
		f := s.frame(b)
		p, measure := nn.Keep(b.Graph, b.Product("jp", f.factor, f.q)), nn.Keep(b.Graph, f.measure)
		steepen(device, b.Weights)
		device.Program(b.Graph).Run()
		rho := floats.DivTo(make([]float64, len(s.mu)), device.Values(measure), s.mu)
		if ratio := floats.Max(rho) / floats.Min(rho); s.size() != c.size || !(ratio >= 1000) {
			t.Fatalf("%v: %d polynomials under a ρ that varies by %.3g, want %d and over 1000",
				c.points, s.size(), ratio, c.size)
		}
		products := gram(mat.NewDense(c.size, len(rho), device.Values(p)), device.Values(measure))
		if !mat.EqualApprox(products, mat.NewDiagDense(c.size, slices.Repeat([]float64{1}, c.size)), 1e-10) {
			t.Errorf("%v: degree %d is not orthonormal to 1e-10", c.points, c.degree)
		}
	}
}

func TestRecurrenceGivesLegendrePolynomials(t *testing.T) {
	s, at := spaceOf(field(quantity.GaussAxis("x", 40, -1, 1)), 30), quantity.UniformAxis("x", 7, -0.9, 1)
	values := s.at(must(s.locate(field(at))))
	for i, x := range at.Coordinates {
		for k, before, legendre := 0.0, 0.0, 1.0; k <= 30; k++ {
			if got, want := values.At(int(k), i), math.Sqrt(2*k+1)*legendre; !expect.Near(got, want, 1e-10) {
				t.Fatalf("q_%g(%g) = %g, want %g", k, x, got, want)
			}
			before, legendre = legendre, ((2*k+1)*x*legendre-k*before)/(k+1)
		}
	}
}

func TestMonomialsThatThePointsCannotTellApartAreLeftOut(t *testing.T) {
	line := uniform("", 20).Coordinates
	diagonal := quantity.ScatteredAxis("point", map[string][]float64{"x": line, "y": line},
		slices.Repeat([]float64{1}, 20))
	for want, q := range map[int]quantity.Quantity{5: field(uniform("x", 5)),
		12: field(uniform("x", 3), uniform("y", 4)), 9: field(diagonal), 1: field()} {
		if got := spaceOf(q, 8).size(); got != want {
			t.Errorf("%v has %d polynomials, want %d", q, got, want)
		}
	}
}

func TestProjectionIsIdempotent(t *testing.T) {
	q := quantity.Quantity{Axes: []quantity.Axis{cloud(300, "x", "y")}, Components: []int{2}}
	b, device, x := nn.NewBuilder(&nn.Weights{}), nntest.Reference(t), compute.NewVariable(nn.BatchOf(q, 3))
	f := spaceOf(q, 7).frame(b)
	once := nn.Keep(b.Graph, f.synthesise(b.Graph, f.analyse(b.Graph, x)))
	twice := nn.Keep(b.Graph, f.synthesise(b.Graph, f.analyse(b.Graph, once)))
	steepen(device, b.Weights)
	nntest.Randomise(device, rand.New(rand.NewPCG(1, 1)), 1, x)
	device.Program(b.Graph).Run()
	if !floats.EqualApprox(device.Values(once), device.Values(twice), 1e-10) ||
		!(floats.Norm(device.Values(once), 2) >= 1) {
		t.Errorf("‖P P x − P x‖ = %g", floats.Distance(device.Values(once), device.Values(twice), 2))
	}
}

func TestNormIsThatOfTheProjectionsMatrix(t *testing.T) {
	s := spaceOf(field(quantity.GaussAxis("x", 40, 0, 1)), 6)
	e := engineFor(t, s)
	project, matrix := must(s.From(s.points, e)), mat.NewDense(40, 40, nil)
	for j := range 40 {
		unit := make([]float64, 40)
		unit[j] = 1 / math.Sqrt(s.mu[j])
		for i, x := range project.Apply(unit) {
			matrix.Set(i, j, x*math.Sqrt(s.mu[i]))
		}
	}
	var svd mat.SVD
	svd.Factorize(matrix, mat.SVDNone)
	learned, fixed := must(s.Norm(e)), must(Space{basis: s.basis}.Norm(e))
	want := svd.Values(nil)[0]
	if !expect.NearRelative(learned, want, 1e-9) || !(learned >= 1.5) || !expect.Near(fixed, 1, 1e-12) {
		t.Errorf("norms = %g and, for ρ = 1, %g; want %g and 1", learned, fixed, want)
	}
}

func TestTransfersAreExactForPolynomials(t *testing.T) {
	sample := func(q quantity.Quantity) (values []float64) {
		at := q.Positions()
		for p, x := range at["x"] {
			y := at["y"][p]
			values = append(values, 1+math.Pow(x-2*y, 12), x*x*y)
		}
		return values
	}
	grid, scattered := field(uniform("y", 21), quantity.GaussAxis("x", 18, 0, 1)), field(cloud(2000, "x", "y"))
	grid.Components, scattered.Components = []int{2}, []int{2}
	s := spaceOf(grid, 12)
	if got := must(s.To(scattered)).Apply(sample(grid)); !floats.EqualApprox(got, sample(scattered), 1e-8) {
		t.Errorf("to scattered points: off by %g", floats.Distance(got, sample(scattered), math.Inf(1)))
	}
	if got := must(s.From(scattered, engineFor(t, s))).Apply(sample(scattered)); !floats.EqualApprox(got, sample(grid),
		1e-6) {
		t.Errorf("from scattered points: off by %g", floats.Distance(got, sample(grid), math.Inf(1)))
	}
}

func TestUnusablePointsAndSizesAreRefused(t *testing.T) {
	errorOf := func(_ any, err error) error { return err }
	s := spaceOf(field(uniform("x", 33)), 30)
	for want, err := range map[string]error{
		"times larger":         errorOf(s.To(field(uniform("x", 100)))),
		"runs from 0 to 2":     errorOf(s.To(field(quantity.UniformAxis("x", 5, 0, 2)))),
		"[y], but in training": errorOf(s.To(field(uniform("y", 5)))),
		"too few":              errorOf(s.From(field(uniform("x", 17)), engineFor(t, s))),
		"5151 polynomials":     errorOf(newBasis(field(uniform("x", 5), uniform("y", 5)), 100, nil)),
		"along 4 directions":   errorOf(newBasis(field(cloud(9, "w", "x", "y", "z")), 1, nil)),
		"the same points": errorOf(NewFixedPoint(Architecture{}, Core{}, []quantity.Quantity{s.points},
			[]quantity.Quantity{field()})),
		"from 1 to 2048 centres,": errorOf(newNet([]quantity.Quantity{s.points}, 1<<40)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
