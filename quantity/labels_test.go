package quantity

import (
	"strings"
	"testing"
)

func TestColumnNamesAreLabelsUnlessTheyClash(t *testing.T) {
	got := strings.Join(ColumnNames([]Quantity{
		{Name: "p", Components: []int{2}, Labels: []string{"a", "b"}},
		{Name: "q", Components: []int{2}, Labels: []string{"c", "s"}},
		{Name: "s"},
		{Name: "t", Labels: []string{"t"}},
		{Name: "u", Axes: []Axis{UniformAxis("x", 2, 0, 1)}, Components: []int{2}, Labels: []string{"v", "w"}},
	}), " ")
	if want := "a b q[0] q[1] s t u[0][0] u[0][1] u[1][0] u[1][1]"; got != want {
		t.Errorf("names = %s, want %s", got, want)
	}
}
