package cpu

import (
	"iter"
	"slices"

	"fnmflow/internal/compute"
)

// offsets holds a number of bytes for each operand.
type offsets = [compute.Operands]int

// A loop steps through the operands size times.
type loop struct {
	size   int
	stride offsets
}

func (l loop) advance(at offsets, steps int) offsets {
	for p := range at {
		at[p] += steps * l.stride[p]
	}
	return at
}

// A nest is a list of loops, outermost first.
type nest []loop

// newNest returns the fewest loops that visit the domain: dimensions that follow each other in every operand are one loop.
func newNest(op compute.Op, domain compute.Shape, bytes int) nest {
	var n nest
	for _, d := range domain {
		if d.Size == 1 {
			continue
		}
		l := loop{size: d.Size}
		for p, t := range op.Operands {
			l.stride[p] = t.Dim(d.Label).Stride * bytes
		}
		n = append(n, l)
	}
	slices.SortStableFunc(n, func(a, b loop) int { return slices.Compare(b.stride[:], a.stride[:]) })
	for i := len(n) - 1; i > 0; i-- {
		if n[i-1].stride == n[i].advance(offsets{}, n[i].size) {
			n[i-1] = loop{n[i-1].size * n[i].size, n[i].stride}
			n = slices.Delete(n, i, i+1)
		}
	}
	return n
}

// take removes and returns the longest loop whose strides match, or returns a loop of one step.
func (n *nest) take(match func(stride offsets) bool) loop {
	best := -1
	for i, l := range *n {
		if match(l.stride) && (best < 0 || l.size >= (*n)[best].size) {
			best = i
		}
	}
	if best < 0 {
		return loop{size: 1}
	}
	l := (*n)[best]
	*n = slices.Delete(*n, best, best+1)
	return l
}

// from yields the offsets of every step of the nest.
func (n nest) from(at offsets) iter.Seq[offsets] {
	return func(yield func(offsets) bool) { n.visit(at, yield) }
}

func (n nest) visit(at offsets, yield func(offsets) bool) bool {
	if len(n) == 0 {
		return yield(at)
	}
	for i := range n[0].size {
		if !n[1:].visit(n[0].advance(at, i), yield) {
			return false
		}
	}
	return true
}

// evenParts yields the start and length of the fewest nearly equal parts of n that are at most limit long, longer ones first.
func evenParts(n, limit int) iter.Seq2[int, int] {
	return func(yield func(start, length int) bool) {
		start := 0
		for left := ceilDiv(n, limit); left > 0; left-- {
			length := ceilDiv(n-start, left)
			if !yield(start, length) {
				return
			}
			start += length
		}
	}
}
