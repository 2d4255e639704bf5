// Command train-auto finds the best model of a data set or a sheet, and says how good it is.
package main

import (
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/training"
)

func main() {
	stage := cli.New("train-auto",
		"Finds the best model for each output by cross-validation, fits it to all the runs, and prints its errors.\n"+
			"--data is a data set, whose parameters are the inputs unless --input names others, or a sheet such as a\n"+
			"CSV file, whose columns --input and --output name.",
		"train-auto --data runs.parquet --output rms --out model.arrow\n"+
			"train-auto --data runs.csv --input power,width --output peak --coarse cheap.csv --out model.arrow")
	r := declareReader(stage)
	training.Run(stage, training.Hooks{Families: "train-auto", Open: r.open, Done: printErrors})
}
