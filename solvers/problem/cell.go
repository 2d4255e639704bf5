package problem

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/cell"
)

// Cell is the cell problem of periodic homogenisation, for a random Voronoi material.
var Cell = Problem{
	Name:  cell.Name,
	Stage: "solve-cell",
	Summary: "Solves the periodic cell problem for each row of a parameter file, and stores the coefficient, the\n" +
		"correctors and the effective tensor. The file needs a column z of Voronoi parameters, or else an image\n" +
		"in a column coefficient.",
	Example:    "solve-cell --params params.parquet --out train.parquet",
	Columns:    []string{cell.ParameterColumn, cell.CoefficientColumn, cell.CorrectorColumn, cell.EffectiveColumn},
	Prior:      func(int) quantity.Prior { return cell.Prior() },
	NewSolver:  func() Solver { return &cellSolver{} },
	InputField: cellInputField,

	AbsoluteVectorErrors: true, // as in the paper
}

func cellInputField(name string, axes []quantity.Axis, _ quantity.Physics) (*InputField, error) {
	if name != cell.CoefficientColumn || len(axes) == 0 {
		return nil, nil
	}
	n := axes[0].Len()
	fill := func(coefficient, z []float64) error {
		cell.Voronoi(coefficient, n, z)
		return nil
	}
	return &InputField{Quantity: cell.Coefficient(n), Parameters: cell.ParameterColumn, Fill: fill}, nil
}

type cellSolver struct {
	grid int // 0 leaves it to the input
}

func (s *cellSolver) Options() []Option {
	return []Option{
		{"grid", "`points` along each axis, one a pixel (default: 128 for z, and the size of an image)", &s.grid},
	}
}

func (s *cellSolver) Validate() error {
	if err := cell.CheckGrid(cmp.Or(s.grid, cell.DefaultGrid)); err != nil {
		return fmt.Errorf("--grid: %w", err)
	}
	return nil
}

func (s *cellSolver) Job(params *artifacts.Dataset) (Job, error) {
	name, err := eitherColumn(params, cell.ParameterColumn, cell.CoefficientColumn)
	if err != nil {
		return Job{}, err
	}
	columns, err := params.Quantities(name)
	if err != nil {
		return Job{}, err
	}
	newSource := imageCoefficient
	if name == cell.ParameterColumn {
		newSource = voronoiCoefficient
	}
	source, err := newSource(params, columns[0], s.grid)
	if err != nil {
		return Job{}, err
	}
	return Job{
		Inputs:      []quantity.Quantity{source.input},
		Outputs:     []quantity.Quantity{cell.Coefficient(source.n), cell.Corrector(source.n)},
		Observables: cell.Observables(),
		Priors:      source.priors,
		Physics:     cell.Physics(),
		Residual:    true,
		NewFunc: func() (Func, error) {
			solver, err := cell.NewSolver(source.n)
			return func(outputs [][]float64, input []float64) error {
				coefficient, corrector, residual := outputs[0], outputs[1], outputs[2]
				source.fill(coefficient, input)
				convergence, err := solver.Solve(corrector, coefficient)
				residual[0] = convergence.Residual
				return err
			}, err
		},
	}, nil
}

// A coefficientSource turns the input column into the coefficient on n × n pixels.
type coefficientSource struct {
	input  quantity.Quantity
	priors []quantity.Prior
	n      int
	fill   func(coefficient, input []float64)
}

func voronoiCoefficient(params *artifacts.Dataset, z quantity.Quantity, grid int) (coefficientSource, error) {
	prior, n := cell.Prior(), cmp.Or(grid, cell.DefaultGrid)
	if !slices.Equal(z.Shape(), []int{prior.Dim}) {
		return coefficientSource{}, errShape(params, z, "be a flat list of five (x, y), then five (a11, a12, a22)")
	}
	fill := func(coefficient, z []float64) { cell.Voronoi(coefficient, n, z) }
	return coefficientSource{prior.Quantity(), []quantity.Prior{prior}, n, fill}, checkPrior(params, prior, cell.Name)
}

func imageCoefficient(params *artifacts.Dataset, image quantity.Quantity, grid int) (coefficientSource, error) {
	shape := image.Shape()
	if len(shape) < 2 || len(shape) > 2 && !slices.Equal(shape[2:], []int{3}) {
		return coefficientSource{}, errShape(params, image, "be [n n 3], for (a11, a12, a22), or [n n]")
	}
	rows, columns := shape[0], shape[1]
	if grid == 0 && rows != columns {
		return coefficientSource{}, fmt.Errorf(
			"%s: column %q is %d × %d pixels; pass --grid to stretch it over the unit square",
			params.Path, image.Name, rows, columns)
	}
	n := cmp.Or(grid, rows)
	if err := cell.CheckGrid(n); err != nil {
		return coefficientSource{}, fmt.Errorf("%s: column %q: %w; pass --grid to resample it",
			params.Path, image.Name, err)
	}
	fill := func(coefficient, pixels []float64) { cell.FromImage(coefficient, n, pixels, rows, columns) }
	return coefficientSource{input: image, n: n, fill: fill}, nil
}
