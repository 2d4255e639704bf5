package artifacts

import (
	"maps"
	"slices"

	"fnmflow/quantity"
)

// A widening leads from so many stored values to a view's, each of which has a source among them, or -1 if it is 0.
type widening struct {
	stored  int
	sources []int
}

// WithChoicesOf returns a view of the data set whose choices have all the values that they have in the quantities.
// The added ones are never chosen. The view shares the open file.
func (d *Dataset) WithChoicesOf(quantities ...quantity.Quantity) *Dataset {
	view := *d
	view.Columns, view.leaves = slices.Clone(d.Columns), maps.Clone(d.leaves)
	for _, q := range quantities {
		l := view.leaves[q.Name]
		wide, sources := l.WithChoicesOf(q)
		if sources == nil {
			continue
		}
		if l.widening == nil {
			l.widening = &widening{l.Size(), sources}
		} else {
			l.widening = &widening{l.widening.stored, pickOr(-1, nil, l.widening.sources, sources)}
		}
		l.Quantity = wide
		view.leaves[q.Name] = l
		view.Columns[slices.IndexFunc(d.Columns, func(c Column) bool { return c.Name == q.Name })] = l.Column
	}
	return &view
}

// storedSize is the number of values that the file has in a row of the column.
func (l leaf) storedSize() int {
	if l.widening != nil {
		return l.widening.stored
	}
	return l.Size()
}

// apply returns the view's rows for stored ones.
func (w *widening) apply(stored []float64) []float64 {
	wide := make([]float64, 0, len(stored)/w.stored*len(w.sources))
	for row := range slices.Chunk(stored, w.stored) {
		wide = pickOr(0, wide, row, w.sources)
	}
	return wide
}

// pickOr appends the item at each position, or absent for -1.
func pickOr[T any](absent T, dst, list []T, positions []int) []T {
	for _, at := range positions {
		if at < 0 {
			dst = append(dst, absent)
		} else {
			dst = append(dst, list[at])
		}
	}
	return dst
}
