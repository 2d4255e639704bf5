package compute

import (
	"fmt"
	"slices"
)

// Backward records the gradient of the sum of objective's elements with respect to each of the variables.
// It calls done as soon as the gradient of variables[i] is complete and no later operation reads that variable.
// What done records then joins the current sweep where it can, so a large gradient is used while it is in cache.
// Variables that the objective does not depend on are passed over.
func (g *Graph) Backward(objective Tensor, variables []Tensor, done func(i int, gradient Tensor)) {
	g.PullBack([]Tensor{objective}, []Tensor{One}, variables, done)
}

// PullBack is [Graph.Backward] for the objective Σ results[i]·cotangents[i], which it does not compute.
func (g *Graph) PullBack(results, cotangents, variables []Tensor, done func(i int, gradient Tensor)) {
	r := reversal{g: g, gradients: map[*Buffer]*Buffer{}, depends: map[*Buffer]bool{}, reads: map[*Buffer]int{}}
	for _, v := range variables {
		r.depends[v.Buffer] = true
	}
	forward := slices.Clone(g.Sweeps)
	for _, sweep := range forward {
		r.trace(sweep)
	}
	for i, result := range results {
		g.Add(r.gradient(result), One, cotangents[i])
	}

	finished := make([]bool, len(variables))
	finish := func(labels string) {
		for i, v := range variables {
			inBlocks := !slices.ContainsFunc([]byte(labels), func(label byte) bool { return !v.Has(label) })
			if !finished[i] && r.reads[v.Buffer] == 0 && r.gradients[v.Buffer] != nil && inBlocks {
				finished[i] = true
				done(i, r.gradient(v))
			}
		}
	}
	for _, sweep := range slices.Backward(forward) {
		g.Sweep(sweep.Labels, func() {
			r.reverse(sweep)
			if sweep.Labels != "" {
				finish(sweep.Labels)
			}
		})
		finish("")
	}
}

// A reversal is the state of one call of Backward.
type reversal struct {
	g         *Graph
	gradients map[*Buffer]*Buffer
	depends   map[*Buffer]bool // on one of the variables
	reads     map[*Buffer]int  // by operations that are not yet reversed
}

// sources returns the operands that op computes its result from, without the sum that it adds to.
func sources(op Op) []Tensor {
	return slices.DeleteFunc(op.Operands[A:], func(t Tensor) bool {
		return !t.Exists() || t.Buffer == op.Operands[Dst].Buffer
	})
}

func (r *reversal) trace(sweep Sweep) {
	for _, op := range sweep.Ops {
		for _, t := range sources(op) {
			r.reads[t.Buffer]++
			if r.depends[t.Buffer] {
				r.depends[op.Operands[Dst].Buffer] = true
			}
		}
	}
}

// gradient returns the view of the gradient that corresponds to t.
func (r *reversal) gradient(t Tensor) Tensor {
	if r.gradients[t.Buffer] == nil {
		r.gradients[t.Buffer] = &Buffer{Shape: t.Buffer.Shape}
	}
	t.Buffer = r.gradients[t.Buffer]
	return t
}

// reverse records the adjoint of a sweep. The result of a GELU is not kept for it: GELUBackward computes it again, so
// the products that need it for the gradient of a weight wait until then.
func (r *reversal) reverse(sweep Sweep) {
	producer := map[*Buffer]Op{}
	for _, op := range slices.Backward(sweep.Ops) {
		producer[op.Operands[Dst].Buffer] = op
	}
	waiting := map[*Buffer][]func(again *Buffer){}
	factor := func(of, other, upstream Tensor) {
		if !r.depends[of.Buffer] {
			return
		}
		add := func(values *Buffer) {
			r.g.Add(r.gradient(of), upstream, Tensor{Buffer: values, Offset: other.Offset, Shape: other.Shape})
		}
		_, inside := producer[of.Buffer]
		needsGELU := producer[other.Buffer].Kind == GELU && r.depends[other.Buffer]
		if !inside && needsGELU {
			waiting[other.Buffer] = append(waiting[other.Buffer], add)
		} else {
			add(other.Buffer)
		}
	}
	for _, op := range slices.Backward(sweep.Ops) {
		dst, a, b, c := op.Operands[Dst], op.Operands[A], op.Operands[B], op.Operands[C]
		for _, t := range sources(op) {
			r.reads[t.Buffer]--
		}
		if r.gradients[dst.Buffer] == nil {
			continue
		}
		upstream := r.gradient(dst)
		switch op.Kind {
		case Product:
			factor(a, b, upstream)
			factor(b, a, upstream)
			if c.Exists() && c.Buffer != dst.Buffer {
				factor(c, One, upstream)
			}
		case GELU:
			again := r.reverseGELU(a, upstream, producer[a.Buffer])
			for _, add := range waiting[dst.Buffer] {
				add(again.Buffer)
			}
		case Power:
			p := b.Buffer.Values[0]
			factor(a, r.g.Product(a.Labels(), r.g.Power(a, p-1), b), upstream)
		case InverseCholesky:
			if r.depends[a.Buffer] {
				r.g.Add(r.gradient(a), One, r.g.reverseInverseCholesky(dst, upstream))
			}
		default:
			panic(fmt.Sprintf("compute: operation %d has no gradient", op.Kind))
		}
	}
}

// reverseGELU records the gradient of x and returns GELU(x). If x has terms from before this sweep, its gradient
// has to outlast the sweep too, and overwrites it. producer is the first operation of the sweep that wrote x.
func (r *reversal) reverseGELU(x, upstream Tensor, producer Op) Tensor {
	if !x.isWhole() || x.Buffer.Lifetime != Temporary || r.reads[x.Buffer] > 0 || r.gradients[x.Buffer] != nil {
		panic(fmt.Sprintf("compute: the argument %v of a GELU is read elsewhere", x))
	}
	if !producer.Operands[Dst].Exists() || producer.Operands[C].Buffer == x.Buffer {
		r.gradients[x.Buffer] = x.Buffer
	}
	again := NewTemporary(x.Shape)
	r.g.record(GELUBackward, r.gradient(x), x, upstream, Tensor{}, again)
	return again
}
