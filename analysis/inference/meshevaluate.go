package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/fnm/meshmodel"
	"fnmflow/quantity"
)

// A meshScorer compares models on meshes, and the training mean, with the truth in some rows.
type meshScorer struct {
	*meshRunner
	rows     *meshRows
	tallies  []*meshmodel.Tally
	parities []*paritySampler
	// positions holds the place in the file of each row that was scored.
	positions []int
	samples   []analysis.SampleErrors
}

// evaluateOnMeshes is [Evaluate] for models on meshes.
func (e Evaluation) evaluateOnMeshes(ctx context.Context) (timing artifacts.Timing, err error) {
	err = e.onMeshes(ctx, true, func(r *meshRunner, rows *meshRows) (err error) {
		run := r.run()
		run.Group, run.Label = e.Group, cmp.Or(e.Label, run.Label)
		sc := newMeshScorer(r, rows)
		if run.TrainingRows, err = sc.addAll(ctx, e); err != nil {
			return err
		}
		timing = r.timing
		if run.Scores, err = sc.finish(ctx); err != nil {
			return err
		}
		if e.VTU != "" {
			if err := sc.writeWorst(ctx, e.VTU); err != nil {
				return err
			}
		}
		run.TestRows, run.FailedRows = len(sc.positions), rows.count-len(sc.positions)
		return e.write(run, sc.samples)
	})
	return timing, err
}

// run describes the models for a report, as [runOf] does.
func (r *meshRunner) run() analysis.Run {
	run := analysis.Run{Key: analysis.Key{Label: r.Name(), Seed: r.Training.Seed}, Problem: r.Physics.Problem}
	for _, m := range r.members {
		run.N = max(run.N, m.Training.Rows)
	}
	if len(r.members) > 1 {
		run.Label = fmt.Sprint(len(r.members), "×", run.Label)
	} else {
		setValidation(&run, r.Training)
	}
	return run
}

func newMeshScorer(r *meshRunner, rows *meshRows) *meshScorer {
	sc := &meshScorer{meshRunner: r, rows: rows}
	for i, q := range r.Results {
		sc.tallies = append(sc.tallies, meshmodel.NewTally(q, r.Mean(i)))
		sc.parities = append(sc.parities, newParitySampler(q, rows.count))
	}
	return sc
}

// addAll scores each row, unless it had failed or the models fail on it. It counts those that a model was trained on.
func (sc *meshScorer) addAll(ctx context.Context, evaluation Evaluation) (seen int, err error) {
	advance, outside := evaluation.Progress("evaluating", sc.rows.count), rangeWatch{}
	err = sc.stream(ctx, sc.rows, nil, func(row meshRow, e meshEstimate) error {
		advance(1)
		if sc.saw(row) {
			if !evaluation.AllowTrainingRows {
				return fmt.Errorf("%s: a model was trained on the row with id %d; "+
					"test on other rows, or pass --allow-training-rows", sc.rows.path, row.id)
			}
			seen++
		}
		sc.samples = append(sc.samples, analysis.SampleErrors{ID: row.id, Failure: e.failure})
		if e.failure != "" {
			return nil
		}
		if sc.bars != nil && sc.bars.rows[sc.Hash(row.Sample)] {
			return fmt.Errorf("%s: the row with id %d is among the held-out rows of %s; "+
				"test the error bars on other rows", sc.rows.path, row.id, sc.bars.path)
		}
		outside.add(row.id, e.excess)
		return sc.add(row, e)
	})
	outside.log(len(sc.positions))
	return seen, err
}

func (sc *meshScorer) add(row meshRow, e meshEstimate) error {
	truth, err := sc.truth(sc.rows, row)
	if err != nil {
		return err
	}
	sc.positions = append(sc.positions, row.position)
	for i, tally := range sc.tallies {
		tally.Add(truth[i], e.values[i])
		sc.parities[i].add(truth[i], e.values[i])
		scored := &sc.samples[row.position]
		if sc.bars != nil {
			scored.Checks = append(scored.Checks, sc.check(i, truth[i], e))
		}
	}
	return nil
}

// finish averages the rows that were added. It predicts the typical and the worst again, as no field was kept.
func (sc *meshScorer) finish(ctx context.Context) ([]analysis.Score, error) {
	switch {
	case len(sc.samples) == 0:
		return nil, fmt.Errorf("%s: has no row to test on", sc.rows.path)
	case len(sc.positions) == 0:
		return nil, fmt.Errorf("%s: every row failed, and the first because %s", sc.rows.path, sc.samples[0].Failure)
	}
	scores := make([]analysis.Score, len(sc.tallies))
	for i, t := range sc.tallies {
		relative, sizes := quantity.RelativeErrors(t.Distances, t.Sizes), tally{sizes: t.Sizes}
		for row, position := range sc.positions {
			sample := &sc.samples[position]
			sample.Errors = append(sample.Errors, analysis.Errors{Relative: relative[row], Absolute: t.Distances[row]})
		}
		result := &scores[i]
		result.Quantity, result.Components = sc.Results[i], t.Components()
		result.Errors, result.Baseline = sizes.average(t.Distances), new(sizes.average(t.MeanDistances))
		result.Parity = sc.parities[i].of(result.Components)
		if sc.bars != nil {
			result.Coverage = sc.coverageOf(i, sc.samples, len(sc.positions))
		}
		typical, worst := analysis.MedianAndWorst(relative)
		var typicalErr, worstErr error
		result.Typical, typicalErr = sc.example(ctx, i, sc.positions[typical])
		result.Worst, worstErr = sc.example(ctx, i, sc.positions[worst])
		if err := cmp.Or(typicalErr, worstErr); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// example returns one result in the row at a position. A mesh that is too large for a file's header is left out.
func (sc *meshScorer) example(ctx context.Context, result, position int) (example analysis.Example, err error) {
	const mostNodes = 1 << 21
	err = sc.stream(ctx, sc.rows, []int{position}, func(row meshRow, e meshEstimate) error {
		example = analysis.Example{ID: row.id, Error: sc.samples[position].Errors[result].Relative}
		truth, err := sc.truth(sc.rows, row)
		isField := sc.Results[result].IsOnMesh()
		if err != nil || isField && len(row.Mesh.Nodes)+len(row.Mesh.Points) > mostNodes {
			return err
		}
		example.Truth, example.Prediction = slices.Clone(truth[result]), e.values[result]
		if isField {
			example.Mesh = row.Mesh
		}
		return nil
	})
	return example, err
}

// writeWorst writes the row with the largest relative error in a field: the predictions, the truth and the errors.
func (sc *meshScorer) writeWorst(ctx context.Context, path string) error {
	largest := func(position int) (relative float64) {
		for i, errors := range sc.samples[position].Errors {
			if sc.Results[i].IsOnMesh() {
				relative = max(relative, errors.Relative)
			}
		}
		return relative
	}
	worst := slices.MaxFunc(sc.positions, func(a, b int) int { return cmp.Compare(largest(a), largest(b)) })
	return sc.stream(ctx, sc.rows, []int{worst}, func(row meshRow, e meshEstimate) error {
		columns := sc.columns(e)
		for i, truth := range row.outputs {
			q, difference := sc.Outputs[i], floats.SubTo(make([]float64, len(truth)), e.values[i], truth)
			columns = append(columns, column{withSuffix(q, "_true"), truth})
			columns = append(columns, column{withSuffix(q, "_error"), difference})
		}
		return writeVTU(path, row.Mesh, columns)
	})
}
