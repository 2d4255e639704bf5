package inference

import (
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// labels read the truth of a surrogate's results from a data set.
type labels struct {
	*surrogate
	// columns are read after the inputs. at gives each result's column in a batch, or -1 for an observable that the
	// data lacks and that is computed from the true fields.
	columns []string
	at      []int
	values  [][]float64 // of the current sample
}

func newLabels(s *surrogate, data *artifacts.Dataset) (labels, error) {
	l := labels{surrogate: s, columns: quantity.Names(s.outputs), values: make([][]float64, len(s.inputs)+len(s.outputs))}
	for i := range s.outputs {
		l.at = append(l.at, len(s.inputs)+i)
	}
	for _, o := range s.observables {
		stored, at := o.Output, -1
		if stored.Name = o.declared.Column; data.Has(stored.Name) {
			if err := data.Expect(stored); err != nil {
				return l, err
			}
			at = len(s.inputs) + len(l.columns)
			l.columns = append(l.columns, stored.Name)
		}
		l.at, l.values = append(l.at, at), append(l.values, make([]float64, o.Output.Size()))
	}
	return l, nil
}

// of returns the true results of a sample, which are valid until the next call.
func (l labels) of(s sample) ([][]float64, error) {
	copy(l.values, s.values[:len(l.inputs)])
	truth := l.values[len(l.inputs):]
	for i, at := range l.at {
		if at >= 0 {
			truth[i] = s.batch.Sample(at, s.row)
		} else if err := l.observables[i-len(l.outputs)].compute(truth[i], l.values); err != nil {
			return nil, fmt.Errorf("the truth has no %w", err)
		}
	}
	return truth, nil
}
