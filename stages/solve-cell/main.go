// Command solve-cell solves the cell problem of periodic homogenisation for each row of a parameter file.
package main

import (
	"context"

	"fnmflow/artifacts"
	"fnmflow/solvers/cell"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("solve-cell",
		"Solves the periodic cell problem for each row of a parameter file, and stores the coefficient, the correctors and\n"+
			"the effective tensor. The file needs a column z of Voronoi parameters, or else an image in a column coefficient.",
		"solve-cell --params params.parquet --out train.parquet")
	driver := solve.New(stage)
	grid := stage.Flags.Int("grid", 0, "`points` along each axis, one for each pixel (default: 128 for z, and the size of an image)")

	stage.Run(func(ctx context.Context) error {
		if err := cell.CheckGrid(*grid); err != nil && *grid != 0 {
			return cli.Usagef("--grid: %w", err)
		}
		return driver.Run(ctx, func(params *artifacts.Dataset) (solve.Job, error) {
			return newJob(params, *grid)
		})
	})
}
