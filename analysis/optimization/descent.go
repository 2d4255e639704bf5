package optimization

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"fnmflow/quantity"
)

// A Smooth function is +Inf where it is undefined.
type Smooth interface {
	Value(v []float64) float64
	Gradient(dv, v []float64)
}

// Descend moves v downhill within the unit cube, by at most so many steps.
func Descend(f Smooth, v []float64, steps int) { minimizeInBox(f, boxAround(v, 1), v, steps) }

// minimizeInBox moves v downhill by L-BFGS on the coordinates that no face holds. gonum gives the directions; its line
// searches know no bounds, so the steps here follow the path that the box bends. It ends when even the gradient leads
// no lower, which is where rounding in the function hides its slope.
func minimizeInBox(f Smooth, b box, v []float64, steps int) {
	const leastGain = 1e-10
	var method optimize.LBFGS
	method.Store = 15
	at := optimize.Location{X: v, F: f.Value(v), Gradient: make([]float64, len(v))}
	direction, held := make([]float64, len(v)), make([]bool, len(v))
	fresh, stride := true, 0.05 // the length of the last step
	for ; steps > 0 && quantity.IsFinite(at.F); steps-- {
		f.Gradient(at.Gradient, v)
		fresh = b.hold(held, at.Gradient, v) || fresh
		if size := floats.Norm(at.Gradient, 2); size == 0 || !quantity.IsFinite(size) {
			return
		}
		if !fresh {
			method.NextDirection(&at, direction)
			slope := floats.Dot(direction, at.Gradient)
			fresh = !(slope < 0 && quantity.IsFinite(slope)) // the last step saw no upward curvature
		}
		if fresh {
			floats.Scale(stride*method.InitDirection(&at, direction), direction)
		}
		before := at.F
		if moved := b.searchLine(f, &at, direction, fresh); moved > 0 {
			stride = moved
		}
		stalled := before-at.F <= leastGain*(1+math.Abs(before))
		if stalled && fresh {
			return
		}
		fresh = stalled
	}
}

// hold marks the coordinates that the gradient presses against a face, clears it there, and tells whether they changed.
// One that is pressed and all but there is put on the face, since rounding would hide the gain of so short a step.
func (b box) hold(held []bool, gradient, v []float64) (changed bool) {
	const near = 1e-4
	for j, slope := range gradient {
		if slope > 0 && v[j]-b.low[j] < near {
			v[j] = b.low[j]
		} else if slope < 0 && b.high[j]-v[j] < near {
			v[j] = b.high[j]
		}
		pressed := v[j] == b.low[j] && slope >= 0 || v[j] == b.high[j] && slope <= 0
		changed = changed || pressed != held[j]
		held[j] = pressed
		if pressed {
			gradient[j] = 0
		}
	}
	return changed
}

// searchLine moves to a lower point of clamp(X + t·direction), and returns how far that is, or 0 if it finds none.
// It shortens t from 1 until Armijo's condition holds. If the direction has no natural length, it may also lengthen t.
func (b box) searchLine(f Smooth, at *optimize.Location, direction []float64, lengthen bool) (moved float64) {
	const shortest = 1e-9
	from, value := slices.Clone(at.X), at.F
	trial := make([]float64, len(from))
	for t := min(1, math.Sqrt(float64(len(from)))/floats.Norm(direction, 2)); ; {
		b.clamp(floats.AddScaledTo(trial, from, t, direction))
		if floats.Distance(trial, at.X, math.Inf(1)) < shortest {
			break
		}
		slope := min(0, floats.Dot(at.Gradient, trial)-floats.Dot(at.Gradient, from))
		next := f.Value(trial)
		switch {
		case next < at.F && optimize.ArmijoConditionMet(next, value, slope, 1, 1e-4):
			copy(at.X, trial)
			at.F = next
			if lengthen {
				t *= 3
				continue
			}
		case at.F == value:
			t, lengthen = t/4, false
			continue
		}
		break
	}
	return floats.Distance(at.X, from, 2)
}
