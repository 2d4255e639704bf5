// Command plan expands experiment files into Make rules and DVC pipelines.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"fnmflow/pipelines/planner"
	"fnmflow/pipelines/runner"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("plan",
		"Expands pipelines/NAME/experiment.yaml into runs/NAME/rules.mk and pipelines/NAME/dvc.yaml,\n"+
			"or FOLDER/experiment.yaml into FOLDER/runs/rules.mk and FOLDER/dvc.yaml.",
		"plan --experiment advdiff\nplan --experiment ./my-study && make -C ./my-study -f runs/rules.mk")
	names := stage.Flags.StringArray("experiment", nil,
		"`NAME` of a folder under pipelines/, or any folder's path with a slash in it; "+
			"repeat it for several (default: all under pipelines/)")
	check := stage.Flags.Bool("check", false, "fail if a dvc.yaml is stale, rather than rewrite it")
	stage.Run(func(ctx context.Context) (err error) {
		if len(*names) == 0 {
			if *names, err = planner.Names(); err != nil {
				return err
			}
		}
		for _, name := range *names {
			if err := expand(ctx, name, *check); err != nil {
				return err
			}
		}
		return nil
	})
}

func expand(ctx context.Context, name string, check bool) error {
	plan, err := runner.Load(name)
	if err != nil {
		return err
	}
	updateDVC := plan.WriteDVC
	if check {
		updateDVC = plan.CheckDVC
	}
	if err := updateDVC(); err != nil {
		return err
	}
	// Under DVC too, so that Make finds records older than DVC's outputs and accepts those.
	if err := plan.WriteMake(ctx); err != nil {
		return err
	}
	logrus.WithField("steps", len(plan.Steps)).Info(name)
	return nil
}
