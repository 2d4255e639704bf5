package response

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm"
	"fnmflow/fnm/nn"
	"fnmflow/quantity"
	problems "fnmflow/solvers/problem"
)

// An inputField is a field that follows from one column of parameters. Several goroutines may share it.
type inputField struct {
	field  quantity.Quantity
	column int
	// fill fails if the parameters describe nothing, such as an airfoil whose sides cross.
	fill     func(field, parameters []float64) error
	gradient fieldGradient
}

// A fieldGradient adds dFieldᵀ·∂field/∂parameters to dParameters. It may overwrite field, which has been filled.
type fieldGradient func(dParameters, dField, field, parameters []float64)

// inputFieldOf returns how the space makes the named field. It lies on the given axes, unless the problem has its own.
func inputFieldOf(name string, axes []quantity.Axis, model *fnm.Model, s *Space) (inputField, error) {
	field := quantity.Quantity{Name: name, Axes: axes}
	for _, p := range s.stated {
		switch {
		case p.Field != name || len(axes) == 0:
		case p.Axes != nil && !slices.EqualFunc(p.Axes, axes, nn.SameExtent):
			return inputField{}, fmt.Errorf("the axes of %q in the priors file do not span those that it has "+
				"in the model", name)
		case p.Kind != quantity.Voronoi: // which is no expansion
			return expandedField(p.Prior, field, surrogate.Index(s.columns, p.Column)), nil
		}
	}
	builtIn, _ := problems.Named(model.Physics.Problem)
	if builtIn.InputField == nil {
		return inputField{}, errNoPrior(name, len(axes) > 0)
	}
	input, err := builtIn.InputField(name, axes, model.Physics)
	if err != nil {
		return inputField{}, err
	}
	if input == nil || surrogate.Index(s.columns, input.Parameters) < 0 {
		return inputField{}, errNoPrior(name, len(axes) > 0)
	}
	made := inputField{field: input.Quantity, column: surrogate.Index(s.columns, input.Parameters), fill: input.Fill}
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

func expandedField(prior quantity.Prior, field quantity.Quantity, column int) inputField {
	e := prior.Expansion(field.Axes...)
	return inputField{
		field: field, column: column,
		fill:     func(field, z []float64) error { e.Apply(field, z); return nil },
		gradient: func(dz, dField, field, _ []float64) { e.Gradient(dz, dField, field) },
	}
}

// byDifferences returns the gradient of fill by one-sided differences. At the edge of validity it steps the other
// way, and it is NaN if neither step describes anything.
func byDifferences(fill func(field, parameters []float64) error) fieldGradient {
	return func(dParameters, dField, field, parameters []float64) {
		moved, before := slices.Clone(parameters), floats.Dot(dField, field)
		for j := range moved {
			slope := math.NaN()
			for _, step := range []float64{1e-7, -1e-7} {
				moved[j] = parameters[j] + step
				if fill(field, moved) == nil {
					slope = (floats.Dot(dField, field) - before) / step
					break
				}
			}
			dParameters[j] += slope
			moved[j] = parameters[j]
		}
	}
}
