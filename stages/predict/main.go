// Command predict applies a model to each row of a data set.
package main

import (
	"context"

	"fnmflow/analysis/inference"
	"fnmflow/fnm"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("predict", "Predicts a model's outputs, and the observables computed from them, for each row of a data set.",
		"predict --model model.arrow --data inputs.parquet --out predictions.parquet\n"+
			"predict --model model.arrow --data parameters.csv --grid 129x129 --out fields.npy\n"+
			"predict --model a.arrow --model b.arrow --held-out runs.parquet --coverage 0.95 --data parameters.csv --out bounds.csv")
	models := stage.Inputs("model", "model `file`; repeat it for an ensemble, which predicts their mean and spread")
	data := stage.Input("data", "data set `file` with the model's input columns, on any grid, or a CSV table with a column for each input value")
	bars := stage.ErrorBars()
	device := stage.Device()
	table := stage.TableOptions()
	grid := stage.Flags.String("grid", "", "`points` along each axis of the predicted fields, such as 129 or 129x65")
	points := stage.OptionalInput("points", "CSV `file` of points at which a polynomial model predicts its fields, with a column for each axis")
	out := stage.Output("out", "`file` to write: CSV, npy or npz if its extension says so, and otherwise a data set")
	otherSolver := stage.AllowOtherSolver()
	stage.Writes("out", cli.Dataset, cli.CSV, cli.Npy, cli.Npz)
	stage.Run(func(ctx context.Context) error {
		if err := fnm.CheckDevice(*device); err != nil {
			return cli.Usagef("%v", err)
		}
		if err := bars.Check(); err != nil {
			return err
		}
		if *bars.HeldOut != "" && *points != "" {
			return cli.Usagef("--held-out gives error bars only at the points of its own fields, not at --points")
		}
		var lengths []int
		if *grid != "" {
			var err error
			if lengths, err = cli.ParseShape(*grid); err != nil {
				return cli.Usagef("--grid %s: %w", *grid, err)
			}
			if *points != "" {
				return cli.Usagef("--grid and --points both say where to predict; give one")
			}
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		timing, err := inference.Predict(ctx, inference.Job{
			Models: *models, Data: *data, Out: *out, Points: *points, Grid: lengths, Table: *table,
			HeldOut: *bars.HeldOut, Coverage: *bars.Coverage, AllowOtherSolver: *otherSolver,
			Device: *device, Threads: stage.Threads(), Provenance: provenance, Progress: stage.Progress,
		})
		if err != nil {
			return err
		}
		return stage.WriteTiming(*out, timing)
	})
}
