package csource

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// The operands of a product.
const dst, left, right = compute.Dst, compute.A, compute.B

// A product is dst (+)= Σ left·right over a nest of loops.
type product struct {
	plan.Nest
	arrays [right + 1]*array
	first  plan.Offsets
	adds   bool
}

// mostRearranged is the size of a constant that may be stored again in another order.
const mostRearranged = 1 << 16

// multiply prints a product in the form that it expects to be fastest. Costs are roughly in cycles.
func (f *function) multiply(p product) {
	steps := float64(p.Len())
	best, form := 2*steps, func() { f.plainLoops(p) }
	if !slices.ContainsFunc(p.Nest, func(l plan.Loop) bool { return l.Stride[dst] == 0 }) {
		form()
		return
	}
	for _, q := range []product{p, p.swapped()} {
		for i, l := range q.Nest {
			cost, other := math.Inf(1), func() { f.tiles(q, i) }
			vectors := steps / float64(l.Size) * float64(plan.CeilDiv(l.Size, lanes))
			switch s := l.Stride; {
			case s[dst] == 0 && s[left] == 1 && s[right] == 1:
				cost, other = 2*vectors+30*steps/float64(l.Size), func() { f.dots(q, i) }
			case s[dst] == 1 && s[left] == 1 && s[right] == 1:
				cost, other = 4*vectors, form
			case s[dst] != 0 && s[left] == 0:
				cost = vectors + q.moves(l)
			}
			if cost < best {
				best, form = cost, other
			}
		}
	}
	form()
}

func (p product) swapped() product {
	p.Nest = slices.Clone(p.Nest)
	for i := range p.Nest {
		s := &p.Nest[i].Stride
		s[left], s[right] = s[right], s[left]
	}
	p.arrays[left], p.arrays[right] = p.arrays[right], p.arrays[left]
	p.first[left], p.first[right] = p.first[right], p.first[left]
	return p
}

// loopsOf returns those that step through an operand.
func (p product) loopsOf(operand int) plan.Nest {
	return slices.DeleteFunc(slices.Clone(p.Nest), func(l plan.Loop) bool { return l.Stride[operand] == 0 })
}

func (p product) rearrangesForFree() bool {
	return p.arrays[right].known != nil && p.loopsOf(right).Len() <= mostRearranged
}

// moves is the cost of reading and writing, if vectors run along the columns.
func (p product) moves(columns plan.Loop) (cost float64) {
	written, read := float64(p.loopsOf(dst).Len()), float64(p.loopsOf(right).Len())
	cost = (written + read) / float64(min(columns.Size, lanes))
	if columns.Stride[dst] != 1 {
		cost += 2 * written
	} else {
		cost += 2 * written * float64(columns.Size%lanes) / float64(columns.Size)
	}
	if columns.Stride[right] != 1 && !p.rearrangesForFree() {
		cost += 2 * read
	}
	return cost
}

// heads returns those of the loops of a nest, and the index of each operand inside them.
func heads(nest plan.Nest, first plan.Offsets) (loops string, indices [right + 1]string) {
	var terms [right + 1][]string
	for i, l := range nest {
		variable := fmt.Sprint("i", i)
		loops += loop(variable, l.Size)
		for operand, stride := range l.Stride[:len(terms)] {
			if stride != 0 {
				terms[operand] = append(terms[operand], times(variable, stride))
			}
		}
	}
	for operand, own := range terms {
		if first[operand] != 0 || own == nil {
			own = append(own, fmt.Sprint(first[operand]))
		}
		indices[operand] = strings.Join(own, " + ")
	}
	return loops, indices
}

func times(variable string, stride int) string {
	if stride == 1 {
		return variable
	}
	return fmt.Sprint(variable, " * ", stride)
}

// assignment returns the operator that writes dst inside some loops. If those sum, it clears dst first.
func (f *function) assignment(p product, loops plan.Nest) string {
	if p.adds {
		return "+="
	}
	if !slices.ContainsFunc(loops, func(l plan.Loop) bool { return l.Stride[dst] == 0 }) {
		return "="
	}
	outer, at := heads(p.loopsOf(dst), p.first)
	f.line("%s%s = 0;", outer, p.arrays[dst].at(at[dst]))
	return "+="
}

func (f *function) plainLoops(p product) {
	operator, nest := f.assignment(p, p.Nest), slices.Clone(p.Nest)
	if innermost := nest.Take(func(s plan.Offsets) bool { return s[dst] == 1 }); innermost.Size > 1 {
		nest = append(nest, innermost)
	}
	loops, at := heads(nest, p.first)
	f.line("%s%s %s %s * %s;", loops, p.arrays[dst].at(at[dst]), operator,
		p.arrays[left].at(at[left]), p.arrays[right].at(at[right]))
}

// dots prints a product whose factors are both contiguous along one of the loops that sum.
func (f *function) dots(p product, along int) {
	outer := slices.Delete(slices.Clone(p.Nest), along, along+1)
	operator := f.assignment(p, outer)
	loops, at := heads(outer, p.first)
	f.line("%s%s %s %s_dot(%s, %s, %d);", loops, p.arrays[dst].at(at[dst]), operator, p.arrays[dst].element,
		p.arrays[left].from(at[left]), p.arrays[right].from(at[right]), p.Nest[along].Size)
}

// tiles prints a product as matrix products, whose columns are a loop that the left factor lacks.
func (f *function) tiles(p product, along int) {
	columns := p.Nest[along]
	if columns.Stride[right] != 1 {
		p = f.rearranged(p, along)
	}
	var rows, terms, outer plan.Nest
	for i, l := range p.Nest {
		switch {
		case i == along:
		case l.Stride[dst] == 0:
			terms = append(terms, l)
		case l.Stride[right] == 0:
			rows = append(rows, l)
		default:
			outer = append(outer, l)
		}
	}
	adds := 0
	if p.adds {
		adds = 1
	}
	shape := f.define(fmt.Sprintf("product_shape NAME = {%d, %d, %d, %d, %d, %s, %s, %s, %s}",
		rows.Len(), columns.Size, terms.Len(), columns.Stride[dst], adds,
		f.offsets(rows, dst), f.offsets(rows, left), f.offsets(terms, left), f.offsets(terms, right)))
	loops, at := heads(outer, p.first)
	f.line("%s%s_product(%s, %s, %s, &%s);", loops, p.arrays[dst].element,
		p.arrays[dst].from(at[dst]), p.arrays[left].from(at[left]), p.arrays[right].from(at[right]), shape)
}

// offsets returns the name of a table of an operand's, at each step of a nest.
func (f *function) offsets(nest plan.Nest, operand int) string {
	var offsets []int
	for at := range nest.From(plan.Offsets{}) {
		offsets = append(offsets, at[operand])
	}
	return f.integers(offsets)
}

// rearranged returns the product with a copy of its right factor that is contiguous along one loop.
func (f *function) rearranged(p product, along int) product {
	old, isFree := p.arrays[right], p.rearrangesForFree()
	p.Nest = slices.Clone(p.Nest)
	var copying plan.Nest
	size := 1
	pack := func(l *plan.Loop) {
		strides := plan.Offsets{dst: size, right: l.Stride[right]}
		copying = slices.Insert(copying, 0, plan.Loop{Size: l.Size, Stride: strides})
		l.Stride[right] = size
		size *= l.Size
	}
	pack(&p.Nest[along])
	for i, l := range slices.Backward(p.Nest) {
		if i != along && l.Stride[right] != 0 {
			pack(&p.Nest[i])
		}
	}
	first := plan.Offsets{right: p.first[right]}
	p.first[right] = 0
	if isFree {
		var values []float32
		for at := range copying.From(first) {
			values = append(values, old.known[at[right]])
		}
		p.arrays[right] = constant(f, single, values)
		return p
	}
	p.arrays[right] = f.temporary(old.element, size)
	loops, at := heads(copying, first)
	f.line("%s%s = %s;", loops, p.arrays[right].at(at[dst]), old.at(at[right]))
	return p
}
