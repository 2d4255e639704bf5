package quantity

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"fnmflow/internal/expect"
)

func TestGaussAxisIntegratesPolynomialsExactly(t *testing.T) {
	axis, sum := GaussAxis("x", 4, 1, 3), 0.0
	for i, w := range axis.Weights() {
		sum += w * math.Pow(axis.Coordinates[i], 7)
	}
	if !expect.Near(sum, 820, 1e-10) || !expect.Near(axis.Measure(), 2, 1e-14) || !(axis.Length() > 0) {
		t.Errorf("∫ x⁷ = %v over a measure of %v at %v, want 820 and 2", sum, axis.Measure(), axis.Coordinates)
	}
}

func TestScatteredPointsCombineWithAnAxis(t *testing.T) {
	points := ScatteredAxis("point", map[string][]float64{"x": {5, 3}, "y": {0, 1}}, []float64{2, 6})
	q := Quantity{Axes: []Axis{points, UniformAxis("t", 2, 0, 1)}}
	const want = "map[t:[0 1 0 1] x:[5 5 3 3] y:[0 0 1 1]] [1 1 3 3] <nil>"
	if got := fmt.Sprint(q.Positions(), q.Weights(), q.ValidatePoints()); got != want {
		t.Errorf("positions, weights and error = %s, want %s", got, want)
	}
	moved := ScatteredAxis("point", map[string][]float64{"x": {5, 4}, "y": {0, 1}}, points.Quadrature)
	if moved.Equal(points) {
		t.Error("axes with other positions are equal")
	}
	for want, axis := range map[string]Axis{
		"positive quadrature weight": ScatteredAxis("p", map[string][]float64{"z": {1, 2}}, []float64{1, 0}),
		"needs a finite z":           ScatteredAxis("p", map[string][]float64{"z": {1}}, []float64{1, 1}),
		`run along "x"`:              UniformAxis("x", 2, 0, 1),
	} {
		err := (Physics{}).ValidateOn(Quantity{Axes: []Axis{points, axis}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
