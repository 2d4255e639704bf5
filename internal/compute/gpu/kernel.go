package gpu

import (
	"iter"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// shortSum is the most terms that a thread adds up on its way, with no plan of their own.
const shortSum = 8

// A kernel is one launch: some operations that are carried out together, element by element of a box.
type kernel struct {
	sizes      []int // of the box's axes
	statements []statement
	schedule
}

// A statement is an operation on the axes of a kernel.
type statement struct {
	compute.Op
	// loops has one loop for each axis. The statement leaves out the part of an axis that lies beyond its loop.
	loops plan.Nest
	// sums holds the loops that a product sums over, or the one that a lookup indexes.
	sums plan.Nest
}

func newKernel(op compute.Op) *kernel {
	if op.Domain().Len() == 0 { // an empty sum
		op.Operands[compute.A], op.Operands[compute.B] = compute.Scalar(0), compute.One
	}
	k, s := &kernel{}, statement{Op: op}
	for _, l := range plan.NewNest(op, op.Domain(), 1) {
		if l.Stride[compute.Dst] == 0 {
			s.sums = append(s.sums, l)
		} else {
			s.loops = append(s.loops, l)
			k.sizes = append(k.sizes, l.Size)
		}
	}
	// B is the factor that has the result's innermost axis, so that all the products into one result face the same way.
	if op.Kind == compute.Product && len(s.loops) > 0 && s.loops[len(s.loops)-1].Stride[compute.B] == 0 {
		s = s.swapped()
	}
	k.statements = []statement{s}
	return k
}

// swapped returns the product with its factors exchanged.
func (s statement) swapped() statement {
	const a, b = compute.A, compute.B
	s.Operands[a], s.Operands[b] = s.Operands[b], s.Operands[a]
	s.loops, s.sums = slices.Clone(s.loops), slices.Clone(s.sums)
	for _, nest := range []plan.Nest{s.loops, s.sums} {
		for i := range nest {
			stride := &nest[i].Stride
			stride[a], stride[b] = stride[b], stride[a]
		}
	}
	return s
}

// isContraction reports whether the statement's sum is long enough for threads to share the work.
func (s statement) isContraction() bool { return s.Kind == compute.Product && s.sums.Len() > shortSum }

// contractions returns the kernel's long sums. They all add to one result, and are computed before anything else.
func (k *kernel) contractions() []statement {
	return slices.DeleteFunc(slices.Clone(k.statements), func(s statement) bool { return !s.isContraction() })
}

// takesMatrixWhole reports whether the kernel is the one that does not work element by element.
func (k *kernel) takesMatrixWhole() bool { return k.statements[0].Kind == compute.InverseCholesky }

// elements returns the size of the box.
func (k *kernel) elements() int { return product(k.sizes) }

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

// An access is the use of an operand by a statement.
type access struct {
	*statement
	position int
}

// accesses yields the operands of each statement, its result last.
func (k *kernel) accesses() iter.Seq[access] {
	return func(yield func(access) bool) {
		for i := range k.statements {
			for _, position := range []int{compute.A, compute.B, compute.C, compute.D, compute.Dst} {
				if s := &k.statements[i]; s.Operands[position].Exists() && !yield(access{s, position}) {
					return
				}
			}
		}
	}
}

func (a access) tensor() compute.Tensor  { return a.Operands[a.position] }
func (a access) buffer() *compute.Buffer { return a.tensor().Buffer }
func (a access) stride(axis int) int     { return a.loops[axis].Stride[a.position] }
func (a access) writes() bool            { return a.Writes(a.position) }
func (a access) reads() bool             { return !a.writes() || a.Kind == compute.Adam }

// isElementwise reports whether each element of the box uses just one element of the operand, at a fixed place.
func (a access) isElementwise() bool {
	switch a.Kind {
	case compute.Product:
		return len(a.sums) == 0 || a.position == compute.Dst || a.position == compute.C
	case compute.Lookup:
		return a.position != compute.A
	case compute.Adam:
		return a.position != compute.B
	}
	return a.Kind != compute.InverseCholesky
}

// covers reports whether, at each element of the box where b is used, a is used too and is the same number in memory.
func (a access) covers(b access) bool {
	if a.buffer() != b.buffer() || a.tensor().Offset != b.tensor().Offset || !a.isElementwise() || !b.isElementwise() {
		return false
	}
	for axis, l := range b.loops {
		if l.Size > a.loops[axis].Size || l.Size > 1 && a.stride(axis) != b.stride(axis) {
			return false
		}
	}
	return true
}
