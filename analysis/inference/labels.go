package inference

import (
	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// labels read the truth of a surrogate's results from a data set.
type labels struct {
	*surrogate.Truth
	// extra names the columns of a batch after those that the surrogate is given.
	extra []string
}

func newLabels(s *surrogate.Surrogate, data *artifacts.Dataset) (*labels, error) {
	truth, err := surrogate.NewTruth(data, s.Given, s.Results)
	if err != nil {
		return nil, err
	}
	return &labels{truth, quantity.Names(truth.Columns[len(s.Given):])}, nil
}

// stored returns a sample's values in a column.
func (l *labels) stored(s sample, name string) []float64 {
	return s.batch.Sample(surrogate.Index(l.Columns, name), s.row)
}

// of returns the true results of a sample, which are valid until the next call.
func (l *labels) of(s sample) ([][]float64, error) { return l.Of(s.batch, s.row) }
