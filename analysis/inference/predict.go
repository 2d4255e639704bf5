package inference

import (
	"cmp"
	"context"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// writePredictions writes a row of results, their uncertainties and diagnostics for each row of data.
func (s *surrogate) writePredictions(ctx context.Context, data *artifacts.Dataset, job Job) error {
	results, uncertainties := s.results(), s.uncertainties()
	header := artifacts.Header{Columns: artifacts.ColumnsOf(slices.Concat(results, uncertainties)...), Provenance: job.Provenance}
	for _, o := range s.observables {
		// The mean of an ensemble's observables is not the observable of its mean field.
		if slices.Min(o.fields) >= len(s.inputs) && !s.isEnsemble() {
			o.declared.Column = o.Output.Name
			header.Observables = append(header.Observables, o.declared)
		}
	}
	diagnostics, firstDiagnostic := s.Diagnostics(), len(header.Columns)
	if s.excess != nil {
		diagnostics = append(slices.Clip(diagnostics), outsideColumn)
	}
	for _, name := range diagnostics {
		header.Columns = append(header.Columns, artifacts.Column{Quantity: quantity.Quantity{Name: name}, Type: artifacts.Float64, Optional: true})
	}
	names, err := data.RowNames()
	if err != nil {
		return err
	}
	values := make([][]float64, len(header.Columns))
	header.Columns = names.Extend(header.Columns)
	w, err := artifacts.Create(job.Out, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	advance, reports, unusable := job.Progress("predicting", data.Rows()), newDigest(s.Diagnostics()), 0
	outside := rangeWatch{}
	uncertain := quantity.NewSamples(uncertainties)
	err = s.stream(ctx, data, nil, nil, func(sample sample) error {
		advance(1)
		reports.add(sample)
		row := artifacts.Row{ID: sample.id(), Failure: cmp.Or(sample.failure(), sample.report.Failure), Values: values}
		row = names.Apply(row, sample.batch.Rows[sample.row])
		if sample.problem != nil {
			row.Failure = sample.problem.Error()
		}
		if clear(values); row.Failure == "" {
			copy(values, sample.values[len(s.inputs):])
			s.fillUncertainties(uncertain, sample)
			copy(values[len(results):], uncertain)
		} else if sample.failure() == "" {
			unusable++
		}
		for i := range sample.report.Values {
			values[firstDiagnostic+i] = sample.report.Values[i : i+1]
		}
		if s.excess != nil && sample.values != nil {
			excess := s.excess(sample.values[:s.modelInputs])
			outside.add(row.ID, excess)
			values[len(values)-1] = []float64{excess.Fraction}
		}
		return w.Append(row)
	})
	if err != nil {
		return err
	}
	reports.log()
	outside.log(s.predicted)
	if failed := data.Rows() - s.predicted; failed > 0 {
		logrus.Warnf("%d of %d rows had failed in %s and stay failed", failed, data.Rows(), data.Path)
	}
	if unusable > 0 {
		logrus.Warnf("%d of %d predictions failed; the status column says why", unusable, s.predicted)
	}
	return w.Commit()
}
