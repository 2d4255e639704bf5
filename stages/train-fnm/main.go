// Command train-fnm trains a Fourier Neural Mapping.
package main

import (
	"fnmflow/fnm"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/training"
)

func main() {
	stage := cli.New("train-fnm",
		"Trains a Fourier Neural Mapping from some columns of a data set to others. Fields and vectors mix freely.",
		"train-fnm --data train.parquet --input velocity --output state --n 100 --seed 1 --out model.arrow")
	settings := fnm.Settings{Kind: fnm.Fourier}
	stage.Flags.IntVar(&settings.Modes, "modes", 0, "Fourier modes kept along each axis (default: the recipe's)")
	training.Run(stage, &settings, fnm.Fourier)
}
