package quantity

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

var momentsOfU = Observable{Kind: Moments, Column: "moments", Fields: []string{"u"}}

func momentsObserver(t *testing.T, axes ...Axis) *Observer {
	t.Helper()
	observer, err := momentsOfU.Prepare([]Quantity{{Name: "other"}, {Name: "u", Axes: axes}})
	if err != nil {
		t.Fatal(err)
	}
	return observer
}

// For x uniform on an interval, exp(−x) has raw moments in closed form.
func TestMomentsOnAStretchedGrid(t *testing.T) {
	x := stretchedAxis(2000, 2)
	var values []float64
	for _, x := range x.Coordinates {
		values = append(values, slices.Repeat([]float64{math.Exp(-x)}, 3)...)
	}
	got := make([]float64, 4)
	if err := momentsObserver(t, x, PeriodicAxis("y", 3, 7)).Apply(got, values); err != nil {
		t.Fatal(err)
	}
	raw := func(k float64) float64 { return (1 - math.Exp(-2*k)) / (2 * k) }
	m := raw(1)
	m2, m3, m4 := raw(2)-m*m, raw(3)-3*m*raw(2)+2*m*m*m, raw(4)-4*m*raw(3)+6*m*m*raw(2)-3*m*m*m*m
	want := []float64{m, math.Sqrt(m2), m3 / math.Pow(m2, 1.5), m4/(m2*m2) - 3}
	if !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUndefinedMomentsAreErrors(t *testing.T) {
	observer := momentsObserver(t, stretchedAxis(3, 1))
	for want, values := range map[string][]float64{"constant": {0.1, 0.1, 0.1}, "not finite": {1, math.Inf(1), 2}} {
		if err := observer.Apply(make([]float64, 4), values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPrepareNamesWhatIsWrong(t *testing.T) {
	axes := []Axis{UniformAxis("x", 3, 0, 1)}
	for want, c := range map[string]struct {
		observable Observable
		available  Quantity
	}{
		`needs the field "u"; there is v`: {momentsOfU, Quantity{Name: "v", Axes: axes}},
		"not [u [4]]":                     {momentsOfU, Quantity{Name: "u", Components: []int{4}}},
		"not [u [3 2] over x]":            {momentsOfU, Quantity{Name: "u", Axes: axes, Components: []int{2}}},
		`unknown kind "median"`:           {Observable{Kind: "median"}, Quantity{}},
	} {
		if _, err := c.observable.Prepare([]Quantity{c.available}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
