package quantity

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
)

func TestFunctionalsOfAFieldOnAStretchedGrid(t *testing.T) {
	stretched := Axis{Name: "x", Coordinates: []float64{0, 0.1, 0.5, 2}}
	field := Quantity{Name: "u", Components: []int{2}, Axes: []Axis{stretched, UniformAxis("y", 3, 0, 1)}}
	var values []float64
	for p, x := range field.Positions()["x"] {
		y := field.Positions()["y"][p]
		values = append(values, x+3*y, -x*y)
	}
	for kind, want := range map[string][]float64{Integral: {5, -1}, Maximum: {5, 0}, Point: {1.75, -0.25}} {
		observable := Observable{Kind: kind, Column: "q", Fields: []string{"u"}, At: []float64{1, 0.25}}
		observer, err := observable.Prepare([]Quantity{field})
		if err != nil {
			t.Fatal(err)
		}
		got := []float64{9, 9}
		if err := observer.Apply(got, values); err != nil || !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%s = %v, %v; want %v", kind, got, err, want)
		}
	}
}

func TestAPointMustLieWhereTheFieldIs(t *testing.T) {
	nodes := ScatteredAxis("nodes", map[string][]float64{"x": {0, 1, 0.5}, "y": {0, 0, 1}}, []float64{1, 1, 1})
	shares, err := (Quantity{Axes: []Axis{nodes}}).weightsAt([]float64{0.5, 1})
	if err != nil || !floats.Equal(shares, []float64{0, 0, 1}) {
		t.Errorf("the shares of the third point are %v, %v", shares, err)
	}
	for want, c := range map[string]struct {
		axis  Axis
		place []float64
	}{
		"outside [0, 1]":       {UniformAxis("x", 5, 0, 1), []float64{1.5}},
		"needs 2 coordinates":  {nodes, []float64{0}},
		"the nearest is [1 0]": {nodes, []float64{0.9, 0}},
	} {
		_, err := (Quantity{Axes: []Axis{c.axis}}).weightsAt(c.place)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

// Equal weights would give 1/3 for the integral of x, since the points crowd towards x = 0.
func TestEstimatedWeightsIntegrateOverCrowdedPoints(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, names := range [][]string{{"x"}, {"x", "y"}, {"x", "y", "z"}} {
		positions := map[string][]float64{}
		for range 1000 {
			for _, name := range names {
				positions[name] = append(positions[name], rng.Float64())
			}
		}
		floats.Mul(positions["x"], positions["x"])
		weights, err := EstimateWeights(positions)
		if err != nil {
			t.Fatal(err)
		}
		volume, moment := floats.Sum(weights), floats.Dot(weights, positions["x"])
		if !expect.Near(volume, 1, 0.03) || !expect.Near(moment, 0.5, 0.02) {
			t.Errorf("over %v, the volume is %.3f and the integral of x %.3f; want 1 and 0.5", names, volume, moment)
		}
	}
	if _, err := EstimateWeights(map[string][]float64{"x": {0, 1, 1}}); err == nil {
		t.Error("a repeated point is accepted")
	}
}
