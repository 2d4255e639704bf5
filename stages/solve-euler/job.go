package main

import (
	"fmt"
	"os"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/euler"
	"fnmflow/solvers/euler/airfoil"
	"fnmflow/stages/internal/solve"
)

func newJob(params *artifacts.Dataset, problem euler.Problem) (solve.Job, error) {
	prior := euler.Prior()
	inputs, err := params.Quantities(prior.Column)
	if err != nil {
		return solve.Job{}, err
	}
	if shape := inputs[0].Shape(); !slices.Equal(shape, []int{prior.Dim}) {
		return solve.Job{}, fmt.Errorf("%s: column %q has shape %v; it must hold the %d displacements d2 to d8",
			params.Path, prior.Column, shape, prior.Dim)
	}
	if err := solve.CheckPrior(params, prior, quantity.AirfoilProblem); err != nil {
		return solve.Job{}, fmt.Errorf("%s: %w", params.Path, err)
	}
	return solve.Job{
		Inputs: []quantity.Quantity{prior.Quantity()}, Outputs: problem.Fields(), Observables: problem.Observables(),
		Priors: []quantity.Prior{prior}, Physics: problem.Physics(), Residual: true,
		NewFunc: func() (solve.Func, error) {
			solver, err := euler.NewSolver(problem)
			return func(outputs [][]float64, controls []float64) (err error) {
				fields, residual := outputs[:len(outputs)-1], outputs[len(outputs)-1]
				residual[0], err = solver.Solve(fields, controls)
				return err
			}, err
		},
	}, nil
}

func readOutline(path string) (airfoil.Shape, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	shape, err := airfoil.ReadSelig(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return shape, nil
}
