package support

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A source draws the one input of a row.
type source func(*rand.Rand) []float64

func independent(dim int, value func(*rand.Rand) float64) source {
	return func(r *rand.Rand) []float64 {
		x := make([]float64, dim)
		for j := range x {
			x[j] = value(r)
		}
		return x
	}
}

func uniform(dim int) source { return independent(dim, (*rand.Rand).Float64) }
func normal(dim int) source  { return independent(dim, (*rand.Rand).NormFloat64) }

func logNormal(dim int) source {
	return independent(dim, func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) })
}

// student has three degrees of freedom, and so long tails on both sides.
func student(dim int) source {
	return independent(dim, func(r *rand.Rand) float64 {
		return r.NormFloat64() * math.Sqrt(3/(2*r.ExpFloat64()+math.Pow(r.NormFloat64(), 2)))
	})
}

func fractions(dim int) source {
	return func(r *rand.Rand) []float64 {
		x := independent(dim, func(r *rand.Rand) float64 { return r.ExpFloat64() + r.ExpFloat64() })(r)
		floats.Scale(1/floats.Sum(x), x)
		return x
	}
}

func circle(r *rand.Rand) []float64 {
	sin, cos := math.Sincos(2 * math.Pi * r.Float64())
	return []float64{cos, sin}
}

// product follows the values by their product.
func product(factors source) source {
	return func(r *rand.Rand) []float64 {
		x := factors(r)
		return append(x, floats.Prod(x))
	}
}

func sine(r *rand.Rand) []float64 {
	x := r.Float64()
	return []float64{x, math.Sin(4 * math.Pi * x)}
}

// wave is a random field on so many points.
func wave(points int) source {
	return func(r *rand.Rand) []float64 {
		field := make([]float64, points)
		for k := 1.0; k <= 12; k++ {
			amplitude := r.NormFloat64() / k
			for i := range field {
				field[i] += amplitude * math.Cos(k*math.Pi*float64(i)/float64(points-1))
			}
		}
		return field
	}
}

func vector(dim int) []quantity.Quantity {
	return []quantity.Quantity{{Name: "p", Components: []int{dim}}}
}

func field(points int) []quantity.Quantity {
	return []quantity.Quantity{{Name: "f", Axes: []quantity.Axis{quantity.UniformAxis("x", points, 0, 1)}}}
}

// fitted returns the support of n rows, of which those fail that fails, unless nil, tells.
func fitted(inputs []quantity.Quantity, draw source, n int, r *rand.Rand, fails func([]float64) bool) *Support {
	survey, solved := NewSurvey(inputs), 0
	for range n {
		if x := draw(r); fails != nil && fails(x) {
			survey.AddFailed([][]float64{x})
		} else {
			survey.Add([][]float64{x})
			solved++
		}
	}
	return survey.Support(solved)
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func (s *Support) at(x ...float64) Excess { return s.Excess([][]float64{x}) }

func farShare(s *Support, draw source, r *rand.Rand) (share float64) {
	const draws = 500
	for range draws {
		if s.at(draw(r)...).Fraction != 0 {
			share += 1.0 / draws
		}
	}
	return share
}

func TestFreshDrawsAreNear(t *testing.T) {
	for _, c := range []struct {
		name   string
		inputs []quantity.Quantity
		draw   source
	}{
		{"1 uniform", vector(1), uniform(1)}, {"3 uniform", vector(3), uniform(3)}, {"3 normal", vector(3), normal(3)},
		{"3 log-normal", vector(3), logNormal(3)}, {"3 fractions", vector(3), fractions(3)},
		{"product", vector(3), product(uniform(2))}, {"power law", vector(4), product(logNormal(3))},
		{"20 normal", vector(20), normal(20)}, {"20 fractions", vector(20), fractions(20)},
		{"1000 uniform", vector(1000), uniform(1000)}, {"1000 normal", vector(1000), normal(1000)},
		{"1000 log-normal", vector(1000), logNormal(1000)}, {"3 Student", vector(3), student(3)},
		{"1000 Student", vector(1000), student(1000)}, {"field", field(33), wave(33)},
	} {
		for _, n := range []int{40, 300} {
			var shares []float64
			for seed := range 4 {
				r := seeded(seed)
				shares = append(shares, farShare(fitted(c.inputs, c.draw, n, r, nil), c.draw, r))
			}
			mean, worst := floats.Sum(shares)/float64(len(shares)), slices.Max(shares)
			t.Logf("%s, %d rows: %.2f%% are far, at worst %.2f%%", c.name, n, 100*mean, 100*worst)
			if !(mean < 0.02) || n > 100 && !(worst < 0.02) {
				t.Errorf("%s, %d rows: the shares that are far are %.3f", c.name, n, shares)
			}
		}
	}
}

func TestFarPointsAreFoundWithTheirCause(t *testing.T) {
	levels := func(values ...float64) source {
		return func(r *rand.Rand) []float64 { return append(uniform(5)(r), values[r.IntN(len(values))]) }
	}
	carrier := func(r *rand.Rand) float64 { return 2.4e9 + 10*r.Float64() }
	ordered := func(r *rand.Rand) []float64 { return slices.Sorted(slices.Values(uniform(2)(r))) }
	withLast := func(last float64) []float64 { return []float64{0.5, 0.5, 0.5, 0.5, 0.5, last} }
	all := func(v float64) []float64 { return slices.Repeat([]float64{v}, 500) }
	halves := slices.Repeat([]float64{0.5}, 999)
	for _, c := range []struct {
		name      string
		draw      source
		near, far []float64
		cause     Cause
	}{
		{"one of many", uniform(1000), append(halves, 1), append(slices.Clone(halves), 1.2), OutsideRange},
		{"offset", independent(1, carrier), []float64{2.4e9 + 10}, []float64{2.4e9 + 20}, OutsideRange},
		{"fractions", fractions(3), []float64{0.333, 0.333, 0.333}, []float64{0.35, 0.35, 0.35}, OffConstraint},
		{"many fractions", fractions(500), all(0.002), all(0.003), OffConstraint},
		{"ordered", ordered, []float64{0.5, 0.5}, []float64{0.7, 0.4}, OffConstraint},
		{"circle", circle, []float64{0.6, 0.8}, []float64{0.6, 0.74}, OffConstraint},
		{"product", product(uniform(2)), []float64{0.5, 0.6, 0.3}, []float64{0.5, 0.6, 0.33}, OffConstraint},
		{"power law", product(logNormal(3)), []float64{1, 2, 0.5, 1}, []float64{1, 2, 0.5, 1.5}, OffConstraint},
		{"sine", sine, []float64{0.25, 0}, []float64{0.125, -0.5}, NoRowNearby},
		{"levels", levels(0, 1, 2, 3), withLast(2.05), withLast(2.5), BetweenLevels},
		{"decades", levels(1, 10, 100, 1000), withLast(110), withLast(3), BetweenLevels},
	} {
		s := fitted(vector(len(c.far)), c.draw, 300, seeded(1), nil)
		near, far := s.at(c.near...), s.at(c.far...)
		if near.Fraction != 0 || !(far.Fraction > 0) || far.Cause != c.cause {
			t.Errorf("%s: the near point has %#v, and the far one %#v", c.name, near, far)
		}
	}
}

func TestAFieldIsJudgedOnAnyGrid(t *testing.T) {
	s := fitted(field(33), wave(33), 200, seeded(1), nil)
	for _, points := range []int{25, 100, 129} {
		if share := farShare(s.On(field(points)), wave(points), seeded(2)); !(share < 0.02) {
			t.Errorf("%.3f of the fields on %d points are far", share, points)
		}
	}
	// The fields have no constant term, and reach about ±5.
	for value, far := range map[float64]bool{0: false, 2: true, 20: true} {
		if e := s.at(slices.Repeat([]float64{value}, 50)...); (e.Fraction > 0) != far {
			t.Errorf("the constant field %g: %v", value, e)
		}
	}
}

func TestFailedRegionsAreFarAndCrashesAreNot(t *testing.T) {
	r := seeded(1)
	beyond := func(x []float64) bool { return x[0]+x[1] > 1.2 }
	for _, c := range []struct {
		name        string
		dim         int
		fails       func([]float64) bool
		least, most float64 // of the share that is far
	}{
		{"plane", 2, beyond, 0.28, 0.36},
		{"plane among many", 12, beyond, 0.25, 0.39},
		{"island", 2, func(x []float64) bool { return math.Hypot(x[0]-0.5, x[1]-0.5) < 0.2 }, 0.09, 0.16},
		{"crashes", 2, func([]float64) bool { return r.Float64() < 0.2 }, 0, 0.01},
		{"crashes among many", 12, func([]float64) bool { return r.Float64() < 0.05 }, 0, 0.01},
	} {
		s := fitted(vector(c.dim), uniform(c.dim), 300, r, c.fails)
		if share := farShare(s, uniform(c.dim), r); !(c.least <= share && share <= c.most) {
			t.Errorf("%s: %.3f is far, want %g to %g", c.name, share, c.least, c.most)
		}
	}
}

// everyView returns a support with gaps, slabs and failed rows, of a vector and a field, and the draws around it.
func everyView() (s *Support, around func() [][]float64) {
	r, survey, solved := seeded(1), NewSurvey(slices.Concat(field(9), vector(6))), 0
	for range 400 {
		x := append(fractions(3)(r), float64(r.IntN(3)), math.Pow(10, 4*r.Float64()))
		x = append(x, x[0]*x[1])
		inputs := [][]float64{wave(9)(r), x}
		if math.Abs(x[0]-0.3) < 0.1 {
			survey.AddFailed(inputs)
		} else {
			survey.Add(inputs)
			solved++
		}
	}
	return survey.Support(solved), func() [][]float64 {
		f, x := wave(9)(r), append(fractions(3)(r), 2.4*r.Float64(), math.Pow(10, 5*r.Float64()))
		floats.Scale(2, f)
		return [][]float64{f, append(x, x[0]*x[1])}
	}
}

func TestMarginsKeepNearAndHaveTheirGradient(t *testing.T) {
	s, around := everyView()
	margins, weights, inside := make([]float64, s.Limits()), uniform(s.Limits())(seeded(2)), 0
	value := func(inputs [][]float64) float64 {
		s.Margins(margins, inputs)
		return floats.Dot(weights, margins)
	}
	for range 200 {
		inputs := around()
		before, gradient := value(inputs), [][]float64{make([]float64, 9), make([]float64, 6)}
		if slices.Max(margins) <= 0 {
			inside++
			if e := s.Excess(inputs); e.Fraction != 0 {
				t.Fatalf("within the margins %v, %v", margins, e)
			}
		}
		s.AddGradient(gradient, weights, inputs)
		want := 0.0
		for i, values := range inputs {
			for j := range values {
				step := 1e-8 * values[j] * float64(j+1)
				values[j] += step
				want += step * gradient[i][j]
			}
		}
		if got := value(inputs) - before; !(math.Abs(got-want) < 1e-3*math.Abs(want)+1e-13) {
			t.Fatalf("the margins change by %g, and by their gradient %g", got, want)
		}
	}
	if inside == 0 || s.gaps == nil || s.slabs == nil || s.shapes == nil || len(s.failed.points) == 0 {
		t.Errorf("%d points are inside, or a view is not tried", inside)
	}
}

func TestArraysKeepASupport(t *testing.T) {
	s, _ := everyView()
	arrays := map[string]artifacts.Array{}
	for _, array := range s.Arrays() {
		arrays[array.Name] = array
	}
	if opened, err := Open(s.inputs, arrays); err != nil || !reflect.DeepEqual(opened, s) {
		t.Errorf("the support has changed: %v", err)
	}
	if _, err := Open(vector(3), arrays); err == nil {
		t.Error("the support of other inputs opens")
	}
}

func TestRangesAloneAllowForFreshDraws(t *testing.T) {
	for _, dim := range []int{3, 1000} {
		r := seeded(1)
		survey := NewSurvey(vector(dim))
		for range 200 {
			survey.Add([][]float64{normal(dim)(r)})
		}
		linear := func(_, _ int) bool { return false }
		s := FromRanges(vector(dim), [][]float64{survey.least}, [][]float64{survey.greatest}, 200, linear)
		far := make([]float64, dim)
		far[1] = 7
		if share := farShare(s, normal(dim), r); !(share < 0.02) || s.at(far...).Name != "p[1]" {
			t.Errorf("%d dimensions: %.3f of fresh draws are far, and at 7 deviations %v", dim, share, s.at(far...))
		}
	}
}
