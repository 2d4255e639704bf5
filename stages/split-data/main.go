// Command split-data divides the rows of a data set between a training file and a test file.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("split-data",
		"Divides a data set at random into training and test rows. Rows with the same inputs fall on one side,\n"+
			"as do the time steps of one run. Of a factorial sweep the test rows are whole levels.",
		"split-data --data all.parquet --input p --test-fraction 0.2 --train train.parquet --test test.parquet")
	path := stage.Input("data", "data set `file` to divide")
	inputs := stage.Flags.StringArray("input", nil, "input `column` of the models to come; repeat it for several")
	fraction := stage.Flags.Float64("test-fraction", 0.2, "`fraction` of the usable rows to test on")
	seed := stage.Flags.Uint64("seed", 1, "seed of the choice")
	trainPath := stage.Output("train", "data set `file` to write the training rows to")
	testPath := stage.Output("test", "data set `file` to write the test rows to")
	stage.Require("input")

	stage.Run(func(ctx context.Context) error {
		if !(0 < *fraction && *fraction < 1) {
			return cli.Usagef("--test-fraction is %v; it must lie between 0 and 1", *fraction)
		}
		data, err := artifacts.OpenWithMeshes(*path)
		if err != nil {
			return err
		}
		defer data.Close()
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		trainRows, testRows, err := data.Split(ctx, *inputs, *fraction, *seed)
		if err != nil {
			return err
		}
		// Both are written before either is put in place, so that a failure leaves no new file beside an old one.
		train, err := data.CopyRows(ctx, *trainPath, trainRows, provenance)
		if err != nil {
			return err
		}
		defer train.Discard()
		test, err := data.CopyRows(ctx, *testPath, testRows, provenance)
		if err != nil {
			return err
		}
		if err := test.Commit(); err != nil {
			return err
		}
		logrus.Infof("%d rows for training, %d for testing", len(trainRows), len(testRows))
		return train.Commit()
	})
}
