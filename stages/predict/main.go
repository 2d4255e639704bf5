// Predict applies a model to each row of a data set.
package main

import (
	"context"

	"fnmflow/analysis/inference"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("predict", "Predicts a model's outputs, and the observables computed from them, for each row of a data set.",
		"predict --model model.arrow --data inputs.parquet --out predictions.parquet")
	model := stage.Input("model", "model `file`")
	data := stage.Input("data", "data set `file` with the model's input columns, on any grid")
	points := stage.OptionalInput("points", "CSV `file` of points at which a polynomial model predicts its fields, with a column for each axis")
	out := stage.Output("out", "data set `file` to write")
	stage.Run(func(ctx context.Context) error {
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		timing, err := inference.Predict(ctx, inference.Job{
			Model: *model, Data: *data, Out: *out, Points: *points,
			Threads: stage.Threads(), Provenance: provenance, Progress: stage.Progress,
		})
		if err != nil {
			return err
		}
		return stage.WriteTiming(*out, timing)
	})
}
