package euler

import (
	"math"
	"slices"
)

const (
	// sweeps is the number of Gauss-Seidel sweeps in a step.
	sweeps = 4
	// stepFraction under-relaxes a step, since the first-order Jacobian understates some of the residual's response.
	stepFraction = 0.85
)

// A smoother takes implicit steps on a level. It holds the Jacobian of the first-order residual, factorised along the
// spokes.
type smoother struct {
	*level
	// along couples each cell to its neighbours on its spoke, and across to those on its ring.
	along, across [2][]block
	// diagonal holds the inverses of the pivots of each spoke's block LU factorisation.
	diagonal []block
	// change is the solution, and known the term of the neighbour on the ring that the last sweep came from.
	change, known []single
	work          [2][]single
}

// The neighbours of a cell on a line.
const (
	previous = iota
	next
)

func newSmoother(l *level) smoother {
	cells, longest := l.Cells(), 2*l.Outward
	blocks := func() []block { return make([]block, cells) }
	return smoother{
		level: l, along: [2][]block{blocks(), blocks()}, across: [2][]block{blocks(), blocks()}, diagonal: blocks(),
		change: make([]single, cells), known: make([]single, cells),
		work: [2][]single{make([]single, longest), make([]single, longest)},
	}
}

// linearise assembles and factorises the matrix of an implicit Euler step with a local time step of that CFL number.
func (s *smoother) linearise(cfl float64) {
	for n := range s.rings {
		ln := &s.rings[n]
		for k, c := range ln.cells {
			q := s.q[c]
			fastest := math.Sqrt(q.u*q.u+q.v*q.v) + math.Sqrt(gamma*q.p/q.rho)
			areaOverStep := fastest * (ln.faces[k].length + ln.faces[k+1].length) / (2 * cfl)
			for m, column := range conservedJacobian(q) {
				s.diagonal[c][m] = narrow(column.times(areaOverStep))
			}
		}
		s.assemble(ln, s.across)
	}
	for n := range s.spokes {
		ln := &s.spokes[n]
		s.assemble(ln, s.along)
		for k, c := range ln.cells {
			pivot, lower, upper := &s.diagonal[c], &s.along[previous][c], &s.along[next][c]
			if k > 0 {
				for m, column := range &s.along[next][ln.cells[k-1]] {
					pivot[m] = pivot[m].minus(lower.apply(column))
				}
			}
			pivot.invert()
			for m, column := range upper {
				upper[m] = pivot.apply(column)
			}
		}
	}
}

// assemble adds the derivatives of the fluxes through the faces of a line, with |A| held fixed.
func (s *smoother) assemble(ln *line, couplings [2][]block) {
	left, right := s.faceStates(ln, firstOrder)
	var w waves
	var leftFlux, rightFlux [4]vector
	var byLeft, byRight block // of the outflow from the cell on the other side
	for k, f := range ln.faces {
		// Raising the floors makes up for the derivative of |A|, which matters at shocks and stagnation points.
		d := right[k].minus(left[k])
		jump := math.Sqrt(d.u*d.u + d.v*d.v)
		w.between(left[k], right[k], f, acousticFloor+0.5*jump, convectedFloor+1.5*jump)
		f.fluxJacobian(&leftFlux, left[k])
		f.fluxJacobian(&rightFlux, right[k])
		for m, unit := range &units {
			upwind := w.dissipation(unit)
			byLeft[m] = narrow(leftFlux[m].plus(upwind).times(-f.length / 2))
			byRight[m] = narrow(rightFlux[m].minus(upwind).times(f.length / 2))
		}
		if k > 0 {
			c := ln.cells[k-1]
			s.diagonal[c].subtract(&byLeft)
			couplings[next][c] = byRight
		} else if ln.fromWall {
			for m, unit := range &units {
				byRight[m] = byRight[m].minus(byLeft.apply(narrow(f.reflect(unit))))
			}
		}
		if k < len(ln.cells) {
			c := ln.cells[k]
			s.diagonal[c].subtract(&byRight)
			couplings[previous][c] = byLeft
		}
	}
}

// relax takes one implicit step from the current residual. The linear system gets Gauss-Seidel sweeps over the
// spokes, upstream and downstream in turn, the last of them downstream.
func (s *smoother) relax() {
	clear(s.change)
	clear(s.known)
	for sweep := sweeps; sweep > 0; sweep-- {
		if sweep%2 == 0 {
			for n := range slices.Backward(s.spokes) {
				s.solveSpokes(s.spokes[n:n+1], false)
			}
			continue
		}
		// The two spokes at the nose are upstream of each other. Neither goes first, so that mirror images stay so.
		s.solveSpokes(s.spokes[:2], true)
		for n := 2; n < len(s.spokes); n++ {
			s.solveSpokes(s.spokes[n:n+1], true)
		}
	}
	for c, change := range s.change {
		s.q[c] = advance(s.q[c], widen(change).times(-stepFraction))
	}
}

// solveSpokes solves for the change on one or two spokes at once, given that on their neighbours. Only the neighbours
// that the sweep comes from have changed since the sweep before.
func (s *smoother) solveSpokes(spokes []line, downstream bool) {
	for n := range spokes {
		var y single
		for k, c := range spokes[n].cells {
			side, from := previous, c-s.Outward
			if onUpperSide := 2*c < len(s.change); onUpperSide == downstream {
				side, from = next, c+s.Outward
			}
			var fresh single
			if from >= 0 && from < len(s.change) {
				fresh = s.across[side][c].apply(s.change[from])
			}
			r := narrow(s.residual[c]).minus(s.known[c]).minus(fresh)
			s.known[c] = fresh
			y = s.diagonal[c].apply(r.minus(s.along[previous][c].apply(y)))
			s.work[n][k] = y
		}
	}
	for n := range spokes {
		var x single
		for k, c := range slices.Backward(spokes[n].cells) {
			x = s.work[n][k].minus(s.along[next][c].apply(x))
			s.change[c] = x
		}
	}
}

// advance returns q + change, shortened so that density and pressure change by at most a fifth.
func advance(q, change vector) vector {
	const most = 0.2
	if math.Abs(change.rho) > most*q.rho || math.Abs(change.p) > most*q.p {
		change = change.times(most / max(math.Abs(change.rho)/q.rho, math.Abs(change.p)/q.p))
	}
	return q.plus(change)
}
