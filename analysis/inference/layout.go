package inference

import (
	"context"
	"fmt"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// layOut puts the outputs where the job asks, or else on the grids of truth, a labelled data set that may be nil.
func (j Job) layOut(ctx context.Context, models *surrogate.Ensemble, data, truth *artifacts.Dataset) (
	l surrogate.Layout, err error,
) {
	l.Threads, l.Device = j.Threads, j.Device
	if l.Inputs, err = gridsIn(data, models.Inputs); err != nil {
		return l, err
	}
	outputs, observables := models.Outputs, withWallsOf(data, models.Observables)
	if truth != nil {
		if outputs, err = gridsIn(truth, outputs); err != nil {
			return l, err
		}
		l.Outputs = outputs
	}
	if j.Points != "" {
		observables = nil // they are integrals, and the points come without weights
		if l.Outputs, err = atPoints(ctx, models.Outputs, j.Points); err != nil {
			return l, err
		}
	}
	if j.Grid != nil {
		// An observable that needs another field has that field's grid.
		observables = slices.DeleteFunc(observables, func(o quantity.Observable) bool {
			return len(surrogate.PredictedFields(o, outputs)) < len(o.Fields)
		})
		if l.Outputs, err = quantity.OnGrid(models.Outputs, j.Grid...); err != nil {
			return l, fmt.Errorf("%s: %w", j.Models[0], err)
		}
	}
	given, err := givenFields(data, models.Inputs, outputs, observables)
	if err != nil {
		return l, err
	}
	if truth == nil && len(given) > 0 && data.StatesGrid(given[0].Name) {
		l.Outputs = following(outputs, given, quantity.PixelsOf(observables))
	}
	given = append(given, l.Inputs...) // one member may read what another needs only for an observable
	for _, c := range data.Columns {
		if slices.ContainsFunc(models.Priors, func(p quantity.Prior) bool { return p.Column == c.Name }) {
			l.Parameters = append(l.Parameters, c.Quantity)
		}
	}
	l.Observables = func(*surrogate.Member) []quantity.Observable { return observables }
	l.Field = func(_ *surrogate.Member, name string, _ []quantity.Axis) (quantity.Quantity, error) {
		if at := surrogate.Index(given, name); at >= 0 {
			return given[at], nil
		}
		return quantity.Quantity{}, fmt.Errorf("%s has no column %q", data.Path, name)
	}
	return l, nil
}

// following returns the outputs with each axis replaced by that of the same name in the given fields.
func following(outputs, given []quantity.Quantity, pixels quantity.Pixels) []quantity.Quantity {
	outputs = slices.Clone(outputs)
	for i := range outputs {
		outputs[i].Axes = slices.Clone(outputs[i].Axes)
		for _, field := range given {
			for _, axis := range pixels.Corners(field).Axes {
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
	uneven := func(a quantity.Axis) bool { return !a.IsEven() }
	axes := len(shape) - len(q.Components)
	isEven := !q.IsScattered() && !slices.ContainsFunc(q.Axes, uneven)
	if !isEven || axes != len(q.Axes) || !slices.Equal(shape[axes:], q.Components) {
		return q, false
	}
	resized, err := quantity.OnGrid([]quantity.Quantity{q}, shape[:axes]...)
	if err != nil {
		return q, false
	}
	return resized[0], true
}
