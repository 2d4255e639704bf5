package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
	"fnmflow/internal/lists"
)

// vector is the number of adjacent floats that a thread moves at once, where they are aligned.
const vector = 4

// A group is a variable of a kernel's source that counts through some axes, the last fastest.
type group struct {
	name string
	axes []int
}

// sumIndex names the variable that counts through the terms of a sum.
const sumIndex = "k"

func (k *kernel) length(g group) int { return product(lists.Pick(nil, k.sizes, g.axes)) }

// A span is an axis as one operand has it. The operand has only the first limit of its size indices.
type span struct{ size, limit, stride int }

// A walk is the way through an operand as a variable counts.
type walk struct {
	name  string
	spans []span
}

// An address is the place of an operand's element, as a function of some variables.
type address struct {
	offset int
	walks  []walk
}

// address returns that of an access along the groups.
func (k *kernel) address(a access, groups ...group) address {
	at := address{offset: a.tensor().Offset}
	for _, g := range groups {
		w := walk{name: g.name}
		for _, axis := range g.axes {
			w.spans = append(w.spans, span{k.sizes[axis], a.loops[axis].Size, a.stride(axis)})
		}
		at.walks = append(at.walks, w)
	}
	return at
}

// factorAddress returns the address of a factor of a sum, whose last walk is along the terms.
func (k *kernel) factorAddress(a access, groups ...group) address {
	at, terms := k.address(a, groups...), walk{name: sumIndex}
	for _, i := range inMemoryOrder(a.sums, a.Op, compute.A, compute.B) {
		terms.spans = append(terms.spans, span{a.sums[i].Size, a.sums[i].Size, a.sums[i].Stride[a.position]})
	}
	at.walks = append(at.walks, terms)
	return at
}

// inMemoryOrder returns the indices of the loops as one of two operands has them in memory, outermost first. That is
// the larger, unless only the other has adjacent elements along these loops.
func inMemoryOrder(loops plan.Nest, op compute.Op, first, second int) []int {
	adjacent := func(position int) bool {
		return slices.ContainsFunc(loops, func(l plan.Loop) bool { return l.Stride[position] == 1 })
	}
	if op.Operands[first].Len() < op.Operands[second].Len() {
		first, second = second, first
	}
	if adjacent(second) && !adjacent(first) {
		first = second
	}
	distance := func(l plan.Loop) uint { return uint(l.Stride[first] - 1) } // a stride of 0 goes outermost
	return lists.Order(loops, func(a, b plan.Loop) int { return cmp.Compare(distance(b), distance(a)) })
}

// String returns the address in C.
func (at address) String() string {
	var terms []string
	if at.offset != 0 {
		terms = append(terms, fmt.Sprint(at.offset))
	}
	for _, w := range at.walks {
		w = w.merged()
		for i, s := range w.spans {
			if s.stride == 1 {
				terms = append(terms, w.index(i))
			} else if s.stride != 0 {
				terms = append(terms, fmt.Sprintf("%s * %d", w.index(i), s.stride))
			}
		}
	}
	return cmp.Or(strings.Join(terms, " + "), "0")
}

// merged returns the walk with the spans that follow each other in memory as one.
func (w walk) merged() walk {
	m := walk{name: w.name}
	for _, s := range w.spans {
		if last := len(m.spans) - 1; last >= 0 && m.spans[last].stride == s.stride*s.size && s.limit == s.size {
			m.spans[last] = span{m.spans[last].size * s.size, m.spans[last].limit * s.size, s.stride}
		} else {
			m.spans = append(m.spans, s)
		}
	}
	return m
}

// index returns the index along span i, in C.
func (w walk) index(i int) string {
	text, inner := w.name, 1
	for _, s := range w.spans[i+1:] {
		inner *= s.size
	}
	if inner > 1 {
		text = fmt.Sprintf("%s / %d", text, inner)
	}
	if i > 0 {
		text = fmt.Sprintf("%s %% %d", text, w.spans[i].size)
	}
	return text
}

// conditions returns those under which the operand has an element at the address, in C.
func (at address) conditions() (all []string) {
	for _, w := range at.walks {
		for i, s := range w.spans {
			if s.limit < s.size {
				all = append(all, fmt.Sprintf("%s < %d", w.index(i), s.limit))
			}
		}
	}
	return all
}

func conjunction(conditions ...string) string {
	return cmp.Or(strings.Join(conditions, " && "), "true")
}

// innermost returns the span that the named variable steps through fastest.
func (at address) innermost(name string) span {
	for _, w := range at.walks {
		if spans := w.merged().spans; w.name == name && len(spans) > 0 {
			return spans[len(spans)-1]
		}
	}
	return span{size: 1, limit: 1}
}

// hasVectors reports whether the elements lie in aligned vectors along the named variable.
func (at address) hasVectors(name string) bool {
	s, unaligned := at.innermost(name), 0
	for _, w := range at.walks {
		for _, other := range w.merged().spans {
			if other.stride%vector != 0 {
				unaligned++
			}
		}
	}
	return s.stride == 1 && s.size%vector == 0 && s.limit%vector == 0 && at.offset%vector == 0 && unaligned == 1
}
