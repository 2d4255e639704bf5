// Command solve-external runs a user's own simulator for each row of a parameter file.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/external"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("solve-external",
		"Runs your own solver once for each row of a data set or a table of parameters, each run in a folder of its\n"+
			"own and --threads at a time. A run that fails keeps its row, its reason and its log. Running again does\n"+
			"only what is missing.",
		"solve-external --params params.parquet --solver solver.yaml --out train.parquet")
	driver := solve.New(stage)
	solverPath := stage.Input("solver", "YAML `file` with the commands, templates, time limit and outputs")
	work := stage.Flags.String("work", "",
		"`folder` that keeps the runs, and that jobs may share (default: --out with .runs added)")
	isDry := stage.Flags.Bool("dry-run", false,
		"check the files, print the first row's filled templates and commands, and run nothing")
	stage.Unrecorded("work", "dry-run")

	stage.Run(func(ctx context.Context) error {
		solver, err := external.Read(*solverPath)
		if err != nil {
			return err
		}
		driver.Open = func(path string) (*artifacts.Dataset, error) { return openParameters(ctx, path, *driver.Out) }
		if *isDry {
			return dryRun(solver, driver)
		}
		return driver.Run(ctx, func(params *artifacts.Dataset) (job problem.Job, err error) {
			p, err := parametersOf(params)
			if err != nil {
				return job, err
			}
			if err := solver.Check(p.inputs, p.scan); err != nil {
				return job, err
			}
			runs, err := solver.Open(cmp.Or(*work, *driver.Out+".runs"), p.inputs)
			if err != nil {
				return job, err
			}
			if err := stage.Protect(*solverPath, runs.Sources()...); err != nil {
				return job, err
			}
			stage.RecordInput("command", runs.Identity())

			// The driver keeps rows in order, so one slow run would hold up the others there. It only collects.
			s := newSweep(runs, p)
			err = s.run(ctx, stage, driver.Shard)
			return problem.Job{
				Inputs: p.floats(), Integers: p.integers, Priors: params.Priors,
				Outputs: solver.Outputs(), Observables: solver.Observables, Exact: true,
				ShardDetails: solver.ShardDetails(),
				Physics:      quantity.Physics{Solvers: []string{solver.Signature(runs.Identity())}},
				Collects:     new(s.wallTime(stage.Threads())),
				NewFunc:      func() (problem.Func, error) { return s.collect, nil },
			}, err
		})
	})
}

func dryRun(solver *external.Solver, driver *solve.Driver) error {
	params, err := driver.Open(*driver.Params)
	if err != nil {
		return err
	}
	defer params.Close()
	p, err := parametersOf(params)
	if err != nil {
		return err
	}
	if err := solver.Check(p.inputs, p.scan); err != nil {
		return err
	}
	isShown := false
	err = p.scan(func(sample external.Sample) error {
		if isShown {
			return nil
		}
		isShown = true
		return solver.Show(os.Stdout, p.inputs, sample)
	})
	if err == nil && !isShown {
		return fmt.Errorf("%s: has no row to solve", params.Path)
	}
	return err
}
