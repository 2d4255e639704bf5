package inference

import (
	"math"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/uncertainty"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// storedBars are the error bars of a result that come from the residuals in the models' files.
type storedBars struct {
	result    int
	scales    []uncertainty.Scale
	multiples []float64 // of each component's standard deviation; nil if held-out rows give the bounds
	columns   []quantity.Quantity
}

// useStoredBars gives each vector that has residuals the column NAME_std, and NAME_lower and NAME_upper unless held-out
// rows do. A field that is written with its mesh gets NAME_std. It passes over a result whose columns would take the
// name of another.
func (r *runner) useStoredBars(coverage float64) {
	results := surrogate.Quantities(r.Results)
	taken := map[string]bool{}
	for _, name := range slices.Concat(quantity.Names(results), quantity.ColumnNames(results)) {
		taken[name] = true
	}
	for i, q := range results {
		isWritten := q.IsVector() || r.writesMeshes && r.isFieldOnMesh(q)
		if !isWritten || !r.HasResiduals(i) {
			continue
		}
		b := storedBars{result: i, scales: r.Scales(i), columns: suffixed(q, "_std")}
		if r.errorBars == nil && q.IsVector() {
			b.multiples, b.columns = r.Multiples(i, coverage), suffixed(q, "_std", "_lower", "_upper")
		}
		names := slices.Concat(quantity.Names(b.columns), quantity.ColumnNames(b.columns))
		if !slices.ContainsFunc(names, func(name string) bool { return taken[name] }) {
			r.stored, r.deviates = append(r.stored, b), true
		}
	}
}

func (r *runner) storedColumns() (columns []quantity.Quantity) {
	for _, b := range r.stored {
		columns = append(columns, b.columns...)
	}
	return columns
}

// fillStored writes those columns of a sample to dst.
func (r *runner) fillStored(dst [][]float64, s sample) {
	finite := func(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
	for _, b := range r.stored {
		e := s.estimate(b.result)
		dst[0] = lists.Resized(dst[0], len(e.Values))
		for i, deviation := range e.Deviations {
			dst[0][i] = finite(deviation)
		}
		for i, multiple := range b.multiples {
			dst[1][i] = finite(b.scales[i].Add(e.Values[i], -multiple*e.Deviations[i]))
			dst[2][i] = finite(b.scales[i].Add(e.Values[i], multiple*e.Deviations[i]))
		}
		dst = dst[len(b.columns):]
	}
}
