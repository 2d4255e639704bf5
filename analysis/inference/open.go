package inference

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// Predict writes the model's outputs, and the observables computed from them, for each row of the data. The data may be
// a table, and the output is CSV, npy or npz if its extension says so. It returns the time that the predictions took.
func Predict(ctx context.Context, job Job) (none artifacts.Timing, err error) {
	if job.scratch, err = os.MkdirTemp(filepath.Dir(job.Out), ".predict-"); err != nil {
		return none, err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(job.scratch)) }()
	return job.with(ctx, false, func(s *surrogate, model *fnm.Model, data *artifacts.Dataset) (artifacts.Timing, error) {
		s.excess = model.Excess
		err := s.deliver(ctx, data, job)
		return s.timing(), err
	})
}

// Evaluate scores the model on the data and writes the errors file. It returns the time that the predictions took.
func Evaluate(ctx context.Context, e Evaluation) (artifacts.Timing, error) {
	return e.with(ctx, true, func(s *surrogate, model *fnm.Model, data *artifacts.Dataset) (artifacts.Timing, error) {
		key := analysis.Key{Group: e.Group, Label: cmp.Or(e.Label, model.Name()), N: model.Training.Rows, Seed: model.Training.Seed}
		return e.evaluate(ctx, s, model, data, analysis.Run{
			Key: key, Problem: cmp.Or(data.Problem, model.Physics.Problem), Dimension: model.Dimension(), ValidationErrors: model.Training.ValidationErrors,
		})
	})
}

// with opens the job's files and calls work with the model set up on the grids of the data's inputs, and of its
// outputs if the data is labelled.
func (j Job) with(ctx context.Context, labelled bool, work func(*surrogate, *fnm.Model, *artifacts.Dataset) (artifacts.Timing, error)) (none artifacts.Timing, err error) {
	model, err := fnm.Load(j.Model)
	if err != nil {
		return none, err
	}
	data, err := j.openData(ctx, model.Inputs)
	if err != nil {
		return none, err
	}
	defer data.Close()
	options := fnm.Options{Threads: j.Threads}
	if options.Inputs, err = gridsIn(data, model.Inputs); err != nil {
		return none, err
	}
	if labelled {
		if options.Outputs, err = gridsIn(data, model.Outputs); err != nil {
			return none, err
		}
	}
	outputs := options.Outputs
	if !labelled {
		outputs = model.Outputs
	}
	observables := model.Observables
	if j.Points != "" {
		observables = nil // they are integrals, and the points come without weights
		if options.Outputs, err = atPoints(ctx, model.Outputs, j.Points); err != nil {
			return none, err
		}
	}
	if j.Grid != nil {
		// An observable that needs another field has that field's grid.
		observables = slices.DeleteFunc(slices.Clone(observables), func(o quantity.Observable) bool {
			return len(predictedFields(o, outputs)) < len(o.Fields)
		})
		if options.Outputs, err = quantity.OnGrid(model.Outputs, j.Grid...); err != nil {
			return none, fmt.Errorf("%s: %w", j.Model, err)
		}
	}
	given, err := givenFields(data, model.Inputs, outputs, observables)
	if err != nil {
		return none, err
	}
	if !labelled && len(given) > 0 && data.StatesGrid(given[0].Name) {
		options.Outputs = following(outputs, given)
	}
	p, err := model.NewPredictor(options)
	if err != nil {
		return none, fmt.Errorf("%s: %w", j.Data, err)
	}
	defer p.Close()
	s, err := newSurrogate(p, p.Inputs, given, p.Outputs, withWallsOf(data, observables))
	if err != nil {
		return none, fmt.Errorf("%s on %s: %w", j.Model, j.Data, err)
	}
	return work(s, model, data)
}

// following returns the outputs with each axis replaced by that of the same name in the given fields.
func following(outputs, given []quantity.Quantity) []quantity.Quantity {
	outputs = slices.Clone(outputs)
	for i := range outputs {
		outputs[i].Axes = slices.Clone(outputs[i].Axes)
		for _, field := range given {
			for _, axis := range field.Axes {
				if d := outputs[i].AxisIndex(axis.Name); d >= 0 {
					outputs[i].Axes[d] = axis
				}
			}
		}
	}
	return outputs
}

// gridsIn returns the trained quantities as the data has them. Where a plain Parquet file states no grid, a column
// of the trained shape, or a flat list of as many values, is taken to be on the trained grid.
func gridsIn(data *artifacts.Dataset, trained []quantity.Quantity) ([]quantity.Quantity, error) {
	stored, err := data.Quantities(quantity.Names(trained)...)
	for i, q := range stored {
		if data.StatesGrid(q.Name) {
			continue
		}
		if q.Size() == trained[i].Size() && (!q.IsField() || slices.Equal(q.Shape(), trained[i].Shape())) {
			stored[i] = trained[i]
		} else if resized, ok := evenlyResized(trained[i], q.Shape()); ok && q.IsField() {
			stored[i] = resized
		}
	}
	return stored, err
}

// evenlyResized returns the field q with that shape, if the shape has q's axes and components and q's grid is even.
func evenlyResized(q quantity.Quantity, shape []int) (quantity.Quantity, bool) {
	uneven := func(a quantity.Axis) bool {
		return floats.Distance(a.Coordinates, a.Evenly(a.Len()).Coordinates, math.Inf(1)) > 1e-6*a.Length()
	}
	axes := len(shape) - len(q.Components)
	if axes != len(q.Axes) || q.IsScattered() || !slices.Equal(shape[axes:], q.Components) || slices.ContainsFunc(q.Axes, uneven) {
		return q, false
	}
	resized, err := quantity.OnGrid([]quantity.Quantity{q}, shape[:axes]...)
	if err != nil {
		return q, false
	}
	return resized[0], true
}
