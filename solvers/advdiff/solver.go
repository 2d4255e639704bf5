package advdiff

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

const (
	// MaxGrid is the largest number of points along a side of the state.
	MaxGrid = 2049
	// MaxVelocityPoints limits a velocity: its points may be no closer than this many evenly spaced ones.
	MaxVelocityPoints = 1<<16 + 1

	minCells, maxCells = 64, 16384
	// maxSpeed is within the speedLimit of the three finest meshes.
	maxSpeed = 200

	// maxChange is the largest relative change from the mesh of twice the spacing at which a solution is accepted.
	// Its error is a fifteenth of the change for a smooth velocity, and up to about the change for a noisy one.
	maxChange = 3e-4
	// maxRoughness is the largest mesh.roughness at which a solution is accepted.
	maxRoughness = 1e-4
)

// A Solver maps velocities on one axis to states on one grid. It refines its mesh for each velocity until the
// estimated relative L2 error is about 1e-4 or less; the result does not depend on earlier calls.
// A Solver serves one goroutine at a time.
type Solver struct {
	input     quantity.Axis
	minPanels int // enough panels of Simpson's rule to see every point of the input
	grid      quantity.Axis

	levels map[int]*level             // by number of cells, built on first use
	toGrid map[int]quantity.Resampler // likewise, from a level's nodes

	cosines  [][modeCount]float64 // a_m·cos k(x2 − ½) at each x2 of the grid up to the middle
	profiles [][modeCount]float64 // φ_m at each x1 of the grid
	profile  []float64            // one φ_m on the grid
}

// NewSolver returns a Solver for velocities at the points of input, which must span [0, 1], and states on State(grid).
func NewSolver(input quantity.Axis, grid int) (*Solver, error) {
	if err := CheckGrid(grid); err != nil {
		return nil, err
	}
	minPanels, err := resolvingIntervals(input)
	if err != nil {
		return nil, err
	}
	s := &Solver{
		input: input, minPanels: minPanels, grid: x1Axis(grid),
		levels: map[int]*level{}, toGrid: map[int]quantity.Resampler{},
		cosines:  make([][modeCount]float64, (grid+1)/2),
		profiles: make([][modeCount]float64, grid), profile: make([]float64, grid),
	}
	for j := range s.cosines {
		for m := range modeCount {
			s.cosines[j][m] = amplitude(m) * math.Cos(wavenumber(m)*(s.grid.Coordinates[j]-0.5))
		}
	}
	return s, nil
}

// CheckGrid reports whether the state can be stored on n × n points.
func CheckGrid(n int) error {
	if n < 2 || n > MaxGrid {
		return fmt.Errorf("the grid must have from 2 to %d points a side, not %d", MaxGrid, n)
	}
	return nil
}

// resolvingIntervals returns the first power of two that divides [0, 1] at least as finely as input does anywhere.
func resolvingIntervals(input quantity.Axis) (int, error) {
	const slack = 1e-6 // for coordinates that have been through float32
	if end := input.Start() + input.Length(); math.Abs(input.Start()) > slack || math.Abs(end-1) > slack {
		return 0, fmt.Errorf("the velocity is given from %g to %g; it must be given from 0 to 1", input.Start(), end)
	}
	spacing := 1.0
	for i := 1; i < input.Len(); i++ {
		spacing = min(spacing, input.Coordinates[i]-input.Coordinates[i-1])
	}
	for intervals := 1; intervals < MaxVelocityPoints; intervals *= 2 {
		if spacing*float64(intervals) > 0.99 {
			return intervals, nil
		}
	}
	return 0, fmt.Errorf("the velocity has points %.3g apart; the limit is 1/%d", spacing, MaxVelocityPoints-1)
}

// Solve writes the state for a velocity to dst, [grid][grid] with x1 first. If it cannot reach its accuracy it returns
// the reason. It panics on other lengths.
func (s *Solver) Solve(dst, velocity []float64) error {
	if len(velocity) != s.input.Len() || len(dst) != s.grid.Len()*s.grid.Len() {
		panic(fmt.Sprintf("advdiff: %d velocity and %d state values for %d points and a grid of %d",
			len(velocity), len(dst), s.input.Len(), s.grid.Len()))
	}
	for i, u := range velocity {
		if math.IsNaN(u) || math.IsInf(u, 0) {
			return fmt.Errorf("the velocity is %g at x1 = %g", u, s.input.Coordinates[i])
		}
	}

	speed := floats.Norm(velocity, math.Inf(1))
	if speed > maxSpeed {
		return fmt.Errorf("the speed reaches %.3g; the limit is %d", speed, maxSpeed)
	}

	l, err := s.refine(velocity, speed)
	if err == nil {
		s.sumSeries(dst, l)
	}
	return err
}

// refine halves the cells until the solution passes checkAccuracy. A velocity that the first two meshes do not
// resolve must pass twice in a row, because two meshes may then agree by chance.
func (s *Solver) refine(velocity []float64, speed float64) (*level, error) {
	var coarse *level
	reason, passed := errUnchecked, false
	for cells := minCells; cells <= maxCells; cells *= 2 {
		fine := s.level(cells)
		if speed > fine.speedLimit() {
			continue
		}
		fine.assemble(velocity)
		if err := fine.evolve(); err != nil {
			coarse, reason, passed = nil, err, false
			continue
		}
		err := checkAccuracy(coarse, fine)
		if err == nil && (passed || cells == 2*minCells) {
			return fine, nil
		}
		coarse = fine
		reason = cmp.Or(err, reason)
		passed = err == nil
	}
	return nil, reason
}

func (s *Solver) level(cells int) *level {
	if s.levels[cells] == nil {
		s.levels[cells] = newLevel(newMesh(cells, s.minPanels, s.input))
		s.toGrid[cells] = s.levels[cells].nodes.Resampler(s.grid, quantity.Narrow)
	}
	return s.levels[cells]
}

var errUnchecked = errors.New("not converged: too few meshes give a solution to tell its error")

// checkAccuracy returns why the solution on fine cannot be trusted, or nil. The other level may be nil.
func checkAccuracy(coarse, fine *level) error {
	if coarse == nil {
		return errUnchecked
	}
	change := relativeChange(coarse, fine)
	if math.IsNaN(change) {
		return errors.New("the state overflows")
	}
	if change > maxChange {
		return fmt.Errorf("not converged: the state changes by %.2g from %d to %d cells",
			change, coarse.cells, fine.cells)
	}
	if fine.roughness() > maxRoughness {
		return fmt.Errorf("not converged: the velocity is too rough for %d cells", fine.cells)
	}
	return nil
}

// relativeChange returns the relative L2 distance of two levels' states at the coarse nodes, by Parseval's identity.
func relativeChange(coarse, fine *level) float64 {
	var change, size float64
	for m, phi := range coarse.modes {
		weight := amplitude(m) * amplitude(m)
		if m > 0 {
			weight /= 2
		}
		change += weight * squaredDistance(phi, fine.modes[m], fine.cells/coarse.cells)
		size += weight * floats.Dot(phi, phi)
	}
	if math.IsInf(size, 0) {
		return math.NaN()
	}
	return math.Sqrt(change / size)
}

// sumSeries writes Σ_m a_m·φ_m(x1)·cos k(x2 − ½) on the grid. The sum is even about x2 = ½.
func (s *Solver) sumSeries(dst []float64, l *level) {
	toGrid, n := s.toGrid[l.cells], s.grid.Len()
	for m, phi := range l.modes {
		toGrid.Apply(s.profile, phi)
		for i, v := range s.profile {
			s.profiles[i][m] = v
		}
	}
	for i := range s.profiles {
		for j := range s.cosines {
			phi := floats.Dot(s.profiles[i][:], s.cosines[j][:])
			dst[i*n+j], dst[i*n+n-1-j] = phi, phi
		}
	}
}
