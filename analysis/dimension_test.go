package analysis

import (
	"fmt"
	"testing"
)

func TestByDimensionJoinsFamiliesAndLevelsTheRest(t *testing.T) {
	curve := func(label string, dimension int, e float64) Curve {
		return Curve{Label: label, Dimension: dimension, Points: []Point{{N: 100, Errors: Errors{Relative: e}}}}
	}
	table := Table{Sizes: []int{100}, Curves: []Curve{
		curve("F2F", 0, 1), curve("nets-16", 16, 2), curve("poly-8", 45, 3), curve("poly-4", 15, 4),
	}}
	turned, ok := table.ByDimension()
	got := fmt.Append(nil, ok, turned.Sizes)
	for _, c := range turned.Curves {
		got = fmt.Append(got, " ", c.Label)
		for _, p := range c.Points {
			got = fmt.Appendf(got, " %d:%g", p.N, p.Relative)
		}
	}
	if want := "true [15 16 45] F2F 15:1 45:1 nets 16:2 poly 15:4 45:3"; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	table.Sizes = []int{100, 200}
	if _, ok := table.ByDimension(); ok {
		t.Error("a table of two sizes is drawn against the dimension")
	}
}
