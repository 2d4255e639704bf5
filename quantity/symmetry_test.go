package quantity

import (
	"slices"
	"strings"
	"testing"
)

var square = Quantity{Name: "u", Axes: []Axis{PeriodicAxis("x", 3, 1), UniformAxis("y", 3, 0, 1)}}

func acting(a Action) Symmetry { return Symmetry{Name: "s", Actions: map[string]Action{"u": a}} }

func TestActionsMovePointsAndMapValues(t *testing.T) {
	sample := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}
	for _, c := range []struct {
		Action
		want []float64
	}{
		{Action{}, sample},
		{Action{Swap: []string{"x", "y"}}, []float64{1, 4, 7, 2, 5, 8, 3, 6, 9}},
		{Action{Reverse: []Reversal{{"x", 0}}}, []float64{1, 2, 3, 7, 8, 9, 4, 5, 6}},
		{Action{Reverse: []Reversal{{"x", EndForEnd}, {"y", 1}}}, []float64{9, 8, 7, 6, 5, 4, 3, 2, 1}},
		{Action{Swap: []string{"x", "y"}, Reverse: []Reversal{{"y", EndForEnd}}}, []float64{7, 4, 1, 8, 5, 2, 9, 6, 3}},
		{Action{Matrix: [][]float64{{-1}}, Offset: []float64{9}}, []float64{8, 7, 6, 5, 4, 3, 2, 1, 0}},
	} {
		transform, err := acting(c.Action).Prepare(square)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, len(sample))
		transform.Apply(got, sample)
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v gives %v, want %v", c.Action, got, c.want)
		}
	}
}

func TestPhysicsMustFitItsColumns(t *testing.T) {
	with := func(a Action) Physics { return Physics{Symmetries: []Symmetry{acting(a)}} }
	scaling := func(degrees, scales []int) Physics {
		return Physics{Homogeneity: &Homogeneity{map[string][]int{"u": degrees}, map[string][]int{"u": scales}}}
	}
	for want, physics := range map[string]Physics{
		"matrix is not 1 × 1":          with(Action{Matrix: [][]float64{{1, 0}}}),
		"offset has 2 values":          with(Action{Offset: []float64{1, 0}}),
		"swaps 1 axes":                 with(Action{Swap: []string{"x"}}),
		`no axis "t" to swap`:          with(Action{Swap: []string{"t", "x"}}),
		`no axis "t" to reverse`:       with(Action{Reverse: []Reversal{{"t", 0}}}),
		"about the index 0.3":          with(Action{Reverse: []Reversal{{"x", 0.3}}}),
		`"y" cannot be reversed about`: with(Action{Reverse: []Reversal{{"y", 0}}}),
		"are [2]; each channel":        scaling([]int{2}, nil),
		"are []; each channel":         scaling([]int{}, nil),
		"taken from channel 0":         scaling([]int{0}, []int{0}),
	} {
		if err := physics.ValidateOn(square); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
		if err := physics.ValidateOn(Quantity{Name: "other"}); err != nil {
			t.Errorf("on another column: %v", err)
		}
	}
	if _, err := acting(Action{}).Prepare(Quantity{Name: "other"}); err == nil {
		t.Error("a column that is not listed has an action")
	}
}
