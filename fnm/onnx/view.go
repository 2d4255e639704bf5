package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fnmflow/internal/compute"
)

// A window is a strided view in the terms of ONNX: the buffer reshaped to extents, and sliced to sizes from starts on.
type window struct {
	extents, starts, sizes []int
	// shape holds the view's dimensions of more than one index, in the order of memory.
	shape compute.Shape
}

// longDims returns the dimensions of a view that have more than one index, outermost in memory first.
func longDims(t compute.Tensor) compute.Shape {
	shape := slices.DeleteFunc(slices.Clone(t.Shape), func(d compute.Dim) bool { return d.Size == 1 })
	slices.SortStableFunc(shape, func(a, b compute.Dim) int { return cmp.Compare(b.Stride, a.Stride) })
	return shape
}

// windowOf returns the window of a view that takes in all of the free dimension, which has the label.
func windowOf(t compute.Tensor, label byte) (window, error) {
	w, outer := window{shape: longDims(t)}, t.Buffer.Shape.Len()
	all := t.Buffer.Shape
	fits := !all.Has(label) || all.Dim(label).Size == 1 || t.Has(label) && t.Dim(label) == all.Dim(label)
	// take splits off the dimension that reaches from the last stride down to this one.
	take := func(stride, size int) {
		extent := max(1, outer/stride)
		start := t.Offset / stride % extent
		fits = fits && outer%stride == 0 && start+size <= extent
		if extent > 1 {
			w.extents, w.starts, w.sizes = append(w.extents, extent), append(w.starts, start), append(w.sizes, size)
		}
		outer = stride
	}
	for i, d := range w.shape {
		if d.Label != label {
			take(d.Stride, d.Size)
			continue
		}
		take(d.Stride*d.Size, 1)
		w.extents, w.starts, w.sizes = append(w.extents, free), append(w.starts, 0), append(w.sizes, free)
		w.shape[i].Size, outer = free, d.Stride
	}
	take(1, 1)
	if !fits {
		return w, fmt.Errorf("the view %v of %v is no slice that keeps %c whole", t, t.Buffer.Shape.Sizes(), label)
	}
	return w, nil
}

// cut returns the part of a buffer in the window.
func (g *builder) cut(buffer tensor, w window) tensor {
	if slices.Equal(w.extents, w.sizes) {
		return buffer
	}
	var starts, ends, axes []int
	for axis, size := range w.sizes {
		if size != w.extents[axis] {
			starts, ends, axes = append(starts, w.starts[axis]), append(ends, w.starts[axis]+size), append(axes, axis)
		}
	}
	whole := g.reshape(buffer, w.extents...)
	return g.node("Slice", w.sizes, nil, whole, g.integers(starts...), g.integers(ends...), g.integers(axes...))
}

// pad returns the buffer that holds part in the window, and zero elsewhere.
func (g *builder) pad(part tensor, w window) tensor {
	margins := slices.Clone(w.starts)
	for axis, size := range w.sizes {
		margins = append(margins, w.extents[axis]-w.starts[axis]-size)
	}
	return g.node("Pad", w.extents, nil, g.reshape(part, w.sizes...), g.integers(margins...))
}

// An operand is a labelled tensor. If it has known values, it is a strided view of those. Otherwise its tensor holds
// its elements in the order of its shape.
type operand struct {
	compute.Shape
	tensor tensor
	known  []float32
}

func (x operand) isOne() bool { return x.known != nil && len(x.Shape) == 0 && x.known[0] == 1 }

// among returns those of the labels that the shape has.
func among(labels string, shape compute.Shape) string {
	return strings.Map(func(label rune) rune {
		if !shape.Has(byte(label)) {
			return -1
		}
		return label
	}, labels)
}

// each returns a group for each label.
func each(labels string) []string { return strings.Split(labels, "") }

// arrange returns x with one dimension for each group of labels. Labels that x lacks count as dimensions of size 1.
func (g *builder) arrange(x operand, groups ...string) tensor {
	dims := make([]int, len(groups))
	for i, group := range groups {
		dims[i] = max(free, x.Pick(among(group, x.Shape)).Len())
	}
	labels := among(strings.Join(groups, ""), x.Shape)
	if x.known != nil {
		return constant(g, float32Type, gather(nil, x.known, x.Pick(labels)), dims...)
	}
	if labels != x.Labels() {
		order := make([]int, len(labels))
		for i := range order {
			order[i] = strings.IndexByte(x.Labels(), labels[i])
		}
		x.tensor = g.transpose(g.reshape(x.tensor, x.Sizes()...), order...)
	}
	return g.reshape(x.tensor, dims...)
}

// gather appends the elements of a strided view of values to dst.
func gather(dst, values []float32, shape compute.Shape) []float32 {
	if len(shape) == 0 {
		return append(dst, values[0])
	}
	for i := range shape[0].Size {
		dst = gather(dst, values[i*shape[0].Stride:], shape[1:])
	}
	return dst
}
