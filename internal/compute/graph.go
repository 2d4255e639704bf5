package compute

import "slices"

// A Graph is a list of operations. Its methods record them and panic on shapes that do not fit. It starts empty.
type Graph struct {
	Sweeps []Sweep

	open    *Sweep
	written map[*Buffer]bool
}

// A Sweep is a run of operations that a device may carry out together, a block of indices at a time.
// A sweep without labels holds one operation.
type Sweep struct {
	Labels string
	Ops    []Op
}

// Sweep records body as one sweep over one or two labels, which every operation in it must have. The operations may
// sum over those labels, but not read such a sum, and may stop short of the others along the second label.
// What they pass only to each other then never leaves a processor's cache. A sweep inside a sweep joins it.
func (g *Graph) Sweep(labels string, body func()) {
	if g.open != nil {
		body()
		return
	}
	g.open = &Sweep{Labels: labels}
	body()
	if len(g.open.Ops) > 0 {
		g.Sweeps = append(g.Sweeps, *g.open)
	}
	g.open = nil
}

func (g *Graph) record(kind Kind, operands ...Tensor) {
	op := Op{Kind: kind}
	copy(op.Operands[:], operands)
	op.Domain()
	if g.written == nil {
		g.written = map[*Buffer]bool{}
	}
	for position, t := range operands {
		if op.Writes(position) {
			g.written[t.Buffer] = true
		}
	}
	if g.open != nil && g.open.Labels != "" {
		g.open.Ops = append(g.open.Ops, op)
	} else {
		g.Sweeps = append(g.Sweeps, Sweep{Ops: []Op{op}})
	}
}

// Product returns Σ a·b with the given labels in that order, summed over all other labels.
// Products are fastest when the last label is long, and innermost in the operand that has it.
func (g *Graph) Product(labels string, a, b Tensor) Tensor {
	return g.Affine(labels, a, b, Tensor{})
}

// Affine returns bias + Σ a·b, with labels as in [Graph.Product].
func (g *Graph) Affine(labels string, a, b, bias Tensor) Tensor {
	dst := NewTemporary(slices.Concat(a.Shape, b.Shape, bias.Shape).Pick(labels))
	g.record(Product, dst, a, b, bias)
	return dst
}

// Set records dst = Σ a·b.
func (g *Graph) Set(dst, a, b Tensor) { g.record(Product, dst, a, b) }

// Add records dst += Σ a·b. A temporary must have all its terms before it is read.
func (g *Graph) Add(dst, a, b Tensor) {
	if dst.Buffer.Lifetime == Temporary && !g.written[dst.Buffer] {
		if dst.isWhole() {
			g.Set(dst, a, b)
			return
		}
		open := g.open
		g.open = nil
		g.Set(Tensor{Buffer: dst.Buffer, Shape: dst.Buffer.Shape}, Scalar(0), One)
		g.open = open
	}
	g.record(Product, dst, a, b, dst)
}

// GELU returns x·Φ(x). Nothing else may read x, a whole temporary, since its gradient takes its place.
func (g *Graph) GELU(x Tensor) Tensor {
	dst := NewTemporary(x.Shape)
	g.record(GELU, dst, x)
	return dst
}

// Power returns x^p. It is meant for small tensors, such as one norm for each sample.
func (g *Graph) Power(x Tensor, p float64) Tensor {
	dst := NewTemporary(x.Shape)
	g.record(Power, dst, x, Scalar(p))
	return dst
}

// MaxIndex is the largest index that single precision holds with all those below it.
const MaxIndex = 1 << 24

// Lookup records dst = table at the indices, along the one label of table that dst lacks. It has no gradient.
func (g *Graph) Lookup(dst, table, indices Tensor) {
	g.record(Lookup, dst, table, indices)
}

// Adam records one update of weights and of the moments first and second. The variable rule holds [AdamRule.Scalars].
func (g *Graph) Adam(weights, gradient, first, second, rule Tensor) {
	g.record(Adam, weights, gradient, Tensor{Buffer: rule.Buffer, Offset: rule.Offset}, first, second)
}

// Ops returns the operations in order, without their sweeps.
func (g *Graph) Ops() (ops []Op) {
	for _, sweep := range g.Sweeps {
		ops = append(ops, sweep.Ops...)
	}
	return ops
}

// FLOPs returns the number of additions and multiplications in the graph's products.
func (g *Graph) FLOPs() int {
	flops := 0
	for _, op := range g.Ops() {
		if op.Kind == Product {
			flops += 2 * op.Domain().Len()
		}
	}
	return flops
}
