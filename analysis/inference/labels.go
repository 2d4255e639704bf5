package inference

import (
	"fmt"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// labels read the truth of a surrogate's results from a data set.
type labels struct {
	results []surrogate.Result
	// columns are those of a batch: what the surrogate is given, and then the extra ones.
	columns, extra []string
	// computed has room for each observable that the data lacks, and is nil for the other results.
	computed, truth [][]float64
}

func newLabels(s *surrogate.Surrogate, data *artifacts.Dataset) (*labels, error) {
	n := len(s.Results)
	l := &labels{
		results: s.Results, columns: quantity.Names(s.Given),
		computed: make([][]float64, n), truth: make([][]float64, n),
	}
	for i, r := range s.Results {
		stored := r.Quantity
		stored.Name = r.Declared.Column
		needed := []string{stored.Name}
		switch {
		case r.Observer == nil:
		case !data.Has(stored.Name):
			needed, l.computed[i] = r.Declared.Fields, make([]float64, r.Size())
		default:
			if err := data.Expect(stored); err != nil {
				return nil, err
			}
		}
		for _, name := range needed {
			if !slices.Contains(l.columns, name) {
				l.columns = append(l.columns, name)
			}
		}
	}
	l.extra = l.columns[len(s.Given):]
	return l, nil
}

// stored returns a sample's values in a column.
func (l *labels) stored(s sample, name string) []float64 {
	return s.batch.Sample(slices.Index(l.columns, name), s.row)
}

// of returns the true results of a sample, which are valid until the next call.
func (l *labels) of(s sample) ([][]float64, error) {
	for i, r := range l.results {
		if l.computed[i] == nil {
			l.truth[i] = l.stored(s, r.Declared.Column)
			continue
		}
		var fields [][]float64
		for _, name := range r.Declared.Fields {
			fields = append(fields, l.stored(s, name))
		}
		if err := r.Observer.Apply(l.computed[i], fields...); err != nil {
			return nil, fmt.Errorf("the truth has no %s: %w", r.Name, err)
		}
		l.truth[i] = l.computed[i]
	}
	return l.truth, nil
}
