package problem

import (
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/advdiff"
)

// Advdiff is advection and diffusion in a random velocity field.
var Advdiff = Problem{
	Name:  advdiff.Name,
	Stage: "solve-advdiff",
	Summary: "Solves the advection-diffusion problem for each row of a parameter file, and stores the velocity, the\n" +
		"state and its moments. The file needs a column z of Karhunen-Loève coefficients, or else a column velocity.",
	Example:      "solve-advdiff --params params.parquet --out train.parquet",
	Columns:      []string{advdiff.ParameterColumn, advdiff.VelocityColumn, advdiff.StateColumn, advdiff.MomentsColumn},
	Prior:        advdiff.Prior,
	DefaultTerms: 20,
	NewSolver:    func() Solver { return &advdiffSolver{grid: 33} },
}

type advdiffSolver struct{ grid int }

func (s *advdiffSolver) Options() []Option {
	return []Option{
		{"grid", "`points` along each axis of the stored fields, and of the rule that integrates the moments", &s.grid},
	}
}

func (s *advdiffSolver) Validate() error {
	if err := advdiff.CheckGrid(s.grid); err != nil {
		return fmt.Errorf("--grid: %w", err)
	}
	return nil
}

func (s *advdiffSolver) Job(params *artifacts.Dataset) (Job, error) {
	name, err := eitherColumn(params, advdiff.ParameterColumn, advdiff.VelocityColumn)
	if err != nil {
		return Job{}, err
	}
	column, err := flatColumn(params, name)
	if err != nil {
		return Job{}, err
	}
	newSource, stored := resampledVelocity, advdiff.Velocity(s.grid)
	if name == advdiff.ParameterColumn {
		newSource = expandedVelocity
	}
	source, err := newSource(params, column, stored.Axes[0])
	if err != nil {
		return Job{}, err
	}
	return Job{
		Inputs:      []quantity.Quantity{source.input},
		Outputs:     []quantity.Quantity{stored, advdiff.State(s.grid)},
		Observables: []quantity.Observable{advdiff.Observable()},
		Priors:      source.priors,
		Physics:     quantity.Physics{Problem: advdiff.Name},
		NewFunc: func() (Func, error) {
			solver, err := advdiff.NewSolver(source.axis, s.grid)
			velocity := make([]float64, source.axis.Len())
			return func(outputs [][]float64, input []float64) error {
				source.toStoredAxis(outputs[0], input)
				source.toAxis(velocity, input)
				return solver.Solve(outputs[1], velocity)
			}, err
		},
	}, nil
}

// A velocitySource turns the input column into the velocity, on the solver's axis and on the stored one.
type velocitySource struct {
	input                quantity.Quantity
	priors               []quantity.Prior
	axis                 quantity.Axis
	toAxis, toStoredAxis func(velocity, input []float64)
}

func expandedVelocity(params *artifacts.Dataset, z quantity.Quantity, stored quantity.Axis) (velocitySource, error) {
	prior := advdiff.Prior(z.Size())
	if err := checkPrior(params, prior, advdiff.Name); err != nil {
		return velocitySource{}, err
	}
	axis := advdiff.PriorAxis(prior.Dim)
	return velocitySource{
		input:        prior.Quantity(),
		priors:       []quantity.Prior{prior},
		axis:         axis,
		toAxis:       prior.Expansion(axis).Apply,
		toStoredAxis: prior.Expansion(stored).Apply,
	}, nil
}

// resampledVelocity takes a field on its own axis, a list as evenly spaced from 0 to 1, and one number as a constant.
func resampledVelocity(params *artifacts.Dataset, u quantity.Quantity, stored quantity.Axis) (velocitySource, error) {
	var axis quantity.Axis
	switch n := u.Size(); {
	case n > advdiff.MaxVelocityPoints:
		return velocitySource{}, fmt.Errorf("%s: column %q has %d points; the limit is %d",
			params.Path, u.Name, n, advdiff.MaxVelocityPoints)
	case n == 1:
		axis = quantity.PeriodicAxis("x1", 1, 1)
	case u.IsField():
		axis = u.Axes[0]
	default:
		axis = advdiff.Velocity(n).Axes[0]
	}
	return velocitySource{
		input:        u,
		axis:         axis,
		toAxis:       func(velocity, input []float64) { copy(velocity, input) },
		toStoredAxis: axis.Resampler(stored, quantity.Narrow).Apply,
	}, nil
}
