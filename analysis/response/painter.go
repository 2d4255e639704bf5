package response

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
	"fnmflow/fnm/nn"
	"fnmflow/quantity"
	problems "fnmflow/solvers/problem"
)

// A painter makes a field from one column of parameters. Several goroutines may share it.
type painter struct {
	field  quantity.Quantity
	column int
	// paint fails if the parameters describe nothing, such as an airfoil whose sides cross.
	paint func(field, parameters []float64) error
	// gradient adds dFieldᵀ·∂field/∂parameters to dParameters. It may overwrite field, which paint has filled.
	gradient func(dParameters, dField, field, parameters []float64)
}

// painterOf returns how the space makes the named field. It lies on the given axes, unless the problem decides its own.
func painterOf(name string, axes []quantity.Axis, model *fnm.Model, s *Space) (painter, error) {
	field := quantity.Quantity{Name: name, Axes: axes}
	for _, p := range s.stated {
		switch column := indexOf(s.columns, p.Column); {
		case p.Field != name || len(axes) == 0:
		case p.Axes != nil && !slices.EqualFunc(p.Axes, axes, nn.SameExtent):
			return painter{}, fmt.Errorf("the axes of %q in the priors file do not span those that it has in the model", name)
		case p.Kind != quantity.Voronoi: // which is no expansion
			return expansionPainter(p.Prior, field, column), nil
		}
	}
	builtIn, _ := problems.Named(model.Physics.Problem)
	if builtIn.InputField == nil {
		return painter{}, errNoPrior(name, len(axes) > 0)
	}
	input, err := builtIn.InputField(name, axes, model.Physics)
	if err != nil {
		return painter{}, err
	}
	if input == nil || indexOf(s.columns, input.Parameters) < 0 {
		return painter{}, errNoPrior(name, len(axes) > 0)
	}
	made := painter{field: input.Quantity, column: indexOf(s.columns, input.Parameters), paint: input.Fill}
	if input.Smooth {
		made.gradient = byDifferences(input.Fill) // in double precision, and cheap beside a model
	}
	return made, nil
}

func errNoPrior(name string, isField bool) error {
	if isField {
		return fmt.Errorf("no prior makes the field %q; give one with --priors", name)
	}
	return fmt.Errorf("the input %q has no prior; give one with --priors, or pass --training-ranges", name)
}

func expansionPainter(prior quantity.Prior, field quantity.Quantity, column int) painter {
	e := prior.Expansion(field.Axes...)
	return painter{
		field: field, column: column,
		paint:    func(field, z []float64) error { e.Apply(field, z); return nil },
		gradient: func(dz, dField, field, _ []float64) { e.Gradient(dz, dField, field) },
	}
}

// byDifferences returns the gradient of paint by one-sided differences. At the edge of validity it steps the other
// way, and it is NaN if neither step describes anything.
func byDifferences(paint func(field, parameters []float64) error) func(dParameters, dField, field, parameters []float64) {
	return func(dParameters, dField, field, parameters []float64) {
		moved, before := slices.Clone(parameters), floats.Dot(dField, field)
		for j := range moved {
			slope := math.NaN()
			for _, step := range []float64{1e-7, -1e-7} {
				if moved[j] = parameters[j] + step; paint(field, moved) == nil {
					slope = (floats.Dot(dField, field) - before) / step
					break
				}
			}
			dParameters[j], moved[j] = dParameters[j]+slope, parameters[j]
		}
	}
}
