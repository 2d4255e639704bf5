package onnx

import (
	"slices"
	"testing"

	"fnmflow/internal/compute"
)

// elements lists the positions in the buffer that a window selects, as Reshape and Slice define them.
func (w window) elements() []float32 {
	positions := []float32{0}
	for axis, extent := range w.extents {
		size := w.sizes[axis]
		if extent == free {
			extent, size = recordedBatch, recordedBatch
		}
		var next []float32
		for _, position := range positions {
			for i := range size {
				next = append(next, position*float32(extent)+float32(w.starts[axis]+i))
			}
		}
		positions = next
	}
	return positions
}

func TestAWindowSelectsTheElementsOfItsView(t *testing.T) {
	x := compute.NewTemporary(compute.Dims("kbijc", 3, recordedBatch, 5, 6, 4))
	positions := make([]float32, x.Len())
	for i := range positions {
		positions[i] = float32(i)
	}
	for _, view := range []compute.Tensor{
		x, x.Slice('i', 1, 4).Slice('j', 0, 5), x.At('k', 2), x.At('i', 3).At('j', 1), x.At('c', 3), x.Slice('k', 1,
			3).Slice('j', 2, 3),
		x.Regroup("ij", compute.Dims("p", 30)).Slice('p', 7, 20), x.Regroup("j", compute.Dims("uv", 2, 3)).At('v', 1),
	} {
		w, err := windowOf(view, 'b')
		if err != nil || !slices.Equal(w.elements(), gather(nil, positions[view.Offset:], view.Shape)) {
			t.Errorf("the window %+v selects other elements than %v (error: %v)", w, view, err)
		}
	}
	for _, view := range []compute.Tensor{x.At('b', 0), x.Slice('b', 0, 4),
		x.Regroup("bi", compute.Dims("b", 5*recordedBatch))} {
		if _, err := windowOf(view, 'b'); err == nil {
			t.Errorf("%v has a window, though it depends on the size of the batch", view)
		}
	}
}

func TestAProductThatFollowsTheLayoutNeedsNoTranspose(t *testing.T) {
	field := operand{Shape: compute.Dims("bijc", free, 9, 9, 8)}
	waves := operand{Shape: compute.Dims("vj", 4, 9), known: []float32{}}
	result := compute.Dims("bivc", free, 9, 4, 8)
	good, bad := newMatMul(result, waves, field, "j"), newMatMul(result, field, waves, "j")
	if got := []string{good.stack, good.rows, good.columns}; !slices.Equal(got, []string{"bi", "v", "c"}) ||
		good.cost() >= bad.cost() {
		t.Errorf("stack, rows, columns = %v at cost %d, against %d the other way round", got, good.cost(), bad.cost())
	}
}
