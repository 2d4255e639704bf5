// Command solve-integral solves a nonlinear integral equation for each row of a parameter file.
package main

import (
	"context"
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/integral"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("solve-integral",
		"Solves the Urysohn equation x(s) = f(s) + ∫ K(s, t, x(t)) dt for each row of a parameter file, and stores the\n"+
			"forcing f and the solution x. The file needs a column z, the coefficients of the forcing.",
		"solve-integral --params params.parquet --out train.parquet")
	driver := solve.New(stage)
	grid := stage.Flags.Int("grid", 129, "`points` of the stored fields; the accuracy does not depend on it")
	spacing := stage.Flags.String("spacing", "uniform", "uniform, or gauss for Gauss-Legendre points and weights, which crowd the ends")
	layer := stage.Flags.Float64("layer", 0, "`width` of a boundary layer in the forcing at s = 0 (default none)")

	stage.Run(func(ctx context.Context) error {
		newAxis := map[string]func(string, int, float64, float64) quantity.Axis{"uniform": quantity.UniformAxis, "gauss": quantity.GaussAxis}[*spacing]
		if newAxis == nil {
			return cli.Usagef("--spacing is %q; the choices are uniform, gauss", *spacing)
		}
		if *grid < 2 || *grid > integral.MaxGrid {
			return cli.Usagef("--grid is %d; it must be from 2 to %d", *grid, integral.MaxGrid)
		}
		if err := (integral.Forcing{Modes: 1, Layer: *layer}).Validate(); err != nil {
			return cli.Usagef("--layer: %w", err)
		}
		return driver.Run(ctx, func(params *artifacts.Dataset) (solve.Job, error) {
			return newJob(params, newAxis(integral.AxisName, *grid, 0, 1), *layer)
		})
	})
}

func newJob(params *artifacts.Dataset, axis quantity.Axis, layer float64) (solve.Job, error) {
	inputs, err := params.Quantities(integral.ParameterColumn)
	if err != nil {
		return solve.Job{}, err
	}
	z := inputs[0]
	if len(z.Shape()) > 1 {
		return solve.Job{}, fmt.Errorf("%s: column %q has shape %v; it must be one flat list a row", params.Path, z.Name, z.Shape())
	}
	prior, axes := integral.Prior(z.Size()), []quantity.Axis{axis}
	if err := solve.CheckPrior(params, prior, quantity.IntegralProblem); err != nil {
		return solve.Job{}, fmt.Errorf("%s: %w", params.Path, err)
	}
	return solve.Job{
		Inputs: []quantity.Quantity{prior.Quantity()}, Priors: []quantity.Prior{prior},
		Physics: quantity.Physics{
			Problem: quantity.IntegralProblem, Solvers: []string{fmt.Sprint("solve-integral --layer ", layer)},
		},
		Outputs: []quantity.Quantity{{Name: integral.ForcingColumn, Axes: axes}, {Name: integral.SolutionColumn, Axes: axes}},
		NewFunc: func() (solve.Func, error) {
			solver, err := integral.NewSolver(integral.Forcing{Modes: prior.Dim, Layer: layer}, axis)
			return func(outputs [][]float64, input []float64) error { return solver.Solve(outputs[0], outputs[1], input) }, err
		},
	}, nil
}
