package cpu

import (
	"slices"

	"fnmflow/internal/compute"
)

// Labels of the dimensions that count the lanes of a partial sum. Models use letters.
const laneLabels = "01"

// expand returns the sweeps that carry out source: copies that can be made ahead, source itself, then the totals of its
// partial sums.
func expand(source compute.Sweep) []*sweep {
	s := newSweep(source)
	var before, after []*sweep
	var steps []step
	for _, st := range s.steps {
		if st.Kind == compute.Product {
			for _, copying := range st.vectorise() {
				if s.hasAll(copying.Operands[compute.A].Shape) {
					steps = append(steps, step{Op: copying})
				} else {
					before = append(before, newSweep(compute.Sweep{Ops: []compute.Op{copying}}))
				}
			}
			if total, ok := st.sumByLane(s.splits); ok {
				after = append(after, expand(compute.Sweep{Ops: []compute.Op{total}})...)
			}
		}
		steps = append(steps, st)
	}
	s.steps = steps
	return slices.Concat(before, []*sweep{s}, after)
}

// vectorise arranges for the dimension that is adjacent in Dst to be adjacent in B and C too, so that they can be
// loaded as vectors. It returns the copies that this takes.
func (st *step) vectorise() (copies []compute.Op) {
	dst := st.Operands[compute.Dst]
	dims := slices.DeleteFunc(outermostFirst(dst.Shape), func(d compute.Dim) bool { return d.Size == 1 })
	if len(dims) == 0 || dims[len(dims)-1].Stride != 1 {
		return nil
	}
	column := dims[len(dims)-1].Label
	a, b := &st.Operands[compute.A], &st.Operands[compute.B]
	if !b.Has(column) && (a.Has(column) || a.Len() < b.Len()) {
		*a, *b = *b, *a
	}
	if a.Has(column) && st.Domain().Len() > dst.Len() {
		return nil // dot products, which are summed an element at a time
	}
	for _, t := range []*compute.Tensor{a, b, &st.Operands[compute.C]} {
		if !t.Exists() || t.Dim(column).Stride == 1 || t == a && !a.Has(column) {
			continue
		}
		// The copy ends in as many of Dst's dimensions as it can, since the kernels treat those as one long row.
		first := len(dims) - 1
		for first > 0 && t.Has(dims[first-1].Label) && a.Has(dims[first-1].Label) == a.Has(column) {
			first--
		}
		row := dims[first:]
		rest := slices.DeleteFunc(outermostFirst(t.Shape), func(d compute.Dim) bool { return row.Has(d.Label) })
		packed := compute.NewTemporary(rest, row)
		copies = append(copies, compute.Op{Kind: compute.Copy, Operands: [compute.Operands]compute.Tensor{packed, *t}})
		*t = packed
	}
	return copies
}

// sumByLane gives each lane a result of its own if the step sums over a label that lanes share. It returns the
// operation that then adds them up.
func (st *step) sumByLane(splits [2]split) (total compute.Op, ok bool) {
	dst := st.Operands[compute.Dst]
	counts := []int{1, 1}
	for i, s := range splits {
		if !dst.Has(s.label) {
			counts[i] = s.lanes
		}
	}
	if counts[0]*counts[1] == 1 {
		return total, false
	}
	partial := compute.NewTemporary(compute.Dims(laneLabels, counts...), outermostFirst(dst.Shape))
	for i, count := range counts {
		if count > 1 {
			st.laneStride[i] = partial.Shape[i].Stride
		}
	}
	total.Operands = [compute.Operands]compute.Tensor{dst, compute.One, partial, st.Operands[compute.C]}
	st.Operands[compute.Dst] = partial.At(laneLabels[0], 0).At(laneLabels[1], 0)
	st.Operands[compute.C] = compute.Tensor{}
	return total, true
}
