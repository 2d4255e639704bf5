// Command train-baseline trains one of the simple models that a Fourier Neural Mapping has to beat.
package main

import (
	"fnmflow/fnm"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/training"
)

func main() {
	stage := cli.New("train-baseline",
		"Trains a simple model from some columns of a data set to others, for comparison.",
		"train-baseline --kind mlp --data train.parquet --input z --output moments --out model.arrow")
	var settings fnm.Settings
	stage.Flags.StringVar(&settings.Kind, "kind", fnm.MLP,
		"mlp, a fully connected network; gp, a Gaussian process; or mean, the mean of the training outputs")
	training.Run(stage, &settings, fnm.MLP, fnm.GaussianProcess, fnm.Mean)
}
