package problem

import (
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/integral"
)

// Integral is a nonlinear integral equation with a random forcing.
var Integral = Problem{
	Name:  integral.Name,
	Stage: "solve-integral",
	Summary: "Solves the Urysohn equation x(s) = f(s) + ∫ K(s, t, x(t)) dt for each row of a parameter file,\n" +
		"and stores the forcing f and the solution x. The file needs a column z, the coefficients of the forcing.",
	Example:      "solve-integral --params params.parquet --out train.parquet",
	Columns:      []string{integral.ParameterColumn, integral.ForcingColumn, integral.SolutionColumn},
	Prior:        integral.Prior,
	DefaultTerms: integral.DefaultModes,
	MaxTerms:     integral.MaxModes,
	NewSolver:    func() Solver { return &integralSolver{grid: 129, spacing: "uniform"} },
}

var axesBySpacing = map[string]func(name string, points int, from, to float64) quantity.Axis{
	"uniform": quantity.UniformAxis,
	"gauss":   quantity.GaussAxis,
}

type integralSolver struct {
	grid    int
	spacing string
	layer   float64
}

func (s *integralSolver) Options() []Option {
	return []Option{
		{"grid", "`points` of the stored fields; the accuracy does not depend on it", &s.grid},
		{"spacing", "uniform, or gauss for Gauss-Legendre points and weights, which crowd the ends", &s.spacing},
		{"layer", "`width` of a boundary layer in the forcing at s = 0 (default none)", &s.layer},
	}
}

func (s *integralSolver) Validate() error {
	if axesBySpacing[s.spacing] == nil {
		return fmt.Errorf("--spacing is %q; the choices are uniform, gauss", s.spacing)
	}
	if s.grid < 2 || s.grid > integral.MaxGrid {
		return fmt.Errorf("--grid is %d; it must be from 2 to %d", s.grid, integral.MaxGrid)
	}
	if err := (integral.Forcing{Modes: 1, Layer: s.layer}).Validate(); err != nil {
		return fmt.Errorf("--layer: %w", err)
	}
	return nil
}

func (s *integralSolver) Job(params *artifacts.Dataset) (Job, error) {
	z, err := flatColumn(params, integral.ParameterColumn)
	if err != nil {
		return Job{}, err
	}
	prior := integral.Prior(z.Size())
	if err := checkPrior(params, prior, integral.Name); err != nil {
		return Job{}, err
	}
	axis := axesBySpacing[s.spacing](integral.AxisName, s.grid, 0, 1)
	return Job{
		Inputs: []quantity.Quantity{prior.Quantity()},
		Outputs: []quantity.Quantity{
			{Name: integral.ForcingColumn, Axes: []quantity.Axis{axis}},
			{Name: integral.SolutionColumn, Axes: []quantity.Axis{axis}},
		},
		Priors: []quantity.Prior{prior},
		Physics: quantity.Physics{
			Problem: integral.Name,
			Solvers: []string{fmt.Sprint("solve-integral --layer ", s.layer)},
		},
		NewFunc: func() (Func, error) {
			solver, err := integral.NewSolver(integral.Forcing{Modes: prior.Dim, Layer: s.layer}, axis)
			return func(outputs [][]float64, z []float64) error { return solver.Solve(outputs[0], outputs[1], z) }, err
		},
	}, nil
}
