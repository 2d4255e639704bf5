// Package inference runs a trained model, or an ensemble, over a data set, to score it or to store its predictions.
package inference

import (
	"context"
	"time"

	"fnmflow/analysis/conformal"
	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A runner takes a surrogate through data sets.
type runner struct {
	*surrogate.Surrogate
	models *surrogate.Ensemble
	// errorBars are nil without held-out rows.
	errorBars *errorBars
	stored    []storedBars
	// deviates says that predictions come with standard deviations, and writesMeshes that they are stored with meshes.
	deviates, writesMeshes bool
	// needsAll says that the output has no place for a row that failed.
	needsAll bool
	// busy is the time spent predicting, and predicted the number of rows.
	busy      time.Duration
	predicted int
}

// A sample is one row of a data set and what the surrogate makes of it. It is valid during a visit.
type sample struct {
	batch *artifacts.Batch
	row   int
	// prediction is nil if the row had failed before. Otherwise the row is the surrogate's loaded one at that position.
	prediction *surrogate.Prediction
	loaded     int
	surrogate.Outcome
}

func (s sample) id() int64     { return s.batch.IDs[s.row] }
func (s sample) position() int { return s.batch.Rows[s.row] }

// earlierFailure says why the row had failed in the data set, or is empty.
func (s sample) earlierFailure() string { return s.batch.Failures[s.row] }

// estimate returns one of the sample's results.
func (s sample) estimate(result int) conformal.Estimate {
	p := s.prediction
	size := len(p.Values[result]) / len(p.Outcomes)
	e := conformal.Estimate{Values: p.Values[result][s.loaded*size:][:size]}
	if p.Spreads != nil {
		e.Spread = p.Spreads[result][s.loaded*size:][:size]
	}
	if p.Deviations != nil && p.Deviations[result] != nil {
		e.Deviations = p.Deviations[result][s.loaded*size:][:size]
	}
	return e
}

// stream predicts the given rows of data, or all if rows is nil, and visits them in order. A sample's batch has what
// the surrogate is given, and then the extra columns.
func (r *runner) stream(ctx context.Context, data *artifacts.Dataset, extra []string, rows []int,
	visit func(sample) error,
) error {
	names := append(quantity.Names(r.Given), extra...)
	if r.models.MeshName() != "" {
		return r.streamMeshes(ctx, data, names, rows, visit)
	}
	chunk := r.ChunkRows()
	return data.Scan(names, rows, func(batch *artifacts.Batch) error {
		for start := 0; start < batch.Len(); {
			end := start
			for end < min(start+chunk, batch.Len()) && batch.Failures[end] == "" {
				end++
			}
			if start < end {
				r.loadRows(batch, start, end)
			}
			if err := r.visitRows(batch, start, end, visit); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			start = max(end, start+1)
		}
		return nil
	})
}

func (r *runner) loadRows(batch *artifacts.Batch, start, end int) {
	given := make([][]float64, len(r.Given))
	for i, q := range r.Given {
		given[i] = batch.Values[i][start*q.Size() : end*q.Size()]
	}
	r.Load(given)
}

// visitRows predicts and visits the loaded rows, from start to end. With none, it visits the failed row at start.
func (r *runner) visitRows(batch *artifacts.Batch, start, end int, visit func(sample) error) error {
	if start == end {
		return visit(sample{batch: batch, row: start})
	}
	began, predict := time.Now(), r.Predict
	if r.deviates {
		predict = func() (*surrogate.Prediction, error) { return r.PredictWithDeviations(r.writesMeshes) }
	}
	p, err := predict()
	if err != nil {
		return err
	}
	r.busy += time.Since(began)
	r.predicted += end - start
	for i, outcome := range p.Outcomes {
		if err := visit(sample{batch, start + i, p, i, outcome}); err != nil {
			return err
		}
	}
	return nil
}

// subject names what predicts, in messages.
func (r *runner) subject() string {
	if len(r.Chains) > 1 {
		return "one of the models"
	}
	return "the model"
}

func (r *runner) timing() artifacts.Timing {
	return artifacts.Timing{WorkSeconds: r.busy.Seconds(), Rows: r.predicted}
}
