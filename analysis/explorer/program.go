package explorer

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/frozen"
	"fnmflow/internal/compute"
)

// A program is a graph as engine.js reads it. Its parts refer to each other by position.
type program struct {
	Nodes    []node    `json:"nodes"`
	Networks []network `json:"networks"`
	Arrays   []array   `json:"arrays"`

	nodes    map[*graph.Node]int
	networks map[*nn.Trained]int
	arrays   map[array]int
}

// A node is a [graph.Node]. Source is the array of a constant, or the network of an external node.
type node struct {
	Kind     string `json:"kind"`
	Points   int    `json:"points"`
	Channels int    `json:"channels"`
	Operands []int  `json:"operands,omitempty"`
	Picked   []int  `json:"picked,omitempty"`
	Source   int    `json:"source"`
	Index    int    `json:"index"`
}

// An array holds little-endian floats of Width bytes, in base64.
type array struct {
	Width int    `json:"width"`
	Data  string `json:"data"`
}

// A network is a [frozen.Pass] for one row. Inputs and Outputs are among its Buffers.
type network struct {
	Buffers []buffer    `json:"buffers"`
	Ops     []operation `json:"ops"`
	Inputs  []int       `json:"inputs"`
	Outputs []int       `json:"outputs"`
}

// A buffer has the values of an array, or starts each run as zeros if Array is -1.
type buffer struct {
	Size  int `json:"size"`
	Array int `json:"array"`
}

// An operation is a [compute.Op] with the operands Dst, A, B and C. An absent one has the buffer -1.
type operation struct {
	Kind    string `json:"kind"`
	Buffers [4]int `json:"buffers"`
	Offsets [4]int `json:"offsets"`
	// Loops sorts the dimensions into those of a batch of matrix products: batch, rows, columns and terms.
	Loops [4][]loop `json:"loops"`
}

type loop struct {
	Size    int    `json:"size"`
	Strides [4]int `json:"strides"`
}

// The names that engine.js knows. A pointwise node has that of its function.
var (
	nodeKinds = map[graph.Kind]string{
		graph.Input: "input", graph.Constant: "constant", graph.Repeat: "repeat", graph.Sum: "sum",
		graph.Largest: "largest", graph.Product: "product", graph.Take: "take", graph.Pick: "pick",
		graph.Join: "join", graph.Positive: "positive", graph.External: "external",
	}
	functions = []*graph.Function{
		graph.Add, graph.Subtract, graph.Multiply, graph.Divide, graph.Max, graph.Min, graph.Where, graph.Unless,
		graph.Abs, graph.Exp, graph.Log, graph.Sqrt, graph.Sinh, graph.Asinh, graph.Sin, graph.Atan,
	}
	operationKinds = map[compute.Kind]string{compute.Product: "product", compute.GELU: "gelu"}
)

// newProgram returns the program that computes some nodes.
func newProgram(results []*graph.Node) (*program, error) {
	p := &program{nodes: map[*graph.Node]int{}, networks: map[*nn.Trained]int{}, arrays: map[array]int{}}
	for _, n := range graph.Order(results) {
		if err := p.addNode(n); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *program) addNode(n *graph.Node) (err error) {
	own := node{Kind: nodeKinds[n.Kind], Points: n.Points, Channels: n.Channels, Picked: n.Picked, Index: n.Index}
	for _, operand := range n.Operands {
		own.Operands = append(own.Operands, p.nodes[operand])
	}
	switch trained, isNetwork := n.Call.(*nn.Trained); {
	case slices.Contains(functions, n.Function):
		own.Kind = n.Function.Name
	case n.Kind == graph.Constant:
		own.Source = p.addArray(n.Values)
	case isNetwork:
		own.Source, err = p.addNetwork(trained)
	case own.Kind == "" || n.Kind == graph.External:
		err = fmt.Errorf("a page cannot compute a node of kind %d", n.Kind)
	}
	p.nodes[n] = len(p.Nodes)
	p.Nodes = append(p.Nodes, own)
	return err
}

// addArray stores values once, in single precision if that loses nothing.
func (p *program) addArray(values []float64) int {
	var data []byte
	if singles := convert[float32](values); slices.Equal(convert[float64](singles), values) {
		data, _ = binary.Append(nil, binary.LittleEndian, singles) // floats have a fixed size
	} else {
		data, _ = binary.Append(nil, binary.LittleEndian, values)
	}
	a := array{Width: len(data) / len(values), Data: base64.StdEncoding.EncodeToString(data)}
	if _, stored := p.arrays[a]; !stored {
		p.arrays[a] = len(p.Arrays)
		p.Arrays = append(p.Arrays, a)
	}
	return p.arrays[a]
}

func convert[To, From float32 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

func (p *program) addNetwork(trained *nn.Trained) (int, error) {
	if at, stored := p.networks[trained]; stored {
		return at, nil
	}
	pass, err := frozen.New(trained, 1, false)
	if err != nil {
		return 0, err
	}
	var own network
	positions := map[*compute.Buffer]int{nil: -1}
	position := func(t compute.Tensor) int {
		if _, listed := positions[t.Buffer]; !listed {
			b := buffer{Size: t.Buffer.Shape.Len(), Array: -1}
			if values, ok := pass.Known[t.Buffer]; ok {
				b.Array = p.addArray(convert[float64](values))
			}
			positions[t.Buffer] = len(own.Buffers)
			own.Buffers = append(own.Buffers, b)
		}
		return positions[t.Buffer]
	}
	for _, t := range pass.Inputs {
		own.Inputs = append(own.Inputs, position(t))
	}
	for _, t := range pass.Outputs {
		own.Outputs = append(own.Outputs, position(t))
	}
	for _, op := range pass.Forward {
		o := operation{Kind: operationKinds[op.Kind], Loops: loopsOf(op)}
		if o.Kind == "" {
			return 0, fmt.Errorf("a page cannot compute a network's operation of kind %d", op.Kind)
		}
		for i, t := range op.Operands[:len(o.Buffers)] {
			o.Buffers[i], o.Offsets[i] = position(t), t.Offset
		}
		own.Ops = append(own.Ops, o)
	}
	p.networks[trained] = len(p.Networks)
	p.Networks = append(p.Networks, own)
	return p.networks[trained], nil
}

func loopsOf(op compute.Op) (loops [4][]loop) {
	const batch, rows, columns, terms = 0, 1, 2, 3
	for _, d := range op.Domain() {
		l, group := loop{Size: d.Size}, batch
		for i := range l.Strides {
			l.Strides[i] = op.Operands[i].Dim(d.Label).Stride
		}
		switch {
		case !op.Operands[compute.Dst].Has(d.Label):
			group = terms
		case !op.Operands[compute.B].Has(d.Label):
			group = rows
		case !op.Operands[compute.A].Has(d.Label):
			group = columns
		}
		loops[group] = append(loops[group], l)
	}
	return loops
}
