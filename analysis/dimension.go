package analysis

import (
	"regexp"
	"slices"
)

// sweptValue is the end of a label such as "learned-16", which names one member of the family "learned".
var sweptValue = regexp.MustCompile(`-[0-9]+$`)

// ByDimension returns t with the dimension of the projection in the place of N, and a curve for each family of labels.
// A model without a projection is a level line. It reports false unless t has one size and several dimensions.
func (t Table) ByDimension() (Table, bool) {
	dimensions := distinct(t.Curves, func(c Curve) int { return c.Dimension })
	dimensions = where(dimensions, func(n int) bool { return n > 0 })
	if len(t.Sizes) != 1 || len(dimensions) < 2 {
		return t, false
	}
	slices.Sort(dimensions)
	var families []Curve
	for _, c := range t.Curves {
		label, places := c.Label, []int{dimensions[0], dimensions[len(dimensions)-1]}
		if c.Dimension > 0 {
			label, places = sweptValue.ReplaceAllString(label, ""), []int{c.Dimension}
		}
		at := slices.IndexFunc(families, func(f Curve) bool { return f.Label == label })
		if at < 0 {
			at = len(families)
			families = append(families, Curve{Label: label})
		}
		for _, n := range places {
			point := c.Points[0]
			point.N = n
			families[at].Points = append(families[at].Points, point)
		}
		slices.SortStableFunc(families[at].Points, func(a, b Point) int { return a.N - b.N })
	}
	t.Sizes, t.Curves = dimensions, families
	return t, true
}
