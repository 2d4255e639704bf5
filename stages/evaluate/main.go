// Evaluate scores a model on test data.
package main

import (
	"context"
	"strings"

	"fnmflow/analysis"
	"fnmflow/analysis/inference"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("evaluate", "Measures a model's error on each row of a test set.",
		"evaluate --model model.arrow --data test.parquet --out errors.parquet --metrics metrics.json")
	model := stage.Input("model", "model `file`")
	data := stage.Input("data", "test set `file`, on any grid")
	out := stage.Output("out", "errors `file` to write, for aggregate")
	metrics := stage.OptionalOutput("metrics", "JSON `file` to write the mean errors to")
	label := stage.Flags.String("label", "", "the model's `name` in the report (default: its kind, such as F2F)")
	group := stage.Flags.String("group", "", "the test set's `name` in the report; each gets its own panel")
	allowTrainingRows := stage.Flags.Bool("allow-training-rows", false, "score rows that the model was trained on too")
	stage.Run(func(ctx context.Context) error {
		if strings.Contains(*group, "/") {
			return cli.Usagef("--group %q has a slash, which separates the parts of a run's name", *group)
		}
		if *label == analysis.MeanLabel {
			return cli.Usagef("--label %q is taken by the baseline in every report", *label)
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		timing, err := inference.Evaluate(ctx, inference.Evaluation{
			Job:     inference.Job{Model: *model, Data: *data, Out: *out, Threads: stage.Threads(), Provenance: provenance, Progress: stage.Progress},
			Metrics: *metrics, Label: *label, Group: *group, AllowTrainingRows: *allowTrainingRows,
		})
		if err != nil {
			return err
		}
		return stage.WriteTiming(*out, timing)
	})
}
