// Package graph records a map of one sample, from physical inputs to physical outputs, as operations in double
// precision. A [Program] evaluates the record and derives its gradient, and an exporter prints it, so that scalings,
// logarithms and scaling laws are written once. The network in its middle is one [Node], which package compute runs.
package graph

import (
	"fmt"
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Kind says how a node's values come about.
type Kind int

// The kinds of node. x and y are its operands.
const (
	Input     Kind = iota // given for each sample
	Constant              // Values
	Pointwise             // Function of x, or of x and y, which have the node's shape
	Repeat                // x, repeated along its dimensions of size 1
	Sum                   // of x, along the dimensions in which the node has size 1
	Largest               // value of x, along those dimensions; it may pass over NaN
	Product               // of the matrices x and y, of which y is a Constant
	Take                  // the values of x at the positions Picked, which count point by point
	Pick                  // the channels Picked of x
	Join                  // the channels of x, then those of y
	Linear                // Map applied to x
	Positive              // x; a sample has no result unless all of x is above 0
	External              // result Index of Call, whose inputs are the operands; only exporters can follow it
)

// A Node is an array [Points][Channels]. Its methods record operations, and panic on shapes that do not fit.
type Node struct {
	Kind             Kind
	Points, Channels int
	Operands         []*Node

	Values   []float64
	Function *Function
	Picked   []int
	Map      LinearMap
	// Cancels says that the terms of a Product are so much larger than their sum that it needs double precision.
	Cancels bool
	// Refusal says what is wrong with a value of a Positive node.
	Refusal func(channel int, value float64) error
	Call    any
	Index   int
}

// A LinearMap leads from one set of points to another. Its results are valid until its next call.
type LinearMap interface {
	Apply(sample []float64) []float64
	// Transpose carries a gradient back, from the second set to the first.
	Transpose(gradient []float64) []float64
}

// AnyPoints stands for the Points of a field on a mesh, whose number is known only when an export runs. A graph has one
// such number. No [Program] runs it.
const AnyPoints = 1 << 30

// Inputs returns a node for a sample of each quantity.
func Inputs(quantities []quantity.Quantity) []*Node {
	nodes := make([]*Node, len(quantities))
	for i, q := range quantities {
		nodes[i] = &Node{Kind: Input, Points: q.Points(), Channels: q.Channels()}
		if q.IsOnMesh() {
			nodes[i].Points = AnyPoints
		}
	}
	return nodes
}

// Externals returns the results of a call that the graph does not look into: a sample of each of the outputs.
func Externals(call any, inputs []*Node, outputs []quantity.Quantity) []*Node {
	results := Inputs(outputs)
	for i, n := range results {
		n.Kind, n.Call, n.Index, n.Operands = External, call, i, inputs
	}
	return results
}

// Array returns the constant with the values, which have that many channels at each point.
func Array(values []float64, channels int) *Node {
	return &Node{Kind: Constant, Points: len(values) / channels, Channels: channels, Values: values}
}

// Row returns the constant with the values at one point.
func Row(values []float64) *Node { return Array(values, len(values)) }

// Number returns the constant with one value.
func Number(value float64) *Node { return Array([]float64{value}, 1) }

// Size returns the number of values.
func (x *Node) Size() int { return x.Points * x.Channels }

// Apply returns f(x), or f(x, y) for a function of two values. A dimension of size 1 stretches to the other's.
func (x *Node) Apply(f *Function, y ...*Node) *Node {
	n := &Node{Kind: Pointwise, Function: f, Operands: append([]*Node{x}, y...)}
	for _, operand := range n.Operands {
		n.Points, n.Channels = max(n.Points, operand.Points), max(n.Channels, operand.Channels)
	}
	for i, operand := range n.Operands {
		n.Operands[i] = operand.repeat(n.Points, n.Channels)
	}
	return n
}

func (x *Node) repeat(points, channels int) *Node {
	if x.Points == points && x.Channels == channels {
		return x
	}
	if x.Points != points && x.Points != 1 || x.Channels != channels && x.Channels != 1 {
		panic(fmt.Sprintf("graph: [%d][%d] does not stretch to [%d][%d]", x.Points, x.Channels, points, channels))
	}
	return &Node{Kind: Repeat, Points: points, Channels: channels, Operands: []*Node{x}}
}

// Plus returns x + y.
func (x *Node) Plus(y *Node) *Node { return x.Apply(Add, y) }

// Minus returns x − y.
func (x *Node) Minus(y *Node) *Node { return x.Apply(Subtract, y) }

// Times returns x·y.
func (x *Node) Times(y *Node) *Node { return x.Apply(Multiply, y) }

// Over returns x/y.
func (x *Node) Over(y *Node) *Node { return x.Apply(Divide, y) }

// Scaled returns factor·x.
func (x *Node) Scaled(factor float64) *Node { return x.Times(Number(factor)) }

// Max returns the greater of x and y.
func (x *Node) Max(y *Node) *Node { return x.Apply(Max, y) }

// Min returns the lesser of x and y.
func (x *Node) Min(y *Node) *Node { return x.Apply(Min, y) }

// Abs returns |x|.
func (x *Node) Abs() *Node { return x.Apply(Abs) }

// Where returns x where y is above 0, and elsewhere 0.
func (x *Node) Where(y *Node) *Node { return x.Apply(Where, y) }

// Unless returns 0 where y is above 0, and elsewhere x.
func (x *Node) Unless(y *Node) *Node { return x.Apply(Unless, y) }

// Sum returns the sum over all points and channels.
func (x *Node) Sum() *Node { return x.Reduce(Sum, 1, 1) }

// Reduce returns the Sum or the Largest along the points, the channels or both: those that are given as 1.
func (x *Node) Reduce(kind Kind, points, channels int) *Node {
	n := &Node{Kind: kind, Points: points, Channels: channels, Operands: []*Node{x}}
	if n.repeat(x.Points, x.Channels) == n {
		return x
	}
	return n
}

// Dot returns the product of x with a constant matrix, which has a point for each channel of x.
func (x *Node) Dot(matrix *Node) *Node {
	if matrix.Kind != Constant || matrix.Points != x.Channels {
		panic(fmt.Sprintf("graph: %d channels need a constant with as many points, not %d", x.Channels, matrix.Points))
	}
	return &Node{Kind: Product, Points: x.Points, Channels: matrix.Channels, Operands: []*Node{x, matrix}}
}

// Take returns the values at some positions, as an array with so many channels.
func (x *Node) Take(positions []int, channels int) *Node {
	points := len(positions) / channels
	return &Node{Kind: Take, Points: points, Channels: channels, Operands: []*Node{x}, Picked: positions}
}

// Reshape returns the values of x in their order, with so many channels at each point.
func (x *Node) Reshape(channels int) *Node {
	if channels == x.Channels {
		return x
	}
	return x.Take(upTo(x.Size()), channels)
}

// IsReshape reports whether a node has just the values of its operand, in their order.
func (x *Node) IsReshape() bool {
	return x.Kind == Take && slices.Equal(x.Picked, upTo(x.Operands[0].Size()))
}

// Concat returns the channels of each of the parts in turn. They have the same points.
func Concat(parts ...*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	x, y := Concat(parts[:len(parts)/2]...), Concat(parts[len(parts)/2:]...)
	return &Node{Kind: Join, Points: x.Points, Channels: x.Channels + y.Channels, Operands: []*Node{x, y}}
}

// Pick returns some channels, in the given order.
func (x *Node) Pick(channels ...int) *Node {
	if slices.Equal(channels, upTo(x.Channels)) {
		return x
	}
	if x.Kind == Pick {
		return x.Operands[0].Pick(lists.Pick(nil, x.Picked, channels)...)
	}
	if x.Kind == Join && slices.Min(channels) >= x.Operands[0].Channels {
		own := slices.Clone(channels)
		for i := range own {
			own[i] -= x.Operands[0].Channels
		}
		return x.Operands[1].Pick(own...)
	}
	return &Node{Kind: Pick, Points: x.Points, Channels: len(channels), Operands: []*Node{x}, Picked: channels}
}

// Slice returns the channels from lo to hi-1.
func (x *Node) Slice(lo, hi int) *Node { return x.Pick(upTo(hi)[lo:]...) }

// Replace returns x with some channels replaced by f of them.
func (x *Node) Replace(channels []int, f func(picked *Node) *Node) *Node {
	if len(channels) == 0 {
		return x
	}
	picked := x.Pick(channels...)
	y := f(picked)
	if picked == x {
		return y
	}
	sources := upTo(x.Channels)
	for i, c := range channels {
		sources[c] = x.Channels + i
	}
	return Concat(x, y).Pick(sources...)
}

func upTo(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// Through returns x on the points that a linear map leads to. A nil map changes nothing.
func (x *Node) Through(m LinearMap, points int) *Node {
	if m == nil {
		return x
	}
	return &Node{Kind: Linear, Points: points, Channels: x.Channels, Operands: []*Node{x}, Map: m}
}

// IfPositive returns x, and refuses a sample in which it has a value that is not above 0.
func (x *Node) IfPositive(refusal func(channel int, value float64) error) *Node {
	return &Node{Kind: Positive, Points: x.Points, Channels: x.Channels, Operands: []*Node{x}, Refusal: refusal}
}

// Substitute returns a copy of x in which each of some nodes is replaced by its counterpart, of the same shape.
func (x *Node) Substitute(nodes, counterparts []*Node) *Node {
	copies := map[*Node]*Node{}
	for i, n := range nodes {
		copies[n] = counterparts[i]
	}
	for _, n := range Order([]*Node{x}) {
		if copies[n] != nil {
			continue
		}
		own := *n
		own.Operands = nil
		for _, operand := range n.Operands {
			own.Operands = append(own.Operands, copies[operand])
		}
		copies[n] = &own
	}
	return copies[x]
}

// Order returns the nodes that the results depend on, each after its operands.
func Order(results []*Node) (order []*Node) {
	listed := map[*Node]bool{}
	var list func(n *Node)
	list = func(n *Node) {
		if listed[n] {
			return
		}
		listed[n] = true
		for _, operand := range n.Operands {
			list(operand)
		}
		order = append(order, n)
	}
	for _, n := range results {
		list(n)
	}
	return order
}
