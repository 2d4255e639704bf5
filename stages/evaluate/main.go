// Command evaluate scores a model on test data.
package main

import (
	"context"
	"strings"

	"fnmflow/analysis"
	"fnmflow/analysis/inference"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/surrogate"
)

func main() {
	stage := cli.New("evaluate", "Measures a model's error on each row of a test set.",
		"evaluate --model model.arrow --data test.parquet --out errors.parquet --metrics metrics.json\n"+
			"evaluate --model a.arrow --model b.arrow --held-out runs.parquet "+
			"--data test.parquet --out errors.parquet")
	models := stage.Inputs("model", "model `file`; repeat it for an ensemble, which predicts their mean")
	data := stage.Input("data", "data set `file` to test on, on any grid")
	complete := surrogate.JobFlags(stage)
	out := stage.Output("out", "errors `file` to write, for aggregate")
	metrics := stage.OptionalOutput("metrics", "JSON `file` to write the mean errors to")
	stage.Writes("metrics", cli.JSON)
	vtu := stage.OptionalOutput("vtu", "VTU `file` to write the worst row on a mesh to, with its truth and its error")
	stage.Writes("vtu", cli.VTU)
	label := stage.Flags.String("label", "", "the model's `name` in the report (default: its kind, such as F2F)")
	group := stage.Flags.String("group", "", "the test set's `name` in the report; each gets its own panel")
	allowTrainingRows := stage.Flags.Bool("allow-training-rows", false,
		"score rows that the model was trained on too")
	stage.Run(func(ctx context.Context) error {
		if strings.Contains(*group, "/") {
			return cli.Usagef("--group %q has a slash, which separates the parts of a run's name", *group)
		}
		if *label == analysis.MeanLabel {
			return cli.Usagef("--label %q is taken by the baseline in every report", *label)
		}
		if stage.Flags.Changed("coverage") && !stage.Flags.Changed("held-out") {
			return cli.Usagef("--coverage needs --held-out, the labelled rows that the error bars come from")
		}
		job := inference.Job{Models: *models, Data: *data, Out: *out}
		if err := complete(&job); err != nil {
			return err
		}
		timing, err := inference.Evaluate(ctx, inference.Evaluation{
			Job: job, Metrics: *metrics, VTU: *vtu, Label: *label, Group: *group, AllowTrainingRows: *allowTrainingRows,
		})
		if err != nil {
			return err
		}
		return stage.WriteTiming(*out, timing)
	})
}
