// Command predict applies a model to each row of a data set.
package main

import (
	"context"

	"fnmflow/analysis/inference"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/surrogate"
)

func main() {
	stage := cli.New("predict",
		"Predicts a model's outputs, and the observables computed from them, for each row of a data set.",
		"predict --model model.arrow --data inputs.parquet --out predictions.parquet\n"+
			"predict --model model.arrow --data parameters.csv --grid 129x129 --out fields.npy\n"+
			"predict --model model.arrow --data new.vtu --out predicted.vtu\n"+
			"predict --model a.arrow --model b.arrow --held-out runs.parquet --coverage 0.95 "+
			"--data parameters.csv --out bounds.csv")
	models := stage.Inputs("model", "model `file`; repeat it for an ensemble, which predicts their mean and spread")
	data := stage.Input("data", "data set `file` with the model's input columns, on any grid, "+
		"or a CSV table with a column for each input value, or a mesh file")
	params := stage.OptionalInput("params", "parameter `file` of one row, which goes with a mesh file")
	complete := surrogate.JobFlags(stage)
	table := stage.TableOptions()
	grid := stage.Flags.String("grid", "", "`points` along each axis of the predicted fields, such as 129 or 129x65")
	points := stage.OptionalInput("points",
		"CSV `file` of points at which a polynomial model predicts its fields, with a column for each axis")
	out := stage.Output("out", "`file` to write: CSV, npy, npz or VTU if its extension says so, or else a data set")
	stage.Writes("out", cli.Dataset, cli.CSV, cli.Npy, cli.Npz, cli.VTU)
	stage.Run(func(ctx context.Context) error {
		job := inference.Job{
			Models: *models, Data: *data, Parameters: *params, Out: *out, Points: *points, Table: *table,
		}
		if *grid != "" {
			var err error
			if job.Grid, err = cli.ParseShape(*grid); err != nil {
				return cli.Usagef("--grid %s: %w", *grid, err)
			}
			if *points != "" {
				return cli.Usagef("--grid and --points both say where to predict; give one")
			}
		}
		if err := complete(&job); err != nil {
			return err
		}
		timing, err := inference.Predict(ctx, job)
		if err != nil {
			return err
		}
		return stage.WriteTiming(*out, timing)
	})
}
