package cell

import (
	"fmt"
	"math"

	"fnmflow/internal/compute/cpu"
)

// DefaultGrid and MaxGrid count the pixels along a side.
const (
	DefaultGrid = 128
	MaxGrid     = 2048
)

const (
	// tolerance bounds the residual over the load, in the Euclidean norm, up to a contrast of mildContrast. Beyond that
	// it shrinks in proportion: the load comes from the greatest A, and the error from the least.
	tolerance    = 1e-6
	mildContrast = 10
	// leastLoad stands in for a load that is zero but for rounding. That of one straight interface is about 1/√n.
	leastLoad = 1e-4
	// singleReduction is how far one round in float32 lowers the residual, well clear of its rounding errors.
	singleReduction = 3e-4
	maxIterations   = 50_000
)

// CheckGrid returns an error unless the solver can work on n × n pixels.
func CheckGrid(n int) error {
	if n < 2 || n > MaxGrid {
		return fmt.Errorf("a side has %d pixels; it must have from 2 to %d", n, MaxGrid)
	}
	return nil
}

// A Solver holds the memory for one grid. It serves one goroutine at a time.
type Solver struct {
	device         *cpu.Device[float32]
	stiffness      stiffness
	preconditioner preconditioner
	cg             *conjugateGradients
	scratch        []float64
}

// Convergence says how a solve went.
type Convergence struct {
	// Residual is ‖load − Kχ‖/‖load‖ in float64, and Iterations counts CG steps, each for the worse corrector.
	Residual   float64
	Iterations int
}

// NewSolver returns a solver for n × n pixels.
func NewSolver(n int) (*Solver, error) {
	if err := CheckGrid(n); err != nil {
		return nil, err
	}
	device, err := cpu.New(1)
	if err != nil {
		return nil, err
	}
	k, m := newStiffness(newLattice(n)), newPreconditioner(n)
	return &Solver{device, k, m, newConjugateGradients(device, k, m), make([]float64, n)}, nil
}

// Solve writes the correctors of coefficient, [n][n][3], to corrector, [n][n][2]. The Residual is NaN if the
// coefficient is refused.
func (s *Solver) Solve(corrector, coefficient []float64) (Convergence, error) {
	m, err := inspect(coefficient, s.stiffness.n)
	if err != nil {
		return Convergence{Residual: math.NaN()}, err
	}
	s.stiffness.assemble(s.device.Values, coefficient, m.scale())
	s.preconditioner.assemble(s.device.Values(s.preconditioner.gains), m.mean11/m.scale(), m.mean22/m.scale())
	clear(corrector)
	var worst Convergence
	for component := range 2 {
		c, err := s.refine(corrector, coefficient, component, m)
		worst = Convergence{max(worst.Residual, c.Residual), max(worst.Iterations, c.Iterations)}
		if err != nil {
			return worst, err
		}
	}
	return worst, nil
}

// refine solves for one corrector by iterative refinement: a residual in float64, then a correction in float32.
func (s *Solver) refine(corrector, coefficient []float64, component int, m material) (c Convergence, err error) {
	residualNorm := func() float64 {
		clear(s.cg.r)
		return math.Sqrt(s.stiffness.residual(s.cg.r, s.scratch, coefficient, corrector, component, m.scale()))
	}
	n, norm := s.stiffness.n, residualNorm()
	load := max(norm, leastLoad)
	goal := tolerance * min(1, mildContrast/m.contrast)
	for c.Residual = norm / load; !(c.Residual <= goal); c.Residual = norm / load {
		if c.Iterations == maxIterations || math.IsNaN(norm) {
			return c, fmt.Errorf("the residual of corrector %d is %.2g after %d iterations, and %.2g is needed",
				component+1, c.Residual, c.Iterations, goal)
		}
		target := max(0.99*goal*load, singleReduction*norm)
		c.Iterations += s.cg.solve(target*target, maxIterations-c.Iterations)
		for i := range n {
			for j, correction := range s.stiffness.row(s.cg.x, i) {
				corrector[2*(i*n+j)+component] += float64(correction)
			}
		}
		norm = residualNorm()
	}
	return c, nil
}
