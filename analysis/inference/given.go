package inference

import (
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// givenFields returns the fields of data that the observables of a model's outputs need, besides those outputs.
func givenFields(data *artifacts.Dataset, inputs, outputs []quantity.Quantity, declared []quantity.Observable) (
	given []quantity.Quantity, err error,
) {
	for _, o := range declared {
		predicted := surrogate.PredictedFields(o, outputs)
		for _, name := range o.Fields {
			isKnown := surrogate.Index(slices.Concat(inputs, outputs, given), name) >= 0
			if len(predicted) == 0 || isKnown || !data.Has(name) {
				continue
			}
			stored, err := data.Quantities(name)
			if err != nil {
				return nil, err
			}
			if !data.StatesGrid(name) {
				stored[0] = onGridOf(outputs[surrogate.Index(outputs, predicted[0])], stored[0])
			}
			given = append(given, stored[0])
		}
	}
	return given, nil
}

// onGridOf takes a column of a plain file to be on the grid of field, if its shape starts with that grid's, or if it is
// a flat list of whole points.
func onGridOf(field, column quantity.Quantity) quantity.Quantity {
	grid, shape := quantity.Quantity{Axes: field.Axes}.Shape(), column.Shape()
	startsAlike := slices.Equal(shape[:min(len(shape), len(grid))], grid)
	if column.Size()%field.Points() != 0 || column.IsField() && !startsAlike {
		return column
	}
	return quantity.Quantity{Name: column.Name, Axes: field.Axes, Components: []int{column.Size() / field.Points()}}
}

// withWallsOf returns the model's observables with the walls that data declares, since those depend on the grid.
func withWallsOf(data *artifacts.Dataset, declared []quantity.Observable) []quantity.Observable {
	declared = slices.Clone(declared)
	for i, o := range declared {
		for _, stored := range data.Observables {
			if stored.Kind == o.Kind && slices.Equal(stored.Fields, o.Fields) {
				declared[i].Wall = stored.Wall
			}
		}
	}
	return declared
}
