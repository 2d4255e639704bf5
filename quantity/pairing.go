package quantity

import (
	"math/bits"
	"slices"
)

// PairAxes makes fields whose files do not name their axes share those of the one with the most, the reference.
// A field with as many keeps its axes. One with fewer takes the names of the axes that have its numbers of points.
// It returns the fields that could be paired in more than one way, unchanged.
func PairAxes(fields []*Quantity) (reference *Quantity, ambiguous []*Quantity) {
	for _, q := range fields {
		if reference == nil || len(q.Axes) > len(reference.Axes) {
			reference = q
		}
	}
	for _, q := range fields {
		if !q.pairWith(*reference) {
			ambiguous = append(ambiguous, q)
		}
	}
	return reference, ambiguous
}

func (q *Quantity) pairWith(reference Quantity) bool {
	own, others := q.Shape()[:len(q.Axes)], reference.Shape()[:len(reference.Axes)]
	if len(own) == len(others) {
		samePoints := slices.Equal(slices.Sorted(slices.Values(own)), slices.Sorted(slices.Values(others)))
		return !samePoints || slices.Equal(own, others) // or else one may be transposed
	}
	var pairings [][]Axis
	for subset := range uint(1) << len(others) {
		var axes []Axis
		for rest := subset; rest > 0; rest &= rest - 1 {
			axes = append(axes, reference.Axes[bits.TrailingZeros(rest)])
		}
		if slices.Equal(Quantity{Axes: axes}.Shape(), own) {
			pairings = append(pairings, axes)
		}
	}
	if len(pairings) != 1 {
		return false
	}
	for d, axis := range pairings[0] {
		q.Axes[d].Name = axis.Name
	}
	return true
}
