package formula

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// reduced returns the Sum or the Largest of each channel over a field's points, or else that over a vector's values.
func (v value) reduced(kind graph.Kind) value {
	if v.IsField() {
		v.Axes = nil
	} else if v.Channels() > 1 {
		v.Quantity = quantity.Quantity{}
	}
	x := v.node
	v.node = x.Reduce(graph.Sum, 1, v.Channels())
	if kind == graph.Largest {
		v.node = x.Reduce(kind, 1, v.Channels()).Plus(undefinedWith(v.node))
	}
	return v
}

// extreme returns max for the sign 1, and min for −1.
func extreme(sign float64) func(*Scope, []value) (value, error) {
	turned := func(x *node) *node {
		if sign > 0 {
			return x
		}
		return x.Scaled(-1)
	}
	return func(s *Scope, arguments []value) (value, error) {
		if len(arguments) == 1 {
			v := arguments[0]
			v.node = turned(v.node)
			v = v.reduced(graph.Largest)
			v.node = turned(v.node)
			return v, nil
		}
		return s.pointwise(arguments, func(x []*node) *node {
			best := turned(x[0])
			for _, other := range x[1:] {
				best = best.Max(turned(other))
			}
			return turned(best)
		})
	}
}

func (v value) sum() (value, error) { return v.reduced(graph.Sum), nil }

func (v value) integral() (value, error) {
	if !v.IsField() {
		return v, fmt.Errorf("%s is no field, so it has no integral", v.Name)
	}
	if err := v.CheckWeights(); err != nil {
		return v, fmt.Errorf("it %w", err)
	}
	v.node, v.Units = v.node.Times(graph.Array(v.Weights(), 1)), nil
	return v.sum()
}

func (v value) mean() (value, error) {
	if !v.IsField() {
		v.node = v.node.Scaled(1 / float64(v.Channels()))
		return v.sum()
	}
	mean, err := v.integral()
	mean.node, mean.Units = mean.node.Scaled(1/floats.Sum(v.Weights())), v.Units
	return mean, err
}

// Directions names the coordinates of a place: those of the axes in order, and within a scattered axis by name.
func Directions(axes []quantity.Axis) (names []string) {
	for _, axis := range axes {
		if axis.IsScattered() {
			names = append(names, slices.Sorted(maps.Keys(axis.Positions))...)
		} else {
			names = append(names, axis.Name)
		}
	}
	return names
}

// at interpolates a field along the directions that a place has. The result keeps the other axes.
func (v value) at(place map[string]float64, sharesAt func(quantity.Axis, []float64) ([]float64, error)) (value, error) {
	var kept []quantity.Axis
	starts, weights := []int{0}, []float64{1}
	for _, axis := range v.Axes {
		var here []float64
		directions := Directions([]quantity.Axis{axis})
		for _, name := range directions {
			if x, ok := place[name]; ok {
				here = append(here, x)
			}
		}
		if here == nil {
			kept = append(kept, axis)
			continue
		}
		if len(here) < len(directions) {
			return v, fmt.Errorf("a place among the scattered points of %s needs all of %v", v.Name, directions)
		}
		shares, err := sharesAt(axis, here)
		if err != nil {
			return v, fmt.Errorf("the place in %s %w", v.Name, err)
		}
		starts, weights = withShares(starts, weights, shares, v.stride(axis))
	}
	positions := v.positions(kept)
	terms := v.node.Take(outerSum(starts, positions), len(positions)) // a point for each term of the stencil
	v.node = terms.Times(graph.Array(weights, 1)).Reduce(graph.Sum, 1, len(positions)).Reshape(v.Channels())
	v.Axes = kept
	return v, nil
}

// withShares extends a stencil along another axis, whose points lie a stride apart.
func withShares(starts []int, weights, shares []float64, stride int) (newStarts []int, newWeights []float64) {
	for point, share := range shares {
		for i := 0; share != 0 && i < len(starts); i++ {
			newStarts, newWeights = append(newStarts, starts[i]+point*stride), append(newWeights, weights[i]*share)
		}
	}
	return newStarts, newWeights
}
