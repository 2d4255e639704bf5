package problem

import (
	"errors"
	"math"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Toy is the decay du/dt = −ku from u = 1. interop/test_extending.py builds the stages with this file in the package.
var Toy = Problem{
	Name:      "toy",
	Stage:     "solve-toy",
	Summary:   "Solves du/dt = −ku for each row of a parameter file.",
	Example:   "solve-toy --params params.parquet --out train.parquet",
	Columns:   []string{"k", "u"},
	Prior:     func(int) quantity.Prior { return toyPrior },
	NewSolver: func() Solver { return &toySolver{duration: 1} },
}

var toyPrior = quantity.Prior{Kind: quantity.Uniform, Column: "k", Dim: 1, Low: 1, High: 2}

type toySolver struct{ duration float64 }

func (s *toySolver) Options() []Option {
	return []Option{{"duration", "`time` to solve for", &s.duration}}
}

func (s *toySolver) Validate() error {
	if !(s.duration > 0) {
		return errors.New("the duration must be positive")
	}
	return nil
}

func (s *toySolver) Job(params *artifacts.Dataset) (Job, error) {
	const points = 5
	solve := func(outputs [][]float64, k []float64) error {
		for i := range points {
			outputs[0][i] = math.Exp(-k[0] * s.duration * float64(i) / (points - 1))
		}
		return nil
	}
	time := quantity.UniformAxis("t", points, 0, s.duration)
	return Job{
		Inputs:  []quantity.Quantity{toyPrior.Quantity()},
		Outputs: []quantity.Quantity{{Name: "u", Axes: []quantity.Axis{time}}},
		Priors:  []quantity.Prior{toyPrior},
		Physics: quantity.Physics{Problem: "toy"},
		NewFunc: func() (Func, error) { return solve, nil },
	}, checkPrior(params, toyPrior, "toy")
}
