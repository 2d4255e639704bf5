package formula

import (
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// times returns the coordinates of a curve, which is a field along one axis.
func (v value) times() ([]float64, error) {
	if len(v.Axes) != 1 || v.IsScattered() || v.Points() < 2 {
		return nil, fmt.Errorf("%v is no curve, which runs along one axis; @ fixes the others, as in T@(x=0.5)",
			v.Quantity)
	}
	return v.Axes[0].Coordinates, nil
}

func (v value) first() (value, error) { return v.end(slices.Min) }

func (v value) last() (value, error) { return v.end(slices.Max) }

func (v value) end(of func([]float64) float64) (value, error) {
	t, err := v.times()
	if err != nil {
		return v, err
	}
	return v.at(map[string]float64{v.Axes[0].Name: of(t)}, quantity.Axis.SharesAt)
}

// ofCurve makes a function of f, which finds a time for each channel from a curve and some levels.
func ofCurve(f func(t []float64, x []*node) *node) func(*Scope, []value) (value, error) {
	return func(s *Scope, arguments []value) (value, error) {
		t, err := arguments[0].times()
		if err != nil {
			return value{}, err
		}
		for _, level := range arguments[1:] {
			if level.IsField() && !slices.EqualFunc(level.Axes, arguments[0].Axes, quantity.Axis.Equal) {
				return value{}, fmt.Errorf("%v does not run along %s", level.Quantity, arguments[0].Name)
			}
		}
		v, err := s.pointwise(arguments, func(x []*node) *node { return f(t, x) })
		v.Axes = nil
		return v, err
	}
}

// points returns those of x from lo to hi-1.
func points(x *node, lo, hi int) *node {
	return x.Take(multiples(hi*x.Channels, 1)[lo*x.Channels:], x.Channels)
}

func largest(x *node) *node { return x.Reduce(graph.Largest, 1, x.Channels) }

func total(x *node) *node { return x.Reduce(graph.Sum, 1, x.Channels) }

// ranks returns n numbers from first on, a step apart, as a curve.
func ranks(n int, first, step float64) *node {
	values := make([]float64, n)
	for i := range values {
		values[i] = first + step*float64(i)
	}
	return graph.Array(values, 1)
}

// An interval is one between neighbouring points of a curve, for each channel.
type interval struct {
	// marks is above 0 in that interval alone. found is 1, or 0 if there is no such interval.
	marks, found *node
}

// highest returns the interval of the highest rank above 0. Ranks are whole numbers, one for each interval.
func highest(ranks *node) interval {
	best := largest(ranks)
	return interval{ranks.Minus(best.Max(one).Minus(graph.Number(0.5))), one.Where(best)}
}

// ends returns the values of a curve at the start and at the end of the interval.
func (i interval) ends(x *node) (start, end *node) {
	if x.Points == 1 {
		return x, x
	}
	return total(points(x, 0, x.Points-1).Where(i.marks)), total(points(x, 1, x.Points).Where(i.marks))
}

// root returns the time at which a straight line with the given ends is 0 in the interval, or 0 if none was found.
func (i interval) root(t []float64, start, end *node) *node {
	from, to := i.ends(graph.Array(t, 1))
	share := start.Over(choose(i.found, start.Minus(end), one))
	return from.Plus(share.Times(to.Minus(from)))
}

// definedIf returns x where the condition is 1 and all of the curve g is finite, and otherwise NaN.
func definedIf(x, condition, g *node) *node {
	return x.Plus(zero.Over(condition)).Plus(undefinedWith(total(g)))
}

// crossing is the first time at which the curve x[0] reaches the level x[1], from either side.
func crossing(t []float64, x []*node) *node {
	n, g := len(t), x[0].Minus(x[1])
	before, after := points(g, 0, n-1), points(g, 1, n)
	earliestFirst := ranks(n-1, float64(n), -1)
	falls := earliestFirst.Where(before).Unless(after)
	rises := earliestFirst.Where(before.Scaled(-1)).Unless(after.Scaled(-1))
	first := highest(falls.Plus(rises))
	start, end := first.ends(g)
	return definedIf(first.root(t, start, end), first.found, g)
}

// settling is the time from which the curve x[0] stays within x[2] of x[1].
func settling(t []float64, x []*node) *node {
	n, gap := len(t), x[0].Minus(x[1])
	outside := gap.Abs().Minus(x[2])
	last := highest(ranks(n-1, 1, 1).Where(points(outside, 0, n-1)))
	gapBefore, gapAfter := last.ends(gap)
	toleranceBefore, toleranceAfter := last.ends(x[2])
	side := choose(gapBefore, one, graph.Number(-1))
	entry := last.root(t, side.Times(gapBefore).Minus(toleranceBefore), side.Times(gapAfter).Minus(toleranceAfter))
	endsInside := one.Unless(points(outside, n-1, n))
	return definedIf(choose(last.found, entry, graph.Number(t[0])), endsInside, outside)
}
