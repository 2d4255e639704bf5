package inference

import (
	"context"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
)

// writePredictions writes a row of results for each row of data.
func (s *surrogate) writePredictions(ctx context.Context, data *artifacts.Dataset, job Job) error {
	header := artifacts.Header{Columns: artifacts.ColumnsOf(s.results()...), Provenance: job.Provenance}
	for _, o := range s.observables {
		if slices.Min(o.fields) >= len(s.inputs) {
			o.declared.Column = o.Output.Name
			header.Observables = append(header.Observables, o.declared)
		}
	}
	w, err := artifacts.Create(job.Out, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	advance, unusable := job.Progress("predicting", data.Rows()), 0
	err = s.stream(ctx, data, nil, nil, func(sample sample) error {
		advance(1)
		row := artifacts.Row{ID: sample.id(), Failure: sample.failure()}
		if sample.problem != nil {
			row.Failure = sample.problem.Error()
			unusable++
		}
		if row.Failure == "" {
			row.Values = sample.values[len(s.inputs):]
		}
		return w.Append(row)
	})
	if err != nil {
		return err
	}
	if failed := data.Rows() - s.predicted; failed > 0 {
		logrus.Warnf("%d of %d rows had failed in %s and stay failed", failed, data.Rows(), data.Path)
	}
	if unusable > 0 {
		logrus.Warnf("%d of %d predictions failed; the status column says why", unusable, s.predicted)
	}
	return w.Commit()
}
