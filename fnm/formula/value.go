package formula

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// A value is a part of a formula: a node, and what its points and channels are.
type value struct {
	quantity.Quantity
	node  *graph.Node
	reads []reading // in order
}

// A reading is a channel of one of a scope's quantities.
type reading struct{ quantity, channel int }

func number(x float64) value { return value{node: graph.Number(x)} }

// constantOf returns the value of a node that is one number, whatever the sample.
func constantOf(n *graph.Node) (x float64, isConstant bool) {
	results := []*graph.Node{n}
	isInput := func(n *graph.Node) bool { return n.Kind == graph.Input }
	if n.Size() > 1 || slices.ContainsFunc(graph.Order(results), isInput) {
		return 0, false
	}
	values, _ := graph.Compile(nil, results).Run(nil)
	return values[0][0], true
}

// pick returns one channel.
func (v value) pick(channel int) value {
	if v.node.Kind == graph.Input {
		v.reads = v.reads[channel : channel+1]
	}
	unit := v.Unit(channel)
	v.Quantity, v.node = quantity.Quantity{Axes: v.Axes}, v.node.Pick(channel)
	if unit != "" {
		v.Units = []string{unit}
	}
	return v
}

// pointwise returns f of some values, each repeated along the axes and the channels that it lacks.
func (s *Scope) pointwise(values []value, f func([]*graph.Node) *graph.Node) (result value, err error) {
	for _, v := range values {
		if result.Axes, err = s.spanning(result, v); err != nil {
			return result, err
		}
		switch {
		case v.Channels() == 1:
		case result.Channels() == 1:
			result.Components, result.Labels = v.Components, v.Labels
		case v.Channels() != result.Channels():
			return result, fmt.Errorf("%s has %d values, and is combined with %d",
				v.Name, v.Channels(), result.Channels())
		case !slices.Equal(v.Labels, result.Labels):
			if order, _ := quantity.OrderOf(v.Labels, result.Labels); order != nil {
				return result, fmt.Errorf("%s has its labels in another order than what it is combined with; "+
					"name them one by one", v.Name)
			}
			result.Labels = nil
		}
		if v.IsField() {
			result.Name = v.Name
		}
		result.reads = append(result.reads, v.reads...)
	}
	slices.SortFunc(result.reads, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.quantity, b.quantity), cmp.Compare(a.channel, b.channel))
	})
	result.reads = slices.Compact(result.reads)
	nodes := make([]*graph.Node, len(values))
	for i, v := range values {
		nodes[i] = v.on(result.Axes)
	}
	result.node = f(nodes)
	return result, nil
}

// on returns the value on some axes, which include its own. The graph itself repeats a single point.
func (v value) on(axes []quantity.Axis) *graph.Node {
	if !v.IsField() || slices.EqualFunc(v.Axes, axes, quantity.Axis.Equal) {
		return v.node
	}
	return v.node.Take(v.positions(axes), v.Channels())
}

// positions lists where a sample has each channel at each point of some axes, and at the start of its other axes.
func (v value) positions(axes []quantity.Axis) []int {
	positions := []int{0}
	for _, axis := range axes {
		positions = outerSum(positions, multiples(axis.Len(), v.stride(axis)))
	}
	return outerSum(positions, multiples(v.Channels(), 1))
}

// stride returns the distance in a sample between neighbours along an axis, or 0 if the value lacks that.
func (v value) stride(axis quantity.Axis) int {
	at := slices.IndexFunc(v.Axes, axis.Equal)
	if at < 0 {
		return 0
	}
	return quantity.Quantity{Axes: v.Axes[at+1:], Components: v.Components}.Size()
}

// multiples returns 0, step, 2·step and so on, n in all.
func multiples(n, step int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i * step
	}
	return list
}

// outerSum returns outer[i] + inner[j] in C order.
func outerSum(outer, inner []int) []int {
	sums := make([]int, 0, len(outer)*len(inner))
	for _, a := range outer {
		for _, b := range inner {
			sums = append(sums, a+b)
		}
	}
	return sums
}
