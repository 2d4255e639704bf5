package inference

import (
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// uncertainties returns the columns that follow a surrogate's results: for each, NAME_spread if it has a spread, and
// NAME_lower and NAME_upper if it has error bars.
func (r *runner) uncertainties() (columns []quantity.Quantity) {
	var suffixes []string
	if r.HasSpread() {
		suffixes = append(suffixes, "_spread")
	}
	if r.errorBars != nil {
		suffixes = append(suffixes, "_lower", "_upper")
	}
	for _, result := range r.Results {
		columns = append(columns, suffixed(result.Quantity, suffixes...)...)
	}
	return columns
}

// suffixed returns a copy of q for each suffix. Its labels end alike, so that they can head a table's columns.
func suffixed(q quantity.Quantity, suffixes ...string) (columns []quantity.Quantity) {
	isFieldInTime := (q.IsField() || q.IsOnMesh()) && q.Times() > 1 // whose labels must stay times
	for _, suffix := range suffixes {
		column := q
		column.Name, column.Labels = q.Name+suffix, slices.Clone(q.Labels)
		for i := 0; i < len(column.Labels) && !isFieldInTime; i++ {
			column.Labels[i] += suffix
		}
		columns = append(columns, column)
	}
	return columns
}

// fillUncertainties writes those columns of a sample to dst.
func (r *runner) fillUncertainties(dst [][]float64, s sample) {
	for result := 0; len(dst) > 0; result++ {
		e := s.estimate(result)
		if e.Spread != nil {
			dst[0] = append(dst[0][:0], e.Spread...)
			dst = dst[1:]
		}
		if r.errorBars != nil {
			dst[0], dst[1] = lists.Resized(dst[0], len(e.Values)), lists.Resized(dst[1], len(e.Values))
			r.errorBars.bars[result].Bounds(dst[0], dst[1], e)
			dst = dst[2:]
		}
	}
}
