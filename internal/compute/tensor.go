package compute

import (
	"fmt"
	"slices"
	"strings"
)

// A Dim is one dimension of a tensor. Operations match dimensions by label, as in Einstein notation.
type Dim struct {
	Label        byte
	Size, Stride int
}

// A Shape lists dimensions, outermost first.
type Shape []Dim

// Dims returns the shape that has one dimension for each label, as in Dims("bc", batch, channels).
func Dims(labels string, sizes ...int) Shape {
	if len(labels) != len(sizes) {
		panic(fmt.Sprintf("compute: labels %q for sizes %v", labels, sizes))
	}
	shape := make(Shape, len(sizes))
	for i, size := range sizes {
		shape[i] = Dim{Label: labels[i], Size: size}
	}
	return shape
}

// Len returns the number of elements.
func (s Shape) Len() int {
	n := 1
	for _, d := range s {
		n *= d.Size
	}
	return n
}

// Labels returns the labels in order.
func (s Shape) Labels() string {
	var labels strings.Builder
	for _, d := range s {
		labels.WriteByte(d.Label)
	}
	return labels.String()
}

// Sizes returns the sizes in order.
func (s Shape) Sizes() []int {
	sizes := make([]int, len(s))
	for i, d := range s {
		sizes[i] = d.Size
	}
	return sizes
}

// Has reports whether a dimension has the label.
func (s Shape) Has(label byte) bool { return s.index(label) >= 0 }

// Dim returns the dimension that has the label, or the zero Dim.
func (s Shape) Dim(label byte) Dim {
	if i := s.index(label); i >= 0 {
		return s[i]
	}
	return Dim{}
}

// Pick returns the dimensions that have the labels, in the order of the labels.
func (s Shape) Pick(labels string) Shape {
	picked := make(Shape, len(labels))
	for i := range picked {
		picked[i] = s[s.index(labels[i])]
	}
	return picked
}

func (s Shape) index(label byte) int {
	return slices.IndexFunc(s, func(d Dim) bool { return d.Label == label })
}

// packed returns s with the strides of C order.
func (s Shape) packed() Shape {
	s = slices.Clone(s)
	stride := 1
	for i := range slices.Backward(s) {
		s[i].Stride = stride
		stride *= s[i].Size
	}
	return s
}

// A Lifetime says how long a buffer's values last.
type Lifetime int

const (
	// Temporary values last from the operation that writes them to the last that reads them.
	Temporary Lifetime = iota
	// Variable values stay on the device between runs.
	Variable
	// Constant values are given when the graph is recorded.
	Constant
)

// A Buffer stands for memory on a device.
type Buffer struct {
	Shape    Shape // in C order
	Lifetime Lifetime
	Values   []float64 // of a constant
	// Frozen promises that a variable keeps its values once a program has been compiled with it.
	Frozen bool
}

// A Tensor is a strided view of a buffer. The zero Tensor is an absent operand. Element (i, j, ...) is at
//
//	Offset + i*Shape[0].Stride + j*Shape[1].Stride + ...
type Tensor struct {
	Buffer *Buffer
	Offset int
	Shape
}

func newTensor(lifetime Lifetime, shapes []Shape) Tensor {
	shape := slices.Concat(shapes...).packed()
	return Tensor{Buffer: &Buffer{Shape: shape, Lifetime: lifetime}, Shape: shape}
}

// NewTemporary returns a tensor that is zero until a graph adds to it. Its shape is the shapes joined.
func NewTemporary(shapes ...Shape) Tensor { return newTensor(Temporary, shapes) }

// NewVariable returns a tensor that a device can read and write between runs. Its shape is the shapes joined.
func NewVariable(shapes ...Shape) Tensor { return newTensor(Variable, shapes) }

// NewConstant returns a tensor that holds values, in C order. Its shape is the shapes joined.
func NewConstant(values []float64, shapes ...Shape) Tensor {
	t := newTensor(Constant, shapes)
	if t.Len() != len(values) {
		panic(fmt.Sprintf("compute: %d values for shape %v", len(values), t))
	}
	t.Buffer.Values = values
	return t
}

// Scalar returns a constant without dimensions.
func Scalar(value float64) Tensor { return NewConstant([]float64{value}) }

// One is the factor that makes a product a copy, a broadcast or a sum.
var One = Scalar(1)

// Exists reports whether t is an operand that is present.
func (t Tensor) Exists() bool { return t.Buffer != nil }

// Rename returns t with the label from[i] changed to to[i].
func (t Tensor) Rename(from, to string) Tensor {
	t.Shape = slices.Clone(t.Shape)
	for i, d := range t.Shape {
		if j := strings.IndexByte(from, d.Label); j >= 0 {
			t.Shape[i].Label = to[j]
		}
	}
	return t
}

// Slice returns the indices lo to hi-1 of a dimension.
func (t Tensor) Slice(label byte, lo, hi int) Tensor {
	t.Shape = slices.Clone(t.Shape)
	d := &t.Shape[t.index(label)]
	if lo < 0 || hi < lo || hi > d.Size {
		panic(fmt.Sprintf("compute: slice %c[%d:%d] of %v", label, lo, hi, t))
	}
	t.Offset += lo * d.Stride
	d.Size = hi - lo
	return t
}

// At returns t at one index of a dimension, without that dimension.
func (t Tensor) At(label byte, i int) Tensor {
	t = t.Slice(label, i, i+1)
	at := t.index(label)
	t.Shape = slices.Delete(t.Shape, at, at+1)
	return t
}

// Regroup returns t with the labelled dimensions, which must be adjacent in memory, replaced by shape.
func (t Tensor) Regroup(labels string, shape Shape) Tensor {
	old := t.Pick(labels)
	unit := old[len(old)-1].Stride
	at := strings.Index(t.Labels(), labels)
	if at < 0 || !old.isPacked(unit) || old.Len() != shape.Len() {
		panic(fmt.Sprintf("compute: cannot regroup %q of %v as %v", labels, t, shape))
	}
	shape = shape.packed()
	for i := range shape {
		shape[i].Stride *= unit
	}
	t.Shape = slices.Concat(t.Shape[:at], shape, t.Shape[at+len(labels):])
	return t
}

// IsContiguous reports whether t's elements lie in C order without gaps.
func (t Tensor) IsContiguous() bool { return t.isPacked(1) }

func (s Shape) isPacked(unit int) bool {
	for _, d := range slices.Backward(s) {
		if d.Size > 1 && d.Stride != unit {
			return false
		}
		unit *= d.Size
	}
	return true
}

// isWhole reports whether t views every element of its buffer.
func (t Tensor) isWhole() bool { return t.Len() == t.Buffer.Shape.Len() }

// Same reports whether t and u view the same elements under the same labels.
func (t Tensor) Same(u Tensor) bool {
	return t.Buffer == u.Buffer && t.Offset == u.Offset && slices.Equal(t.Shape, u.Shape)
}

// String describes t, as in "bc[20 32]".
func (t Tensor) String() string { return fmt.Sprint(t.Labels(), t.Sizes()) }
