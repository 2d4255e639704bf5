package main

import (
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/advdiff"
	"fnmflow/stages/internal/solve"
)

// A velocitySource turns the input column into the velocity, on the solver's axis and on the stored grid.
type velocitySource struct {
	axis             quantity.Axis
	solvedAt, stored func(dst, input []float64)
}

// newJob solves from the column z if params has one, and otherwise from the column velocity.
func newJob(params *artifacts.Dataset, grid int) (solve.Job, error) {
	job := solve.Job{
		Outputs:     []quantity.Quantity{advdiff.Velocity(grid), advdiff.State(grid)},
		Observables: []quantity.Observable{advdiff.Observable()},
		Physics:     quantity.Physics{Problem: quantity.AdvdiffProblem},
	}
	name := advdiff.VelocityColumn
	if params.Has(advdiff.ParameterColumn) {
		name = advdiff.ParameterColumn
	}
	inputs, err := params.Quantities(name)
	if err != nil {
		return job, fmt.Errorf("%w; the solver needs a column %s or %s", err, advdiff.ParameterColumn, advdiff.VelocityColumn)
	}
	job.Inputs = inputs
	if len(inputs[0].Shape()) > 1 {
		return job, fmt.Errorf("%s: column %q has shape %v; it must be one flat list a row", params.Path, name, inputs[0].Shape())
	}

	var source velocitySource
	storedAxis := advdiff.Velocity(grid).Axes[0]
	if name == advdiff.ParameterColumn {
		prior := advdiff.Prior(inputs[0].Size())
		if err := solve.CheckPrior(params, prior, quantity.AdvdiffProblem); err != nil {
			return job, fmt.Errorf("%s: %w", params.Path, err)
		}
		job.Inputs[0], job.Priors, source = prior.Quantity(), []quantity.Prior{prior}, expanded(prior, storedAxis)
	} else if source, err = resampled(inputs[0], storedAxis); err != nil {
		return job, fmt.Errorf("%s: %w", params.Path, err)
	}

	job.NewFunc = func() (solve.Func, error) {
		solver, err := advdiff.NewSolver(source.axis, grid)
		velocity := make([]float64, source.axis.Len())
		return func(outputs [][]float64, input []float64) error {
			source.stored(outputs[0], input)
			source.solvedAt(velocity, input)
			return solver.Solve(outputs[1], velocity)
		}, err
	}
	return job, nil
}

func expanded(prior quantity.Prior, storedAxis quantity.Axis) velocitySource {
	axis := advdiff.PriorAxis(prior.Dim)
	return velocitySource{axis: axis, solvedAt: prior.Expansion(axis).Apply, stored: prior.Expansion(storedAxis).Apply}
}

// resampled takes a field on its own axis, a plain list as evenly spaced from 0 to 1, and one number as a constant.
func resampled(column quantity.Quantity, storedAxis quantity.Axis) (velocitySource, error) {
	var axis quantity.Axis
	switch n := column.Size(); {
	case n > advdiff.MaxVelocityPoints:
		return velocitySource{}, fmt.Errorf("column %q has %d points; the limit is %d", column.Name, n, advdiff.MaxVelocityPoints)
	case n == 1:
		axis = quantity.PeriodicAxis("x1", 1, 1)
	case column.IsField():
		axis = column.Axes[0]
	default:
		axis = advdiff.Velocity(n).Axes[0]
	}
	unchanged := func(dst, input []float64) { copy(dst, input) }
	return velocitySource{axis: axis, solvedAt: unchanged, stored: axis.Resampler(storedAxis, quantity.Narrow).Apply}, nil
}
