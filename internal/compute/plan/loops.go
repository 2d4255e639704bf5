// Package plan holds the planning that devices share: the loops of an operation, and the places of temporaries.
package plan

import (
	"iter"
	"slices"

	"fnmflow/internal/compute"
)

// Offsets holds a distance in memory for each operand.
type Offsets = [compute.Operands]int

// A Loop steps through the operands Size times.
type Loop struct {
	Size   int
	Stride Offsets
}

// Advance returns the offsets that lie some steps after at.
func (l Loop) Advance(at Offsets, steps int) Offsets {
	for p := range at {
		at[p] += steps * l.Stride[p]
	}
	return at
}

// A Nest is a list of loops, outermost first.
type Nest []Loop

// NewNest returns the fewest loops that visit the domain: dimensions that follow each other in every operand are one
// loop. Their strides count unit for each element.
func NewNest(op compute.Op, domain compute.Shape, unit int) Nest {
	var n Nest
	for _, d := range domain {
		if d.Size == 1 {
			continue
		}
		l := Loop{Size: d.Size}
		for p, t := range op.Operands {
			l.Stride[p] = t.Dim(d.Label).Stride * unit
		}
		n = append(n, l)
	}
	slices.SortStableFunc(n, func(a, b Loop) int { return slices.Compare(b.Stride[:], a.Stride[:]) })
	for i := len(n) - 1; i > 0; i-- {
		if n[i-1].Stride == n[i].Advance(Offsets{}, n[i].Size) {
			n[i-1] = Loop{n[i-1].Size * n[i].Size, n[i].Stride}
			n = slices.Delete(n, i, i+1)
		}
	}
	return n
}

// Len returns the number of steps of the innermost loop's body.
func (n Nest) Len() int {
	steps := 1
	for _, l := range n {
		steps *= l.Size
	}
	return steps
}

// Take removes and returns the longest loop whose strides match, or returns a loop of one step.
func (n *Nest) Take(match func(stride Offsets) bool) Loop {
	best := -1
	for i, l := range *n {
		if match(l.Stride) && (best < 0 || l.Size >= (*n)[best].Size) {
			best = i
		}
	}
	if best < 0 {
		return Loop{Size: 1}
	}
	l := (*n)[best]
	*n = slices.Delete(*n, best, best+1)
	return l
}

// From yields the offsets of every step of the nest.
func (n Nest) From(at Offsets) iter.Seq[Offsets] {
	return func(yield func(Offsets) bool) { n.visit(at, yield) }
}

func (n Nest) visit(at Offsets, yield func(Offsets) bool) bool {
	if len(n) == 0 {
		return yield(at)
	}
	for i := range n[0].Size {
		if !n[1:].visit(n[0].Advance(at, i), yield) {
			return false
		}
	}
	return true
}

// CeilDiv returns n/by, rounded up.
func CeilDiv(n, by int) int { return (n + by - 1) / by }

// RoundUp returns the least multiple of to that is at least n.
func RoundUp(n, to int) int { return CeilDiv(n, to) * to }
