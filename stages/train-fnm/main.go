// Command train-fnm trains a Fourier Neural Mapping.
package main

import "fnmflow/stages/internal/training"

func main() {
	training.Main("train-fnm",
		"Trains a Fourier Neural Mapping from some columns of a data set to others. Fields and vectors mix freely.",
		"train-fnm --data train.parquet --input velocity --output state --n 100 --seed 1 --out model.arrow")
}
