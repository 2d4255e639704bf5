package gpu

import (
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// maxBuffers keeps a kernel's arguments within the 1024 bytes that every OpenCL device takes.
const maxBuffers = 48

// fuse returns kernels that carry out the operations. Two become one if the second uses the first's results element by
// element, which then pass through registers.
func (t target) fuse(ops []compute.Op) (kernels []*kernel) {
	for _, op := range ops {
		if op.Operands[compute.Dst].Len() == 0 {
			continue
		}
		kernels = append(kernels, newKernel(op))
		for at := len(kernels) - 1; at >= 0; {
			kernels, at = t.joinEarlier(kernels, at)
		}
	}
	return kernels
}

// joinEarlier joins kernels[at] to one that it depends on. It returns the new list and the place of the joined kernel
// in it, which is -1 if there was none to join.
func (t target) joinEarlier(kernels []*kernel, at int) ([]*kernel, int) {
	second, nearest := kernels[at], true
	for i, first := range slices.Backward(kernels[:at]) {
		if !first.conflicts(second) {
			continue
		}
		// The second can move up to the nearest. Any other must be free to move down to the second.
		if nearest || !slices.ContainsFunc(kernels[i+1:at], first.conflicts) {
			if joined := t.join(first, second); joined != nil && nearest {
				kernels[i] = joined
				return slices.Delete(kernels, at, at+1), i
			} else if joined != nil {
				kernels[at] = joined
				return slices.Delete(kernels, i, i+1), at - 1
			}
		}
		nearest = false
	}
	return kernels, -1
}

// conflicts reports whether the order of two kernels matters.
func (k *kernel) conflicts(other *kernel) bool {
	for a := range k.accesses() {
		for b := range other.accesses() {
			if a.conflicts(b) {
				return true
			}
		}
	}
	return false
}

func (a access) conflicts(b access) bool {
	return a.buffer() == b.buffer() && (a.writes() || b.writes())
}

// join returns the kernel that does the work of first and then second, or nil if there is none or it would be slower.
func (t target) join(first, second *kernel) *kernel {
	if first.buffers()+second.buffers() > maxBuffers {
		return nil
	}
	first, second = first.clone(), second.clone()
	if !align(first, second) {
		return nil
	}
	for a := range first.accesses() {
		for b := range second.accesses() {
			// An index is needed before anything is computed.
			isIndex := b.Kind == compute.Lookup && b.position == compute.B
			if a.conflicts(b) && (isIndex || !first.holdsInOneRegister(a, b)) {
				return nil
			}
		}
	}
	joined := &kernel{sizes: first.sizes, statements: slices.Concat(first.statements, second.statements)}
	if len(second.contractions()) == 0 {
		return joined
	}
	last, next := &first.statements[len(first.statements)-1], &second.statements[0]
	if len(first.contractions()) == 0 {
		if second.contractions()[0].loops.Len() < first.elements() {
			return nil
		}
		return joined
	}
	// Two contractions share their accumulators, so the second must add to the first's result before anything reads it.
	sum := access{last, compute.Dst}
	addsToSum := sum.covers(access{next, compute.Dst}) && sum.covers(access{next, compute.C})
	if !last.isContraction() || !next.isContraction() || len(second.contractions()) > 1 || !addsToSum {
		return nil
	}
	if t.bestSchedule(joined).cost > t.bestSchedule(first).cost+t.bestSchedule(newKernel(next.Op)).cost {
		return nil
	}
	return joined
}

func (k *kernel) buffers() int {
	used := map[*compute.Buffer]bool{}
	for a := range k.accesses() {
		used[a.buffer()] = true
	}
	return len(used)
}

// holdsInOneRegister reports whether a and b share the register that the kernel's first access of their buffer makes,
// and no other element of the box holds the same number.
func (k *kernel) holdsInOneRegister(a, b access) bool {
	for first := range k.accesses() {
		if first.buffer() == a.buffer() {
			repeats := func(l plan.Loop) bool { return l.Size > 1 && l.Stride[first.position] == 0 }
			return first.covers(a) && first.covers(b) && !slices.ContainsFunc(first.loops, repeats)
		}
	}
	return false
}

func (k *kernel) clone() *kernel {
	c := &kernel{sizes: slices.Clone(k.sizes), statements: slices.Clone(k.statements), schedule: k.schedule}
	for i := range c.statements {
		c.statements[i].loops = slices.Clone(c.statements[i].loops)
	}
	return c
}

// align gives second the axes of first, through a tensor that first writes and second uses, if it can.
func align(first, second *kernel) bool {
	for a := range first.accesses() {
		for b := range second.accesses() {
			linked := a.writes() && a.buffer() == b.buffer() && a.isElementwise() && b.isElementwise()
			if linked && a.loops.Len() == first.elements() && b.loops.Len() == second.elements() {
				return first.cutLike(a, b) && second.cutLike(b, a) && second.adopt(first.sizes, b, a)
			}
		}
	}
	return false
}

// cutLike cuts the kernel's axes in two wherever, in memory, an axis of other starts within an axis of own.
func (k *kernel) cutLike(own, other access) bool {
	for o := range other.loops {
		for axis := range slices.Backward(k.sizes) { // so that a cut moves none that is still to come
			step, start := own.stride(axis), other.stride(o)
			if step < start && start < step*k.sizes[axis] && (start%step != 0 || !k.cut(axis, start/step)) {
				return false
			}
		}
	}
	return true
}

// cut replaces an axis by two, of which the inner has that size. The kernel is of no use if it returns false.
func (k *kernel) cut(axis, size int) bool {
	if k.sizes[axis]%size != 0 {
		return false
	}
	k.sizes = slices.Replace(k.sizes, axis, axis+1, k.sizes[axis]/size, size)
	for i := range k.statements {
		s := &k.statements[i]
		outer, inner := plan.Loop{Size: 1}, s.loops[axis]
		if inner.Size > size {
			if inner.Size%size != 0 {
				return false
			}
			outer = plan.Loop{Size: inner.Size / size, Stride: inner.Advance(plan.Offsets{}, size)}
			inner.Size = size
		}
		s.loops = slices.Replace(s.loops, axis, axis+1, outer, inner)
	}
	return true
}

// adopt moves the kernel into a box of the given sizes, each axis to the one along which other has the stride of own.
func (k *kernel) adopt(sizes []int, own, other access) bool {
	places := make([]int, len(k.sizes))
	for axis, size := range k.sizes {
		hasStride := func(l plan.Loop) bool { return l.Stride[other.position] == own.stride(axis) }
		place := slices.IndexFunc(other.loops, hasStride)
		if place < 0 || size > sizes[place] {
			return false
		}
		places[axis] = place
	}
	for i, s := range k.statements {
		loops := slices.Repeat(plan.Nest{{Size: 1}}, len(sizes))
		for axis, l := range s.loops {
			loops[places[axis]] = l
		}
		k.statements[i].loops = loops
	}
	k.sizes = sizes
	return true
}
