package euler

import (
	"errors"
	"fmt"
	"math"

	"fnmflow/solvers/euler/airfoil"
)

// Tolerance is the residual at which a flow has converged.
const Tolerance = 1e-6

const (
	maxCycles = 300
	// A coarse grid only supplies the next one's start, and gets a looser tolerance and fewer cycles.
	startTolerance, startCycles = 1e-3, 30
	// coarsestCells is the most cells, along a side or outwards, of a grid that is not halved again.
	coarsestCells = 8
	// The CFL number doubles with each cycle from the free stream, up to maxCFL.
	firstCFL, maxCFL = 3, 200
	// The Jacobians are kept until the pressure has moved by staleAfter somewhere.
	staleAfter = 0.05
	// Cycles are accelerated, over the last andersonDepth, once the residual is under nearlyLinear.
	andersonDepth, nearlyLinear = 8, 1e-2
)

// A tier is a level in the hierarchy of grids.
type tier struct {
	smoother
	coarser *tier
	// parents gives the cell of the coarser tier that holds each cell.
	parents []int
	// restricted is the state that the finer tier handed down, and children counts the cells that each is the mean of.
	restricted []vector
	children   []float64
}

func newTier(size airfoil.Size) *tier {
	t := &tier{
		smoother:   newSmoother(newLevel(size)),
		restricted: make([]vector, size.Cells()), children: make([]float64, size.Cells()),
	}
	if min(size.Side, size.Outward) > coarsestCells {
		t.coarser = newTier(size.Halved())
	}
	return t
}

// cycle improves q, whose residual must be current, by one step and then a correction from the coarser tiers. These
// solve for the full state to first order, with the source that makes their residual the sum of this tier's.
func (t *tier) cycle(accuracy order, relinearise bool, cfl float64) {
	if relinearise {
		t.linearise(cfl)
	}
	t.relax()
	coarse := t.coarser
	if coarse == nil {
		return
	}
	t.evaluate(accuracy)
	t.restrict()
	coarse.cycle(firstOrder, relinearise, cfl)
	for c, parent := range t.parents {
		t.q[c] = advance(t.q[c], coarse.q[parent].minus(coarse.restricted[parent]))
	}
}

// restrict sets the state, source and residual of the coarser tier.
func (t *tier) restrict() {
	coarse := t.coarser
	clear(coarse.restricted)
	clear(coarse.children)
	for c, parent := range t.parents {
		coarse.restricted[parent] = coarse.restricted[parent].plus(t.q[c])
		coarse.children[parent]++
	}
	for c, count := range coarse.children {
		coarse.restricted[c] = coarse.restricted[c].times(1 / count)
	}
	copy(coarse.q, coarse.restricted)

	clear(coarse.source)
	coarse.evaluate(firstOrder)
	copy(coarse.source, coarse.residual)
	clear(coarse.residual)
	for c, parent := range t.parents {
		coarse.residual[parent] = coarse.residual[parent].plus(t.residual[c])
		coarse.source[parent] = coarse.source[parent].minus(t.residual[c])
	}
}

// A multigrid finds steady flows on grids of one size. Nothing passes from one flow to the next.
type multigrid struct {
	finest      *tier
	accelerator *anderson
	// before is the state at the start of a cycle, and linearisedAt that of the Jacobians.
	before, linearisedAt []vector
	// cycles counts those of the last flow on the finest grid.
	cycles int
}

func newMultigrid(size airfoil.Size) *multigrid {
	return &multigrid{
		finest: newTier(size), accelerator: newAnderson(andersonDepth, size.Cells()),
		before: make([]vector, size.Cells()), linearisedAt: make([]vector, size.Cells()),
	}
}

// solve leaves the steady flow on g in the finest tier, and returns its residual. outside gives the state beyond the
// outer boundary, and the first guess.
func (m *multigrid) solve(g airfoil.Grid, outside func(complex128) vector) (float64, error) {
	m.start(m.finest, g, outside)
	residual := m.converge(m.finest, Tolerance, maxCycles)
	switch {
	case math.IsNaN(residual):
		return residual, errors.New("not converged: the density or the pressure fell to zero")
	case residual > Tolerance:
		return residual, fmt.Errorf("not converged: the residual is %.2g after %d cycles", residual, m.cycles)
	}
	return residual, nil
}

// start puts t on g and guesses its state, from the flow on the coarser tier if there is one.
func (m *multigrid) start(t *tier, g airfoil.Grid, outside func(complex128) vector) {
	t.setGrid(g, outside)
	if t.coarser == nil {
		for c := range t.q {
			t.q[c] = outside(g.At(c/g.Outward, c%g.Outward))
		}
		return
	}
	g, t.parents = g.Coarsen()
	m.start(t.coarser, g, outside)
	m.converge(t.coarser, startTolerance, startCycles)
	for c, parent := range t.parents {
		t.q[c] = t.coarser.q[parent]
	}
}

// converge cycles from t until its second-order residual, which it returns, meets the tolerance or is NaN.
func (m *multigrid) converge(t *tier, tolerance float64, limit int) float64 {
	clear(t.source)
	clear(m.linearisedAt)
	m.accelerator.forget()
	cfl := float64(maxCFL)
	if t.coarser == nil {
		cfl = firstCFL
	}
	for m.cycles = 0; ; m.cycles++ {
		t.evaluate(secondOrder)
		residual := t.residualNorm()
		if !(residual > tolerance) || m.cycles == limit {
			return residual
		}
		stale := cfl < maxCFL || pressureHasMoved(t.q, m.linearisedAt)
		if stale {
			copy(m.linearisedAt, t.q)
		}
		copy(m.before, t.q)
		t.cycle(secondOrder, stale, cfl)
		if residual > nearlyLinear {
			m.accelerator.forget()
		}
		m.accelerator.improve(t.q, m.before)
		cfl = min(2*cfl, maxCFL)
	}
}

func pressureHasMoved(q, from []vector) bool {
	for c := range q {
		if math.Abs(q[c].p-from[c].p) > staleAfter {
			return true
		}
	}
	return false
}
