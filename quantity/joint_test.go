package quantity

import (
	"slices"
	"testing"
)

func TestPriorsThatShareAColumnFillItInOrder(t *testing.T) {
	field, axis := maternPrior(2, 0.25), UniformAxis("x", 3, 0, 1)
	joint := NewJoint(
		Parameter{Prior: Prior{Kind: Constant, Column: "load", Dim: 2, Mean: 7}},
		Parameter{Prior: Prior{Kind: Uniform, Column: "load", Dim: 1, High: 8}},
		Parameter{Prior: Prior{Kind: Normal, Column: "load", Dim: 1, Mean: -3, Std: 1}},
		Parameter{Prior: field, Axes: []Axis{axis}},
		Parameter{Prior: Prior{Kind: Uniform, Column: "last", Dim: 1, High: 4}, Scalar: true},
	)
	if got, want := Describe(joint.Columns), "load [4]; z [2]; u [3] over x; last"; got != want || joint.Dim != 7 {
		t.Fatalf("got %s in %d dimensions, want %s in 7", got, joint.Dim, want)
	}
	got, u := NewSamples(joint.Columns), make([]float64, 3)
	joint.Quantile(got, []float64{0.1, 0.9, 0.25, 0.5, 0, 1, 0.75})
	field.Expansion(axis).Apply(u, []float64{-1, 1})
	if want := [][]float64{{7, 7, 2, -3}, {-1, 1}, u, {3}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachPartOfAColumnKeepsItsUnit(t *testing.T) {
	part := func(dim int, unit string) Parameter {
		return Parameter{Prior: Prior{Kind: Constant, Column: "x", Dim: dim}, Unit: unit}
	}
	got := NewJoint(part(1, ""), part(2, "mm"), part(1, "")).Columns[0].Units
	if want := []string{"", "mm", "mm", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
