// Command train-baseline trains one of the simple models that a Fourier Neural Mapping has to beat.
package main

import "fnmflow/stages/internal/training"

func main() {
	training.Main("train-baseline",
		"Trains a simple model from some columns of a data set to others, for comparison.",
		"train-baseline --kind mlp --data train.parquet --input z --output moments --out model.arrow")
}
