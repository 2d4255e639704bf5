// Command train-projection trains a network between projections of its inputs and outputs.
package main

import "fnmflow/stages/internal/training"

func main() {
	training.Main("train-projection",
		"Trains a projection model from some columns of a data set to others.\n"+
			"It is a network between finite-dimensional spaces. Fields may lie on any grid or on scattered points.",
		"train-projection --data train.parquet --input forcing --output solution --out model.arrow")
}
