// Command train-projection trains a network between projections of its inputs and outputs.
package main

import (
	"fnmflow/fnm"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/training"
)

func main() {
	stage := cli.New("train-projection",
		"Trains a projection model from some columns of a data set to others: a network between finite-dimensional spaces.\n"+
			"Fields may lie on any grid or on scattered points.",
		"train-projection --data train.parquet --input forcing --output solution --out model.arrow")
	var s fnm.Settings
	f := stage.Flags
	f.StringVar(&s.Kind, "kind", fnm.Polynomial, "polynomial, on orthonormal polynomials, or leray-schauder, on ε-nets of the training rows")
	f.IntVar(&s.Degree, "degree", 0, "total degree of the polynomials (default: by the points of each field, and higher for an output that needs it)")
	f.IntVar(&s.OutputDegree, "output-degree", 0, "another degree for the outputs")
	f.StringVar(&s.Weight, "weight", "", "the polynomials' weight functions: learned (the default), or fixed at 1")
	f.BoolVar(&s.FixedPoint, "fixed-point", false, "learn T in output = T(output) + input, and predict by solving that equation")
	f.IntVar(&s.Centres, "centres", 0, "size of each ε-net")
	f.Float64Var(&s.Overlap, "overlap", 0, "ε, as a `multiple` of the radius at which a net just covers the training rows")
	training.Run(stage, &s, fnm.Polynomial, fnm.LeraySchauder)
}
