package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// header describes a file of predictions: the results, their uncertainties, the diagnostics, the excess and
// the stored bars.
func (r *runner) header() (h artifacts.Header) {
	h.Columns = artifacts.ColumnsOf(slices.Concat(surrogate.Quantities(r.Results), r.uncertainties())...)
	for _, name := range append(r.Diagnostics(), outsideColumn) {
		q := quantity.Quantity{Name: name}
		h.Columns = append(h.Columns, artifacts.Column{Quantity: q, Type: artifacts.Float64, Optional: true})
	}
	h.Columns = append(h.Columns, artifacts.ColumnsOf(r.storedColumns()...)...)
	for _, result := range r.Results {
		o := result.Declared
		ofOutputs := result.Observer != nil && slices.Equal(surrogate.PredictedFields(o, r.Outputs), o.Fields)
		// The mean of an ensemble's observables is not the observable of its mean field.
		if ofOutputs && result.Formula == nil && len(r.Chains) == 1 {
			o.Column = result.Name
			h.Observables = append(h.Observables, o)
		}
	}
	return h
}

// writePredictions writes a row under the header for each row of data.
func (r *runner) writePredictions(ctx context.Context, data *artifacts.Dataset, job Job) error {
	names, err := data.RowNames()
	if err != nil {
		return err
	}
	header := r.header()
	parts, err := r.addMesh(&header, data)
	if err != nil {
		return err
	}
	all := make([][]float64, len(header.Columns))
	values := all[len(parts):]
	header.Columns, header.Provenance = names.Extend(header.Columns), job.Provenance
	w, err := artifacts.Create(job.Out, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	advance, reports := job.Progress("predicting", data.Rows()), newDigest(r.Diagnostics())
	uncertain, fraction := quantity.NewSamples(r.uncertainties()), make([]float64, 1)
	stored := quantity.NewSamples(r.storedColumns())
	outside, unusable := rangeWatch{}, 0
	add := func(row artifacts.Row) error {
		if row.Failure != "" && r.needsAll {
			return fmt.Errorf("%s: %s", data.Path, row.Failure)
		}
		return w.Append(row)
	}
	err = r.stream(ctx, data, nil, nil, func(s sample) error {
		advance(1)
		reports.add(s)
		clear(all)
		row := artifacts.Row{ID: s.id(), Failure: cmp.Or(s.earlierFailure(), s.Failure), Values: all}
		row = names.Apply(row, s.position())
		if s.prediction == nil {
			return add(row)
		}
		if s.Problem != nil {
			row.Failure = s.Problem.Error()
		}
		if !s.Failed() {
			if parts != nil {
				lists.Pick(all[:0], quantity.MeshSamples(r.meshOf(s)), parts)
			}
			for i := range r.Results {
				values[i] = s.estimate(i).Values
			}
			r.fillUncertainties(uncertain, s)
			copy(values[len(r.Results):], uncertain)
			r.fillStored(stored, s)
			copy(values[len(values)-len(stored):], stored)
			if err := checkFit(header.Columns, all); err != nil {
				row.Failure = "the predicted " + err.Error()
				clear(all)
			}
		}
		if row.Failure != "" {
			unusable++
		}
		for i := range s.Values {
			values[len(r.Results)+len(uncertain)+i] = s.Values[i : i+1]
		}
		excess := r.Excess(s.loaded)
		outside.add(excess, func() string { return names.Describe(row, s.position()) })
		fraction[0], values[len(values)-len(stored)-1] = excess.Fraction, fraction
		return add(row)
	})
	if err != nil {
		return err
	}
	reports.log()
	outside.log(r.predicted, data.Path)
	if failed := data.Rows() - r.predicted; failed > 0 {
		logrus.Warnf("%d of %d rows had failed in %s and stay failed", failed, data.Rows(), data.Path)
	}
	if unusable > 0 {
		logrus.Warnf("%d of %d predictions failed; the status column says why", unusable, r.predicted)
	}
	return w.Commit()
}

// checkFit returns an error if a sample is too large for its column, as an extrapolated exponential can be.
func checkFit(columns []artifacts.Column, samples [][]float64) error {
	for i, sample := range samples {
		if err := columns[i].CheckFits(sample); err != nil {
			return err
		}
	}
	return nil
}
