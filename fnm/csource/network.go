package csource

import (
	"fmt"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/frozen"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// A network is one call of a trained network, in single precision.
type network struct {
	*function
	frozen.Pass
	arrays map[*compute.Buffer]*array
	// results has a node for each output that is used. The gradient goes back once the first of them has its own.
	results []*graph.Node
}

// call prints the network of an External node, unless that is done, and then widens the node's result.
func (p *printer) call(n *graph.Node) error {
	trained, ok := n.Call.(*nn.Trained)
	if !ok {
		return fmt.Errorf("a call of %T has no translation", n.Call)
	}
	net := p.networks[n.Call]
	if net == nil {
		pass, err := frozen.New(trained, 1, p.hasGradient)
		if err != nil {
			return err
		}
		net = &network{function: p.function, Pass: pass, arrays: map[*compute.Buffer]*array{}}
		p.networks[n.Call] = net
		for i, x := range n.Operands {
			loops, sample, numbers := transposing(x)
			p.line("%s%s = (float)%s;", loops, net.array(pass.Inputs[i]).at(numbers), p.values[x].at(sample))
		}
		if err := net.run(pass.Forward); err != nil {
			return err
		}
	}
	net.results = append(net.results, n)
	loops, sample, numbers := transposing(n)
	p.line("%s%s = %s;", loops, p.values[n].at(sample), net.array(net.Outputs[n.Index]).at(numbers))
	return nil
}

// transposing returns the loops over a node, and the index inside them of a sample and of numbers [channels][points].
func transposing(n *graph.Node) (loops, sample, numbers string) {
	if min(n.Points, n.Channels) == 1 {
		return loop("i", n.Size()), "i", "i"
	}
	return loop("c", n.Channels) + loop("p", n.Points), times("p", n.Channels) + " + c", times("c", n.Points) + " + p"
}

// callBackward prints the gradient of a network, for a multiple of its results' that single precision holds.
func (p *printer) callBackward(n *graph.Node) error {
	net := p.networks[n.Call]
	if n != net.results[0] {
		return nil
	}
	size := p.temporary(double, 1)
	p.line("%s = 1e-300;", size.at("0"))
	for _, y := range net.results {
		dy := p.gradient(y)
		p.line("%s = size_of(%[1]s, %s, %d);", size.at("0"), dy.from("0"), y.Size())
	}
	for _, d := range net.DOutputs {
		p.line("memset(%s, 0, %d * sizeof(float));", net.array(d).from("0"), d.Len())
	}
	for _, y := range net.results {
		loops, sample, numbers := transposing(y)
		p.line("%s%s += (float)(%s / %s);", loops, net.array(net.DOutputs[y.Index]).at(numbers),
			p.gradient(y).at(sample), size.at("0"))
	}
	if err := net.run(net.Backward); err != nil {
		return err
	}
	for i, x := range n.Operands {
		if net.DInputs[i].Exists() {
			dx := p.gradient(x)
			loops, sample, numbers := transposing(x)
			p.line("%s%s += %s * %s;", loops, dx.at(sample), net.array(net.DInputs[i]).at(numbers), size.at("0"))
		}
	}
	return nil
}

func (n *network) array(t compute.Tensor) *array {
	if n.arrays[t.Buffer] == nil {
		if values, ok := n.Known[t.Buffer]; ok {
			n.arrays[t.Buffer] = constant(n.function, single, values)
		} else {
			n.arrays[t.Buffer] = n.temporary(single, t.Buffer.Shape.Len())
		}
	}
	return n.arrays[t.Buffer]
}

func (n *network) run(ops []compute.Op) error {
	for _, op := range ops {
		z, x, y, c := op.Operands[dst], op.Operands[left], op.Operands[right], op.Operands[compute.C]
		isWhole := z.Len() == z.Buffer.Shape.Len() && len(plan.NewNest(op, op.Domain(), 1)) <= 1
		switch {
		case op.Kind == compute.Product:
			if c.Exists() && !c.Same(z) {
				p := n.productOf(z, c, compute.Tensor{})
				loops, at := heads(p.Nest, p.first)
				n.line("%s%s = %s;", loops, p.arrays[dst].at(at[dst]), p.arrays[left].at(at[left]))
			}
			p := n.productOf(z, x, y)
			p.adds = c.Exists()
			n.multiply(p)
		case op.Kind == compute.GELU && isWhole:
			n.line("gelu(%s, %s, %d);", n.pointer(z), n.pointer(x), z.Len())
		case op.Kind == compute.GELUBackward && isWhole: // its second result serves only the gradient of a weight
			n.line("gelu_backward(%s, %s, %s, %d);", n.pointer(z), n.pointer(x), n.pointer(y), z.Len())
		default:
			return fmt.Errorf("operation %d on %v has no translation", op.Kind, z)
		}
	}
	return nil
}

func (n *network) pointer(t compute.Tensor) string { return n.array(t).from(fmt.Sprint(t.Offset)) }

func (n *network) productOf(z, x, y compute.Tensor) product {
	op := compute.Op{Operands: [compute.Operands]compute.Tensor{z, x, y}}
	p := product{Nest: plan.NewNest(op, op.Domain(), 1)}
	for i, t := range op.Operands {
		if t.Exists() {
			p.arrays[i], p.first[i] = n.array(t), t.Offset
		}
	}
	return p
}
