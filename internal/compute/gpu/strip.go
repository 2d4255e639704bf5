package gpu

import (
	"fmt"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

const stripThreads = 256

// A strip is a kernel in which a thread has one run of elements, or shares its sums with other lanes: c/strip.c.tmpl.
// Its exported fields fill that template.
type strip struct {
	*kernel
	all                             group
	Elements, Width, Threads, Lanes int
	// LanesAdjacent makes neighbouring threads take neighbouring terms, and not neighbouring runs.
	LanesAdjacent bool
	// Parts is the number of parts of a sum, which the box's first axis counts.
	Parts int
	Sums  []stripSum
	Body  body
}

type stripSum struct {
	Terms, PartTerms   int
	Condition, AddTerm string
}

func newStrip(k *kernel, lanes, parts int) *strip {
	s := &strip{kernel: k, all: group{name: "i"}, Elements: k.elements(), Lanes: lanes, Parts: parts}
	for axis := range k.sizes {
		s.all.axes = append(s.all.axes, axis)
	}
	s.Width = k.runWidth(s.all)
	s.Threads = max(lanes, min(stripThreads, plan.RoundUp(s.Elements/s.Width*lanes, warp)))
	if sums := k.contractions(); len(sums) > 0 {
		largest := access{&sums[0], compute.A}
		if other := (access{&sums[0], compute.B}); other.tensor().Len() > largest.tensor().Len() {
			largest = other
		}
		isAdjacent := func(l plan.Loop) bool { return l.Stride[largest.position] == 1 }
		s.LanesAdjacent = slices.ContainsFunc(largest.sums, isAdjacent)
		if lanes > 1 {
			s.Threads = stripThreads
		}
	}
	return s
}

func (s *strip) shape() (blocks, threads int) {
	return plan.CeilDiv(s.Elements/s.Width, s.Threads/s.Lanes), s.Threads
}

func (s *strip) fill(p *printer) (template string) {
	p.countWith(s.all)
	for _, sum := range s.contractions() {
		conditions := s.address(access{&sum, compute.Dst}, s.all).conditions()
		conditions = append(conditions, fmt.Sprint("i < ", s.Elements))
		s.Sums = append(s.Sums, stripSum{
			Terms:     sum.sums.Len(),
			PartTerms: plan.CeilDiv(sum.sums.Len(), s.Parts),
			Condition: conjunction(conditions...),
			AddTerm:   p.addTerm("sum", &sum),
		})
	}
	s.Body = p.body()
	return "strip.c.tmpl"
}

// A cholesky is the kernel c/cholesky.c.tmpl, which is one block.
type cholesky struct {
	*kernel
	Size           int
	Matrix, Result string
}

func (*cholesky) shape() (blocks, threads int) { return 1, stripThreads }

func (c *cholesky) fill(p *printer) (template string) {
	dst, matrix := c.statements[0].Operands[compute.Dst], c.statements[0].Operands[compute.A]
	c.Size = matrix.Shape[0].Size
	c.Matrix = fmt.Sprint(p.pointer(matrix.Buffer, false), " + ", matrix.Offset)
	c.Result = fmt.Sprint(p.pointer(dst.Buffer, true), " + ", dst.Offset)
	return "cholesky.c.tmpl"
}
