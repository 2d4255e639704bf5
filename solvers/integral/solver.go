package integral

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// MaxGrid is the largest number of points at which a solution is stored.
const MaxGrid = 4097

const (
	panelNodes = 16
	// tolerance is the change in one sweep, relative to 1 + max |x|, at which the iteration ends.
	tolerance = 1e-13
	// maxSweeps is more than the contraction needs to get there.
	maxSweeps = 200
)

// A Solver applies Nyström's method: it solves the equation at the nodes t_j of a quadrature rule, by Picard iteration,
// and then reads x(s) = f(s) + Σ w_j·K(s, t_j, x_j) off the equation itself. It serves one goroutine at a time.
type Solver struct {
	nodes, grid collocation
	f, x, next  []float64 // at the nodes
}

// A collocation is the right side of the equation at some points s_i.
type collocation struct {
	points    []float64
	modes     [][]float64 // [i][j]: the factor of z_j in f(s_i)
	couplings [][]float64 // [i][j]: w_j·coupling(s_i, t_j)
}

// NewSolver returns a Solver that gives its results at the points of grid, within [0, 1].
func NewSolver(forcing Forcing, grid quantity.Axis) (*Solver, error) {
	if err := forcing.Validate(); err != nil {
		return nil, err
	}
	return newSolver(forcing, grid, panelNodes), nil
}

func newSolver(forcing Forcing, grid quantity.Axis, nodesInPanel int) *Solver {
	rule := compositeGauss(forcing, nodesInPanel)
	return &Solver{
		nodes: collocate(forcing, rule.Coordinates, rule), grid: collocate(forcing, grid.Coordinates, rule),
		f: make([]float64, rule.Len()), x: make([]float64, rule.Len()), next: make([]float64, rule.Len()),
	}
}

// compositeGauss returns a rule whose panels follow the shortest wave of the forcing, and halve towards its layer.
func compositeGauss(forcing Forcing, nodesInPanel int) (rule quantity.Axis) {
	ends := quantity.UniformAxis("", 3+forcing.Modes/4, 0, 1).Coordinates
	for end := forcing.Layer / float64(forcing.Modes); 0 < end && end < min(1, 32*forcing.Layer); end *= 2 {
		ends = append(ends, end)
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	for i, hi := range ends[1:] {
		panel := quantity.GaussAxis("", nodesInPanel, ends[i], hi)
		rule.Coordinates = append(rule.Coordinates, panel.Coordinates...)
		rule.Quadrature = append(rule.Quadrature, panel.Quadrature...)
	}
	return rule
}

func collocate(forcing Forcing, points []float64, rule quantity.Axis) collocation {
	c := collocation{points: points}
	for _, s := range points {
		modes, couplings := make([]float64, forcing.Modes), rule.Weights()
		for j := range modes {
			modes[j] = forcing.mode(j, s)
		}
		for j, t := range rule.Coordinates {
			couplings[j] *= coupling(s, t)
		}
		c.modes = append(c.modes, modes)
		c.couplings = append(c.couplings, couplings)
	}
	return c
}

func (c collocation) forcing(dst, z []float64) {
	for i, modes := range c.modes {
		dst[i] = floats.Dot(modes, z)
	}
}

// rightSide writes f(s_i) + Σ w_j·K(s_i, t_j, x_j) to dst.
func (c collocation) rightSide(dst, f, x []float64) {
	for i, s := range c.points {
		sum := 0.0
		for j, weight := range c.couplings[i] {
			sum += weight / detuning(s, x[j])
		}
		dst[i] = f[i] + sum
	}
}

// Solve writes the forcing with coefficients z, [Modes], and its solution, each on the solver's grid.
// The quadrature is sized for the range of the [Prior], so a coefficient beyond twice that is an error.
func (s *Solver) Solve(forcing, solution, z []float64) error {
	if largest := floats.Norm(z, math.Inf(1)); !(largest <= 2) {
		return fmt.Errorf("a coefficient of the forcing has size %g, and the limit is 2", largest)
	}
	s.nodes.forcing(s.f, z)
	copy(s.x, s.f)
	for range maxSweeps {
		s.nodes.rightSide(s.next, s.f, s.x)
		s.x, s.next = s.next, s.x
		if floats.Distance(s.x, s.next, math.Inf(1)) <= tolerance*(1+floats.Norm(s.x, math.Inf(1))) {
			s.grid.forcing(forcing, z)
			s.grid.rightSide(solution, forcing, s.x)
			return nil
		}
	}
	return fmt.Errorf("no convergence in %d sweeps", maxSweeps)
}
