package cpu

import (
	"cmp"
	"math/bits"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

const (
	// blockElements is the size of a block of a sweep's largest tensor. A block of each of its tensors then fits L2.
	blockElements = 16 << 10
	// laneWork is the least work, in multiplications, that is worth handing to another thread.
	laneWork = 256 << 10
	// pointwiseWork is the cost of a pointwise operation on one element, in multiplications.
	pointwiseWork = 16
	// partialWork is the least work for each element of a lane's partial sums, which keeps adding them up cheap.
	partialWork = 512
	maxLanes    = 64
	// Beyond fewLanes, a lane's share of a tensor must lie in pieces of pieceElements, or it waits for each by itself.
	fewLanes, pieceElements = 16, 256
	// panelColumns is the width of the widest tile. A sweep does not cut the vectorised dimension any finer.
	panelColumns = 64
)

// A sweep is a compute.Sweep on its way to being a list of kernel calls. Its two labels, the outer and the inner, are
// divided among lanes, and those into blocks. One thread runs a lane's blocks in order, so a sum over a label is
// reproducible once each lane has a partial sum of its own.
type sweep struct {
	splits [2]split
	steps  []step
}

// A split divides the indices of one label. An unused split has label 0 and size 1.
type split struct {
	label              byte
	size, grain        int
	lanes, blockLength int
}

// A step is an operation of a sweep.
type step struct {
	compute.Op
	// laneStride is the distance between the partial sums of neighbouring lanes, for each split.
	laneStride [2]int
}

type interval struct{ lo, hi int }

// part returns the i-th of n nearly equal parts of v, which start at multiples of grain.
func (v interval) part(i, n, grain int) interval {
	grains := plan.CeilDiv(v.hi-v.lo, grain)
	return interval{v.lo + grains*i/n*grain, min(v.hi, v.lo+grains*(i+1)/n*grain)}
}

// blocks returns the blocks of a lane.
func (s split) blocks(lane int) []interval {
	all := interval{0, s.size}.part(lane, s.lanes, s.grain)
	blocks := make([]interval, plan.CeilDiv(all.hi-all.lo, s.blockLength))
	for i := range blocks {
		blocks[i] = all.part(i, len(blocks), s.grain)
	}
	return blocks
}

func (s split) grains() int { return plan.CeilDiv(s.size, s.grain) }

func newSweep(source compute.Sweep) *sweep {
	labels := source.Labels
	if labels == "" && source.Ops[0].Kind != compute.InverseCholesky {
		labels = chooseLabel(source.Ops[0])
	}
	s := &sweep{splits: [2]split{{size: 1, grain: 1}, {size: 1, grain: 1}}}
	for i := range len(labels) {
		s.splits[i].label = labels[i]
		for _, op := range source.Ops {
			s.splits[i].size = max(s.splits[i].size, op.Domain().Pick(labels)[i].Size)
			if len(source.Ops) == 1 {
				s.splits[i].grain = grain(op, labels[i])
			}
		}
	}
	for _, op := range source.Ops {
		s.steps = append(s.steps, step{Op: op})
	}
	s.partition()
	return s
}

func grain(op compute.Op, label byte) int {
	if op.Operands[compute.Dst].Dim(label).Stride == 1 {
		return panelColumns
	}
	return 1
}

// chooseLabel returns the label along which to split a lone operation: one of its result's, and an outer one of its
// largest operand, which is then read just once.
func chooseLabel(op compute.Op) string {
	largest := slices.MaxFunc(op.Operands[:], func(a, b compute.Tensor) int { return cmp.Compare(a.Len(), b.Len()) })
	const enough = 8
	label, most := "", 1
	for _, d := range outermostFirst(largest.Shape) {
		grains := d.Size / grain(op, d.Label)
		if op.Operands[compute.Dst].Has(d.Label) && grains > most && most < enough {
			label, most = string(d.Label), grains
		}
	}
	return label
}

func outermostFirst(shape compute.Shape) compute.Shape {
	return slices.SortedStableFunc(slices.Values(shape), func(a, b compute.Dim) int { return b.Stride - a.Stride })
}

// hasAll reports whether a shape has both labels of the sweep.
func (s *sweep) hasAll(shape compute.Shape) bool {
	return !slices.ContainsFunc(s.splits[:], func(p split) bool { return p.label != 0 && !shape.Has(p.label) })
}

// partition chooses the number of lanes and the size of a block.
func (s *sweep) partition() {
	outer, inner := &s.splits[0], &s.splits[1]
	work, sums, unit := 0, 1, 1 // unit: elements of the largest tensor at one index of both labels
	lanes := maxLanes
	for _, st := range s.steps {
		dst := st.Operands[compute.Dst]
		work += st.Domain().Len() + pointwiseWork*dst.Len()
		if outer.label != 0 && !dst.Has(outer.label) {
			sums += dst.Len()
		}
		for _, t := range st.Operands {
			if s.hasAll(t.Shape) {
				unit = max(unit, t.Len()/max(1, t.Dim(outer.label).Size)/max(1, t.Dim(inner.label).Size))
			}
			if stride := t.Dim(outer.label).Stride; stride > 0 && outermostFirst(t.Shape)[0].Stride > stride {
				lanes = min(lanes, max(fewLanes, outer.size*inner.size*stride/pieceElements))
			}
		}
	}
	lanes = min(lanes, work/laneWork, max(2, work/partialWork/sums))
	lanes = 1 << (bits.Len(uint(max(1, lanes))) - 1)
	outer.lanes = min(lanes, outer.grains())
	inner.lanes = lanes / outer.lanes
	if outer.lanes == outer.grains() && outer.lanes > 1 {
		inner.lanes += outer.lanes * inner.lanes % 2 // an even count shares evenly between two threads
	}
	inner.lanes = min(inner.lanes, inner.grains())

	inner.blockLength = plan.RoundUp(min(inner.size, plan.CeilDiv(blockElements, unit)), inner.grain)
	outer.blockLength = plan.RoundUp(plan.CeilDiv(blockElements, unit*inner.size), outer.grain)
}
