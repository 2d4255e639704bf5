// Command solve-external runs a user's own simulator for each row of a parameter file.
package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/external"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("solve-external",
		"Runs your own command once for each row of a parameter file, each run in a folder of its own and --threads at a\n"+
			"time. A run that fails keeps its row, its reason and its log. Running again does only what is missing.",
		"solve-external --params params.parquet --solver solver.yaml --out train.parquet")
	driver := solve.New(stage)
	solverPath := stage.Input("solver", "YAML `file` with the command, its time limit and its outputs")
	work := stage.Flags.String("work", "", "`folder` that keeps the runs, and that jobs may share (default: --out with .runs added)")
	stage.Unrecorded("work")

	stage.Run(func(ctx context.Context) error {
		solver, err := external.Read(*solverPath)
		if err != nil {
			return err
		}
		var s sweep
		return driver.Run(ctx, func(params *artifacts.Dataset) (job problem.Job, err error) {
			inputs, err := inputsOf(params)
			if err != nil {
				return job, err
			}
			if s.runs, err = solver.Open(cmp.Or(*work, *driver.Out+".runs"), inputs); err != nil {
				return job, err
			}
			if err := stage.Protect(*solverPath, s.runs.Sources()...); err != nil {
				return job, err
			}
			stage.RecordInput("command", s.runs.Identity())

			// The driver keeps rows in order, so one slow run would hold up the others there. It only collects the results.
			err = s.run(ctx, stage, params, driver.Shard, inputs)
			return problem.Job{
				Inputs: inputs, Outputs: solver.Outputs(), Observables: solver.Observables, Priors: params.Priors,
				Physics: quantity.Physics{Solvers: []string{solver.Signature(s.runs.Identity())}},
				Exact:   true, Collects: new(s.wallTime(stage.Threads())),
				NewFunc: func() (problem.Func, error) { return s.collect, nil },
			}, err
		})
	})
}

// inputsOf returns the columns of params that hold numbers, and are no notes.
func inputsOf(params *artifacts.Dataset) (inputs []quantity.Quantity, err error) {
	if unreadable := slices.Sorted(maps.Keys(params.Unreadable)); len(unreadable) > 0 {
		return params.Quantities(unreadable...)
	}
	for _, c := range params.Columns {
		if c.Note {
			continue
		}
		if c.Type == artifacts.Text || c.Optional {
			logrus.Warnf("%s: column %q does not always hold numbers, so the solver does not get it", params.Path, c.Name)
			continue
		}
		inputs = append(inputs, c.Quantity)
	}
	if inputs == nil {
		return nil, fmt.Errorf("%s: has no column of numbers", params.Path)
	}
	return inputs, nil
}
