// Command submit-jobs hands the stale steps of an experiment to Slurm.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"fnmflow/pipelines/runner"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("submit-jobs",
		"Submits to Slurm the steps of an experiment that are stale and not yet in the queue. `make sbatch` runs it.\n"+
			"Each step's log is logs/STEP.log among the experiment's results.",
		"submit-jobs --experiment ./my-study\nsubmit-jobs --experiment ./my-study --cancel")
	name := stage.Flags.String("experiment", "",
		"`NAME` of a folder under pipelines/, or any folder's path with a slash in it")
	cancel := stage.Flags.Bool("cancel", false, "cancel the experiment's jobs instead")
	stage.Require("experiment")
	stage.Run(func(ctx context.Context) error {
		if *cancel {
			cancelled, err := runner.Cancel(ctx, *name)
			if err == nil {
				logrus.Infof("cancelled %d jobs", cancelled)
			}
			return err
		}
		plan, err := runner.Load(*name)
		if err != nil {
			return err
		}
		done, err := plan.Submit(ctx)
		if err == nil {
			logrus.Infof("submitted %d jobs, kept %d in the queue, cancelled %d; the logs are in %s/",
				done.Submitted, done.Kept, done.Cancelled, plan.LogFolder())
		}
		return err
	})
}
