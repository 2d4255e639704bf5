package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/frozen"
	"fnmflow/internal/compute"
)

// A printer gives each node of a graph a tensor [batch][points][channels]. A constant has 1 for the batch.
type printer struct {
	*builder
	// batch is free, or 1 in a graph on a mesh, where the points are free instead.
	batch   int
	element elementType
	tensors map[*graph.Node]tensor
	results map[any][]tensor // of each external call
}

// operators names the functions that runtimes have in double precision, with NaN for NaN.
var operators = map[*graph.Function]string{
	graph.Add: "Add", graph.Subtract: "Sub", graph.Multiply: "Mul", graph.Divide: "Div",
	graph.Max: "Max", graph.Min: "Min", graph.Abs: "Abs",
	graph.Exp: "Exp", graph.Log: "Log", graph.Sqrt: "Sqrt", graph.Sin: "Sin",
}

// tensorOf prints a node, unless that is done.
func (p printer) tensorOf(n *graph.Node) (_ tensor, err error) {
	if _, done := p.tensors[n]; !done {
		p.tensors[n], err = p.print(n)
	}
	return p.tensors[n], err
}

func (p printer) print(n *graph.Node) (_ tensor, err error) {
	x := make([]tensor, len(n.Operands))
	for i, operand := range n.Operands {
		if n.Kind == graph.Product && i == 1 {
			x = x[:1] // the matrix has no dimension for the batch
		} else if x[i], err = p.tensorOf(operand); err != nil {
			return tensor{}, err
		}
	}
	dims := []int{1, pointsOf(n), n.Channels}
	if slices.ContainsFunc(x, func(operand tensor) bool { return operand.dims[0] == free }) {
		dims[0] = free
	}
	switch n.Kind {
	case graph.Constant:
		return constant(p.builder, p.element, n.Values, dims...), nil
	case graph.Pointwise:
		return p.function(n.Function, x)
	case graph.Repeat:
		return x[0], nil // the operator that reads it broadcasts
	case graph.Sum:
		return p.node("ReduceSum", dims, nil, x[0], p.integers(reducedAxes(n)...)), nil
	case graph.Largest:
		return p.node("ReduceMax", dims, integersAttribute("axes", reducedAxes(n)), x[0]), nil
	case graph.Product:
		if n.Cancels && p.element != float64Type {
			return tensor{}, errors.New("its sums cancel and need float64; leave out --float32")
		}
		matrix := n.Operands[1]
		y := constant(p.builder, p.element, matrix.Values, matrix.Points, matrix.Channels)
		return p.node("MatMul", dims, nil, x[0], y), nil
	case graph.Take:
		if n.IsReshape() {
			return p.reshape(x[0], dims...), nil
		}
		positions := constant(p.builder, int64Type, n.Picked, n.Points, n.Channels)
		values := p.reshape(x[0], dims[0], n.Operands[0].Size())
		return p.node("Gather", dims, integerAttribute("axis", 1), values, positions), nil
	case graph.Pick:
		return p.node("Gather", dims, integerAttribute("axis", 2), x[0], p.integers(n.Picked...)), nil
	case graph.Join:
		for i, part := range n.Operands {
			x[i] = p.expand(x[i], []int{dims[0], dims[1], part.Channels})
		}
		return p.node("Concat", dims, integerAttribute("axis", 2), x...), nil
	case graph.Positive:
		return p.pointwise("Where", p.pointwise("Greater", x[0], p.number(0)), x[0], p.number(math.NaN())), nil
	}
	network, ok := n.Call.(*nn.Trained)
	if !ok {
		return tensor{}, fmt.Errorf("a node of kind %d has no translation", n.Kind)
	}
	if p.results[network] == nil {
		results, err := p.network(network, x)
		if err != nil {
			return tensor{}, err
		}
		p.results[network] = results
	}
	return p.results[network][n.Index], nil
}

func pointsOf(n *graph.Node) int {
	if n.Points == graph.AnyPoints {
		return free
	}
	return n.Points
}

// reducedAxes returns those along which a Sum or a Largest runs.
func reducedAxes(n *graph.Node) (axes []int) {
	for axis, size := range []int{n.Points, n.Channels} {
		if size == 1 {
			axes = append(axes, axis+1)
		}
	}
	return axes
}

func (p printer) number(value float64) tensor { return p.scalar(p.element, value) }

func (p printer) function(f *graph.Function, operands []tensor) (tensor, error) {
	x, apply := operands[0], p.pointwise
	if operator, ok := operators[f]; ok {
		return apply(operator, x, operands[1:]...), nil
	}
	switch f {
	case graph.Unless:
		return apply("Where", apply("Greater", operands[1], p.number(0)), p.number(0), x), nil
	case graph.Where:
		return apply("Where", apply("Greater", operands[1], p.number(0)), x, p.number(0)), nil
	case graph.Atan: // onnxruntime has it in float32 only, and a step of Newton's method gives the other digits
		y := p.cast(apply("Atan", p.cast(x, p.element, float32Type)), float32Type, p.element)
		sin, cos := apply("Sin", y), apply("Sin", apply("Sub", p.number(math.Pi/2), y))
		step := apply("Div", apply("Sub", apply("Mul", x, cos), sin), apply("Add", apply("Mul", x, sin), cos))
		return apply("Add", y, step), nil
	case graph.Sinh:
		difference := apply("Sub", apply("Exp", x), apply("Exp", apply("Neg", x)))
		return apply("Div", difference, p.number(2)), nil
	case graph.Asinh:
		root := apply("Sqrt", apply("Add", apply("Mul", x, x), p.number(1)))
		return apply("Mul", apply("Sign", x), apply("Log", apply("Add", apply("Abs", x), root))), nil
	}
	return tensor{}, fmt.Errorf("the function %s has no translation", f.Name)
}

// network returns the results of a network, whose numbers are float32 and [batch][channels][points].
func (p printer) network(network *nn.Trained, inputs []tensor) (results []tensor, err error) {
	rows, label := recordedBatch, byte('b')
	if p.batch != free {
		rows, label = 1, 'p'
	}
	pass, err := frozen.New(network, rows, false)
	if err != nil {
		return nil, err
	}
	t := translator{builder: p.builder, buffers: map[*compute.Buffer]tensor{}, known: pass.Known, label: label}
	for i, x := range inputs {
		t.buffers[pass.Inputs[i].Buffer] = p.transpose(p.cast(x, p.element, float32Type), 0, 2, 1)
	}
	for _, op := range pass.Forward {
		if err := t.translate(op); err != nil {
			return nil, err
		}
	}
	for i, q := range network.Outputs {
		points := q.Points()
		if p.batch != free && q.IsField() {
			points = free
		}
		numbers := p.reshape(t.buffers[pass.Outputs[i].Buffer], p.batch, q.Channels(), points)
		results = append(results, p.cast(p.transpose(numbers, 0, 2, 1), float32Type, p.element))
	}
	return results, nil
}
