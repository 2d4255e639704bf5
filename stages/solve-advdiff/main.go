// Command solve-advdiff solves the advection-diffusion problem for each row of a parameter file.
package main

import (
	"context"

	"fnmflow/artifacts"
	"fnmflow/solvers/advdiff"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("solve-advdiff",
		"Solves the advection-diffusion problem for each row of a parameter file, and stores the velocity, the state\n"+
			"and its moments. The file needs a column z of Karhunen-Loève coefficients, or else a column velocity.",
		"solve-advdiff --params params.parquet --out train.parquet")
	driver := solve.New(stage)
	grid := stage.Flags.Int("grid", 33, "`points` along each axis of the stored fields; the accuracy does not depend on it")

	stage.Run(func(ctx context.Context) error {
		if err := advdiff.CheckGrid(*grid); err != nil {
			return cli.Usagef("--grid: %w", err)
		}
		return driver.Run(ctx, func(params *artifacts.Dataset) (solve.Job, error) {
			return newJob(params, *grid)
		})
	})
}
