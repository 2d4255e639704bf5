package inference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// An observable is computed from at least one of a model's outputs.
type observable struct {
	*quantity.Observer
	// declared is as the model has it. Output has another name if its column is predicted in another way too.
	declared quantity.Observable
	fields   []int // positions in a sample's values
	// alternative tells that it is not of the kind that defines its column.
	alternative bool
}

// addObservables keeps those that depend on an output, and on nothing but the surrogate's inputs and outputs.
func (s *surrogate) addObservables(declared []quantity.Observable) error {
	known := slices.Concat(s.inputs, s.outputs)
	names := quantity.Names(known)
	for _, o := range declared {
		fields, predicted := make([]int, len(o.Fields)), predictedFields(o, s.outputs)
		for i, name := range o.Fields {
			fields[i] = slices.Index(names, name)
		}
		if slices.Contains(fields, -1) || len(predicted) == 0 {
			continue
		}
		observer, err := o.Prepare(known)
		if err != nil {
			return err
		}
		defining := declared[slices.IndexFunc(declared, func(d quantity.Observable) bool { return d.Column == o.Column })]
		if o.Kind != defining.Kind {
			observer.Output.Name += "_" + o.Kind
		}
		if slices.Contains(slices.Concat(names, quantity.Names(s.results())), observer.Output.Name) {
			observer.Output.Name += "_from_" + strings.Join(predicted, "_")
		}
		s.observables = append(s.observables, observable{observer, o, fields, o.Kind != defining.Kind})
	}
	return nil
}

func predictedFields(o quantity.Observable, outputs []quantity.Quantity) []string {
	return slices.DeleteFunc(slices.Clone(o.Fields), func(name string) bool { return !slices.Contains(quantity.Names(outputs), name) })
}

// compute writes the observable of a sample to dst.
func (o observable) compute(dst []float64, values [][]float64) error {
	fields := make([][]float64, len(o.fields))
	for i, at := range o.fields {
		fields[i] = values[at]
	}
	if err := o.Apply(dst, fields...); err != nil {
		return fmt.Errorf("%s: %w", o.Output.Name, err)
	}
	return nil
}

// givenFields returns the fields of data that the observables of a model's outputs need, and that the model does not map.
func givenFields(data *artifacts.Dataset, inputs, outputs []quantity.Quantity, declared []quantity.Observable) ([]quantity.Quantity, error) {
	var given []quantity.Quantity
	var warned []string
	for _, o := range declared {
		predicted := predictedFields(o, outputs)
		for _, name := range o.Fields {
			if len(predicted) == 0 || slices.Contains(quantity.Names(slices.Concat(inputs, outputs, given)), name) || slices.Contains(warned, name) {
				continue
			}
			if !data.Has(name) {
				logrus.Warnf("%s has no column %q, so %s is not computed from the predicted %s", data.Path, name, o.Column, predicted[0])
				warned = append(warned, name)
				continue
			}
			stored, err := data.Quantities(name)
			if err != nil {
				return nil, err
			}
			if !data.StatesGrid(name) {
				stored[0] = onGridOf(outputs[slices.Index(quantity.Names(outputs), predicted[0])], stored[0])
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
	if column.Size()%field.Points() != 0 || column.IsField() && !slices.Equal(shape[:min(len(shape), len(grid))], grid) {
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
