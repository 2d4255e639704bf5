package euler

import (
	"math"

	"fnmflow/solvers/euler/airfoil"
)

// A Solver solves one Problem for any controls. It serves one goroutine at a time.
type Solver struct {
	problem   Problem
	multigrid *multigrid
}

// NewSolver returns a solver, or the reason why p is not valid.
func NewSolver(p Problem) (*Solver, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	return &Solver{p, newMultigrid(p.Size)}, nil
}

// Solve writes the flow around the morphed airfoil to fields, a flat sample for each of the Problem's Fields, and
// returns the residual. That is NaN if the shape has no grid or the iteration breaks down.
func (s *Solver) Solve(fields [][]float64, controls []float64) (residual float64, err error) {
	grid, err := airfoil.NewGrid(s.problem.Base.Morph(controls), s.problem.Size)
	if err != nil {
		return math.NaN(), err
	}
	freeStream := s.problem.freeStream()
	if residual, err = s.multigrid.solve(grid, func(complex128) vector { return freeStream }); err != nil {
		return residual, err
	}
	surface, mesh, surfacePressure, pressure := fields[0], fields[1], fields[2], fields[3]
	if err := s.problem.Surface(surface, controls); err != nil {
		return residual, err
	}
	writePoints(mesh, grid.Points)
	s.multigrid.finest.wallPressure(surfacePressure)
	s.multigrid.finest.pointPressure(pressure, surfacePressure)
	return residual, nil
}
