package advdiff

import "errors"

// settledChange is the relative change in the last time step below which a mode counts as nearly steady. What is left
// of the transient of the next mode is over a thousand times smaller again.
const settledChange = 1e-4

var errRunaway = errors.New(
	"the flow slows so sharply from an inflow wall that the tracer grows faster than the time step can follow")

// A level solves all the modes on one mesh.
type level struct {
	*mesh
	modes [modeCount][]float64 // φ_m at the nodes, after the last step

	factors            []factorRow
	previous, solution []lanes // four modes before and after a step, with a zero beyond each wall
}

// A factorRow is one row of the LU factors of four tridiagonal matrices, scaled so that U has a unit diagonal.
type factorRow struct{ lower, inversePivot, upper lanes }

func newLevel(m *mesh) *level {
	n := len(m.rows)
	l := &level{mesh: m, factors: make([]factorRow, n), previous: make([]lanes, n+2), solution: make([]lanes, n+2)}
	for i := range l.modes {
		l.modes[i] = make([]float64, n)
	}
	return l
}

// evolve computes the modes for the assembled velocity. Low modes take every time step; higher ones decay faster, so
// once a mode has settled, all those above it are found directly from (A + κk²M)·φ = b.
func (l *level) evolve() error {
	settled := false
	for first := 0; first < modeCount; first += laneCount {
		inertia, steps := 1/timeStep, timeSteps
		if settled {
			inertia, steps = 0, 1
		}
		l.factorize(first, inertia)
		if first == 0 && !l.hasPositivePivots() {
			return errRunaway
		}
		clear(l.solution)
		for range steps {
			l.previous, l.solution = l.solution, l.previous
			l.step(inertia)
		}
		settled = settled || l.hasSettled()
		a, b, c, d := l.modes[first], l.modes[first+1], l.modes[first+2], l.modes[first+3]
		for i := range a {
			phi := l.solution[i+1]
			a[i], b[i], c[i], d[i] = phi.a, phi.b, phi.c, phi.d
		}
	}
	return nil
}

// factorize factors A + (inertia + κk²)·M for the four modes that start at first.
func (l *level) factorize(first int, inertia float64) {
	decay := lanes{decayRate(first), decayRate(first + 1), decayRate(first + 2), decayRate(first + 3)}
	shift := decay.add(broadcast(inertia))
	var upper lanes
	for i := range l.rows {
		r := &l.rows[i]
		lower := shift.scale(r.mass.lower).add(broadcast(r.transport.lower))
		diagonal := shift.scale(r.mass.diagonal).add(broadcast(r.transport.diagonal))
		inversePivot := diagonal.sub(lower.mul(upper)).reciprocal()
		upper = shift.scale(r.mass.upper).add(broadcast(r.transport.upper)).mul(inversePivot)
		l.factors[i] = factorRow{lower.mul(inversePivot), inversePivot, upper}
	}
}

// step solves (A + (inertia + κk²)·M)·solution = b + inertia·M·previous: an implicit Euler step if inertia is 1/Δt.
func (l *level) step(inertia float64) {
	rows := l.rows
	factors, next := l.factors[:len(rows)], l.solution[1:][:len(rows)]
	before, here, after := l.previous[:len(rows)], l.previous[1:][:len(rows)], l.previous[2:][:len(rows)]

	var carry lanes
	for i := range rows {
		r, f := &rows[i], &factors[i]
		right := broadcast(r.load).add(before[i].scale(inertia * r.mass.lower))
		right = right.add(here[i].scale(inertia * r.mass.diagonal))
		right = right.add(after[i].scale(inertia * r.mass.upper))
		carry = right.mul(f.inversePivot).sub(f.lower.mul(carry))
		next[i] = carry
	}
	for i := len(rows) - 2; i >= 0; i-- {
		carry = next[i].sub(factors[i].upper.mul(carry))
		next[i] = carry
	}
}

// hasPositivePivots examines the lowest of the four modes. A negative pivot shows a growth rate above 1/Δt.
func (l *level) hasPositivePivots() bool {
	for i := range l.factors {
		if l.factors[i].inversePivot.a < 0 {
			return false
		}
	}
	return true
}

// hasSettled reports whether the last step hardly changed the highest of the four modes.
func (l *level) hasSettled() bool {
	var change, size float64
	for i, phi := range l.solution {
		d := phi.d - l.previous[i].d
		change += d * d
		size += phi.d * phi.d
	}
	return change < settledChange*settledChange*size
}
