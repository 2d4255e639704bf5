// Command solve-euler solves the flow around a morphed airfoil for each row of a parameter file.
package main

import (
	"context"

	"fnmflow/artifacts"
	"fnmflow/solvers/euler"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("solve-euler",
		"Solves the steady Euler equations around a morphed airfoil for each row of a parameter file, and stores the\n"+
			"surface, the mesh, the pressure on each, and the drag and lift. The file needs a column controls of 7 values.",
		"solve-euler --params params.parquet --out train.parquet\n"+
			"solve-euler --params params.parquet --airfoil rae2822.dat --mach 0.73 --aoa 2 --out train.parquet")
	driver := solve.New(stage)
	outline := stage.OptionalInput("airfoil", "outline `file` to morph, in Selig's or Lednicer's format (default: the NACA-0012)")
	problem := euler.Default()
	stage.Flags.Float64Var(&problem.Mach, "mach", problem.Mach, "Mach `number` of the free stream")
	stage.Flags.Float64Var(&problem.Incidence, "aoa", problem.Incidence, "angle of attack, in `degrees`")
	stage.Flags.IntVar(&problem.Side, "side-cells", problem.Side, "cells along each side of the airfoil")
	stage.Flags.IntVar(&problem.Wake, "wake-cells", problem.Wake, "cells along the wake")
	stage.Flags.IntVar(&problem.Outward, "outward-cells", problem.Outward, "cells from the wall to the far field")

	stage.Run(func(ctx context.Context) (err error) {
		if err := problem.Validate(); err != nil {
			return cli.Usagef("%w", err)
		}
		baseName := "the NACA-0012"
		if *outline != "" {
			if problem.Base, err = readOutline(*outline); err != nil {
				return err
			}
			hash, err := artifacts.Fingerprint(*outline)
			if err != nil {
				return err
			}
			baseName = "the outline with hash " + hash
		}
		return driver.Run(ctx, func(params *artifacts.Dataset) (solve.Job, error) {
			job, err := newJob(params, problem)
			job.Physics.Solvers = []string{"solve-euler on " + baseName}
			return job, err
		})
	})
}
