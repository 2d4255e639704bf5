package main

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/cell"
	"fnmflow/stages/internal/solve"
)

// A source turns the input column into the coefficient on n × n pixels.
type source struct {
	input  quantity.Quantity
	priors []quantity.Prior
	n      int
	paint  func(coefficient, input []float64)
}

// newJob solves from the column z if params has one, and otherwise from the column coefficient. A grid of 0 is the default.
func newJob(params *artifacts.Dataset, grid int) (solve.Job, error) {
	name, newSource := cell.CoefficientColumn, imageSource
	if params.Has(cell.ParameterColumn) {
		name, newSource = cell.ParameterColumn, voronoiSource
	}
	inputs, err := params.Quantities(name)
	if err != nil {
		return solve.Job{}, fmt.Errorf("%w; the solver needs a column %s or %s", err, cell.ParameterColumn, cell.CoefficientColumn)
	}
	s, err := newSource(inputs[0], grid)
	if err == nil && name == cell.ParameterColumn {
		err = solve.CheckPrior(params, cell.Prior(), quantity.CellProblem)
	}
	if err != nil {
		return solve.Job{}, fmt.Errorf("%s: %w", params.Path, err)
	}
	return solve.Job{
		Inputs: []quantity.Quantity{s.input}, Outputs: []quantity.Quantity{cell.Coefficient(s.n), cell.Corrector(s.n)}, Residual: true,
		Priors: s.priors, Observables: cell.Observables(), Physics: cell.Physics(),
		NewFunc: func() (solve.Func, error) {
			solver, err := cell.NewSolver(s.n)
			return func(outputs [][]float64, input []float64) error {
				coefficient, corrector, residual := outputs[0], outputs[1], outputs[2]
				s.paint(coefficient, input)
				convergence, err := solver.Solve(corrector, coefficient)
				residual[0] = convergence.Residual
				return err
			}, err
		},
	}, nil
}

func voronoiSource(column quantity.Quantity, grid int) (source, error) {
	prior, n := cell.Prior(), cmp.Or(grid, cell.DefaultGrid)
	if !slices.Equal(column.Shape(), []int{prior.Dim}) {
		return source{}, fmt.Errorf("column %q has shape %v; it must be a flat list of five (x, y), then five (a11, a12, a22)",
			column.Name, column.Shape())
	}
	paint := func(coefficient, z []float64) { cell.Voronoi(coefficient, n, z) }
	return source{prior.Quantity(), []quantity.Prior{prior}, n, paint}, nil
}

func imageSource(column quantity.Quantity, grid int) (source, error) {
	shape := column.Shape()
	if len(shape) < 2 || len(shape) > 2 && !slices.Equal(shape[2:], []int{3}) {
		return source{}, fmt.Errorf("column %q has shape %v; it must be [n n 3], for (a11, a12, a22), or [n n]", column.Name, shape)
	}
	rows, columns, n := shape[0], shape[1], cmp.Or(grid, shape[0])
	if grid == 0 && rows != columns {
		return source{}, fmt.Errorf("column %q is %d × %d pixels; pass --grid to stretch it over the unit square", column.Name, rows, columns)
	}
	if err := cell.CheckGrid(n); err != nil {
		return source{}, fmt.Errorf("column %q: %w; pass --grid to resample it", column.Name, err)
	}
	paint := func(coefficient, image []float64) { cell.FromImage(coefficient, n, image, rows, columns) }
	return source{input: column, n: n, paint: paint}, nil
}
