package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// Predict writes the model's outputs, and the observables computed from them, for each row of the data. It returns
// the time that the predictions took.
func Predict(ctx context.Context, job Job) (artifacts.Timing, error) {
	return job.with(false, func(s *surrogate, _ *fnm.Model, data *artifacts.Dataset) (artifacts.Timing, error) {
		err := s.writePredictions(ctx, data, job)
		return s.timing(), err
	})
}

// Evaluate scores the model on the data and writes the errors file. It returns the time that the predictions took.
func Evaluate(ctx context.Context, e Evaluation) (artifacts.Timing, error) {
	return e.with(true, func(s *surrogate, model *fnm.Model, data *artifacts.Dataset) (artifacts.Timing, error) {
		key := analysis.Key{Group: e.Group, Label: cmp.Or(e.Label, model.Name()), N: model.Training.Rows, Seed: model.Training.Seed}
		return e.evaluate(ctx, s, model, data, analysis.Run{Key: key, Problem: cmp.Or(data.Problem, model.Physics.Problem), ValidationErrors: model.Training.ValidationErrors})
	})
}

// with opens the job's files and calls work with the model set up on the grids of the data's inputs, and of its
// outputs if the data is labelled.
func (j Job) with(labelled bool, work func(*surrogate, *fnm.Model, *artifacts.Dataset) (artifacts.Timing, error)) (none artifacts.Timing, err error) {
	model, err := fnm.Load(j.Model)
	if err != nil {
		return none, err
	}
	data, err := artifacts.Open(j.Data)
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
		if options.Outputs, err = atPoints(model.Outputs, j.Points); err != nil {
			return none, err
		}
	}
	given, err := givenFields(data, model.Inputs, outputs, observables)
	if err != nil {
		return none, err
	}
	if !labelled && len(given) > 0 && data.Version > 0 {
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

// gridsIn returns the trained quantities as the data has them. A plain Parquet file states no grid, so there a column
// of the trained shape, or a flat list of as many values, is taken to be on the trained grid.
func gridsIn(data *artifacts.Dataset, trained []quantity.Quantity) ([]quantity.Quantity, error) {
	stored, err := data.Quantities(quantity.Names(trained)...)
	for i, q := range stored {
		if data.Version == 0 && q.Size() == trained[i].Size() && (!q.IsField() || slices.Equal(q.Shape(), trained[i].Shape())) {
			stored[i] = trained[i]
		}
	}
	return stored, err
}
