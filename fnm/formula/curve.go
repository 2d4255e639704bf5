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
	return v.at(map[string]float64{v.Axes[0].Name: of(t)})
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

// falls marks with 1 each interval in which g goes from above 0 to 0 or less, and returns the times at which the
// straight line gets there.
func falls(t []float64, g *node) (marks, times *node) {
	n := len(t)
	before, after := points(g, 0, n-1), points(g, 1, n)
	marks = one.Where(before).Unless(after)
	share := before.Over(choose(marks, before.Minus(after), one))
	starts, ends := graph.Array(t[:n-1], 1), graph.Array(t[1:], 1)
	return marks, starts.Plus(share.Times(ends.Minus(starts)))
}

// definedIf returns x where the condition is 1 and all of the curve g is finite, and otherwise NaN.
func definedIf(x, condition, g *node) *node {
	return x.Plus(zero.Over(condition)).Plus(undefinedWith(g).Reduce(graph.Sum, 1, g.Channels))
}

// crossing is the first time at which the curve x[0] reaches the level x[1], from either side.
func crossing(t []float64, x []*node) *node {
	g := x[0].Minus(x[1])
	down, downTimes := falls(t, g)
	up, upTimes := falls(t, g.Scaled(-1))
	times := choose(down, downTimes, choose(up, upTimes, graph.Number(t[len(t)-1])))
	return definedIf(largest(times.Scaled(-1)).Scaled(-1), largest(down.Plus(up)), g)
}

// settling is the time from which the curve x[0] stays within x[2] of x[1].
func settling(t []float64, x []*node) *node {
	gap := x[0].Minus(x[1])
	above, below := gap.Minus(x[2]), gap.Scaled(-1).Minus(x[2])
	lastEntry := func(g *node) *node {
		marks, times := falls(t, g)
		return largest(choose(marks, times, graph.Number(t[0])))
	}
	outside := above.Max(below)
	endsInside := one.Unless(points(outside, len(t)-1, len(t)))
	return definedIf(lastEntry(above).Max(lastEntry(below)), endsInside, outside)
}
