package quantity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func normals(rng *rand.Rand, n int, unit float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = unit * rng.NormFloat64()
	}
	return values
}

// expectGradient checks that after − before is the gradient of f at x, whose values are about as large as the unit.
// The terms of f are about as large as size.
func expectGradient(t *rapid.T, before, after, x []float64, unit, size float64, f func(x []float64) float64) {
	want := fd.Gradient(nil, f, x, &fd.Settings{Formula: fd.Central, Step: 1e-6 * unit})
	got := floats.SubTo(make([]float64, len(x)), after, before)
	rounding := 1e-8 * size / unit
	if e := floats.Distance(got, want, 2); !(e <= 1e-6*floats.Norm(want, 2)+rounding) {
		t.Fatalf("the gradient is %v, and central differences give %v", got, want)
	}
}

func drawUnit(t *rapid.T) float64 { return math.Pow10(rapid.IntRange(-6, 6).Draw(t, "exponent")) }

func TestObservableGradientsMatchCentralDifferences(t *testing.T) {
	line, plane := []Axis{stretchedAxis(7, 2)}, []Axis{stretchedAxis(5, 1), PeriodicAxis("y", 3, 2)}
	for _, c := range []struct {
		Observable
		axes     []Axis
		channels []int // of each field
	}{
		{Observable{Kind: Moments}, plane, []int{1}},
		{Observable{Kind: Forces, Mach: 0.8, Incidence: 20}, line, []int{2, 1}},
		{Observable{Kind: Forces, Mach: 0.5, Incidence: -3, Wall: []int{1, 3}}, plane, []int{2, 1}},
		{Observable{Kind: Effective}, plane, []int{3, 2}},
		{Observable{Kind: Energy}, plane, []int{3, 2}},
		{Observable{Kind: Integral}, plane, []int{2}},
		{Observable{Kind: Maximum}, plane, []int{3}},
		{Observable{Kind: Point, At: []float64{0.3, 1.7}}, plane, []int{2}},
	} {
		var quantities []Quantity
		for i, channels := range c.channels {
			quantities = append(quantities, Quantity{Name: fmt.Sprint(i), Axes: c.axes, Components: []int{channels}})
		}
		c.Fields = Names(quantities)
		observer, err := c.Prepare(quantities)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(c.Kind, rapid.MakeCheck(func(t *rapid.T) { checkObserver(t, observer, quantities) }))
	}
}

func checkObserver(t *rapid.T, observer *Observer, quantities []Quantity) {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	var units []float64
	var fields, dFields, once [][]float64
	for i, q := range quantities {
		units = append(units, drawUnit(t))
		fields, dFields = append(fields, normals(rng, q.Size(), units[i])), append(dFields, make([]float64, q.Size()))
	}
	y, dy := make([]float64, observer.Output.Size()), normals(rng, observer.Output.Size(), drawUnit(t))
	add := func() {
		if err := observer.Gradient(dFields, dy, fields...); err != nil {
			t.Fatal(err)
		}
	}
	add()
	for _, d := range dFields {
		once = append(once, slices.Clone(d))
	}
	add()
	if err := observer.Apply(y, fields...); err != nil {
		t.Fatal(err)
	}
	size := floats.Norm(dy, 2) * floats.Norm(y, 2)
	for i := range fields {
		expectGradient(t, once[i], dFields[i], fields[i], units[i], size, func(x []float64) float64 {
			moved := slices.Clone(fields)
			moved[i] = x
			if err := observer.Apply(y, moved...); err != nil {
				t.Fatal(err)
			}
			return floats.Dot(dy, y)
		})
	}
}

func TestUndefinedMomentsHaveNoGradient(t *testing.T) {
	d := make([]float64, 3)
	err := momentsObserver(t, stretchedAxis(3, 1)).Gradient([][]float64{d}, []float64{1, 1, 1, 1}, []float64{2, 2, 2})
	if err == nil || floats.Norm(d, 1) != 0 {
		t.Errorf("got the gradient %v and the error %v", d, err)
	}
}

func TestAnObserversGradientDoesNotAllocate(t *testing.T) {
	observer := momentsObserver(t, stretchedAxis(3, 1))
	d, dy, u := make([]float64, 3), []float64{1, 1, 1, 1}, []float64{1, 2, 4}
	if n := testing.AllocsPerRun(10, func() { _ = observer.Gradient([][]float64{d}, dy, u) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestExpansionGradientsMatchCentralDifferences(t *testing.T) {
	const dim, points = 5, 9
	linear := maternPrior(dim, 0.25).Expansion(UniformAxis("x", points, 0, 1))
	for _, e := range []*Expansion{linear, {mean: 0.3, modes: linear.modes, exponential: true}} {
		rapid.Check(t, func(t *rapid.T) {
			rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			unit := drawUnit(t)
			z, field := normals(rng, dim, 1), make([]float64, points)
			dField, before := normals(rng, points, unit), normals(rng, dim, unit)
			dz := slices.Clone(before)
			e.Apply(field, z)
			e.Gradient(dz, dField, field)
			expectGradient(t, before, dz, z, 1, unit, func(z []float64) float64 {
				e.Apply(field, z)
				return floats.Dot(dField, field)
			})
		})
	}
}
