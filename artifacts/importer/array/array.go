// Package array reads n-dimensional arrays of numbers that lie in a file in any order, a few rows at a time.
// Its errors are worded to follow the name of the file.
package array

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"fnmflow/quantity"
)

// Limits on what a file may declare.
const (
	MaxDimensions = 32
	MaxValues     = 1 << 36
)

// ErrCutOff says that a file holds less than it declares.
var ErrCutOff = errors.New("is cut off: it ends before the data that it declares; make or copy it again")

// An Array is a view of a file, and serves one goroutine at a time. The value at index (i, j, ...) is element number
// offset + i·strides[0] + j·strides[1] + ...
type Array struct {
	Shape   []int
	Element Element
	// Decode, if set, turns stored values into physical ones, in place.
	Decode func(values []float64)
	// FitsFloat32 says that float32 holds every value exactly.
	FitsFloat32 bool
	// Origin tells the user how the file was understood.
	Origin string
	// Labels names the columns of a table that has a header.
	Labels []string
	// Choices names the columns of text, each of which has become a quantity.OneHot.
	Choices []string
	// Units holds the unit of each of those columns, if the file gives them apart from the names.
	Units []string
	// Header holds the cells above those columns, also where they are numbers.
	Header []string
	// Keys holds the columns of a table that may name its rows, if they were looked for.
	Keys []Key
	// Gaps holds, for each empty row of a table, how many of the array's rows lie above it.
	Gaps []int
	// Quantity describes a row, if the file does. Its axes are inferred from its shape unless StatesGrid.
	Quantity   *quantity.Quantity
	StatesGrid bool
	// Failures holds, by row, why the file marks a sample as failed.
	Failures map[int]string

	data    io.ReaderAt
	offset  int
	strides []int
	raw     []byte
	decoded []float64
}

// Size returns the number of values in an array of the given shape, or an error if that is none or past the limits.
func Size(shape []int) (int, error) {
	if len(shape) > MaxDimensions {
		return 0, fmt.Errorf("declares %d dimensions, and the limit is %d", len(shape), MaxDimensions)
	}
	size := 1
	for _, n := range shape {
		if n < 1 || n > MaxValues/size {
			return 0, fmt.Errorf("has shape %v; an array must have from 1 to %d values", shape, MaxValues)
		}
		size *= n
	}
	return size, nil
}

// Strided returns a view of data, after checking that all of it lies within.
func Strided(data *io.SectionReader, element Element, shape, strides []int, offset int) (*Array, error) {
	if _, err := Size(shape); err != nil {
		return nil, err
	}
	if len(strides) != len(shape) || offset < 0 || slices.ContainsFunc(strides, func(s int) bool { return s < 0 }) {
		return nil, fmt.Errorf("is damaged: shape %v has the strides %v and the offset %d", shape, strides, offset)
	}
	room := int(data.Size())/element.Bytes - 1 - offset
	for d, n := range shape {
		if n > 1 && strides[d] > room/(n-1) {
			return nil, ErrCutOff
		}
		room -= strides[d] * (n - 1)
	}
	if room < 0 {
		return nil, ErrCutOff
	}
	if len(shape) == 0 {
		shape, strides = []int{1}, []int{1}
	}
	return &Array{
		Shape: shape, Element: element, FitsFloat32: element.FitsFloat32(),
		data: data, offset: offset, strides: strides,
	}, nil
}

// Dense returns a view of values that fill data from its start, in C order or else in Fortran order.
func Dense(data *io.SectionReader, element Element, shape []int, fortran bool) (*Array, error) {
	strides := Strides(shape)
	if fortran {
		strides = reversed(Strides(reversed(shape)))
	}
	return Strided(data, element, shape, strides, 0)
}

// Strides returns the strides of C order.
func Strides(shape []int) []int {
	strides, stride := make([]int, len(shape)), 1
	for d, n := range slices.Backward(shape) {
		strides[d], stride = stride, stride*n
	}
	return strides
}

func reversed(values []int) []int {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

// Transpose reverses the order of the dimensions.
func (a *Array) Transpose() { a.Shape, a.strides = reversed(a.Shape), reversed(a.strides) }

// MoveToFront makes a dimension the first, and keeps the order of the others.
func (a *Array) MoveToFront(d int) {
	move := func(s []int) []int { return slices.Concat(s[d:d+1], s[:d], s[d+1:]) }
	a.Shape, a.strides = move(a.Shape), move(a.strides)
}

// Rows returns the length of the first dimension.
func (a *Array) Rows() int { return a.Shape[0] }

// RowSize returns the number of values in one row.
func (a *Array) RowSize() int { return Strides(a.Shape)[0] }

// IsInterleaved reports whether the rows are mixed in the file, so that it pays to read many at once.
func (a *Array) IsInterleaved() bool { return a.strides[0] < slices.Max(a.strides) }

// All returns every value, in C order. The caller must know that they are few enough.
func (a *Array) All() ([]float64, error) {
	values := make([]float64, a.Rows()*a.RowSize())
	return values, a.Read(values, 0)
}

// A run is one dimension of a block: its length, and its stride in the file and in the destination.
type run struct{ length, from, to int }

// Read fills dst with whole rows in C order, starting with row first.
func (a *Array) Read(dst []float64, first int) error {
	var runs []run
	for d, to := range Strides(a.Shape) {
		r := run{a.Shape[d], a.strides[d], to}
		if d == 0 {
			r.length = len(dst) / to
		}
		switch last := len(runs) - 1; {
		case r.length == 1:
		case last >= 0 && runs[last].from == r.length*r.from:
			runs[last] = run{runs[last].length * r.length, r.from, r.to}
		default:
			runs = append(runs, r)
		}
	}
	slices.SortStableFunc(runs, func(p, q run) int { return cmp.Compare(q.from, p.from) })
	err := a.gather(dst, a.offset+first*a.strides[0], runs)
	if a.Decode != nil {
		a.Decode(dst)
	}
	return err
}

// gather copies a block whose runs are sorted by falling stride. It reads the block's whole span at once if that is
// small and holds little else, and otherwise halves it.
func (a *Array) gather(dst []float64, start int, runs []run) error {
	const cacheValues, cheapValues, mostWaste = 1 << 15, 1 << 9, 4
	span, count := 1, 1
	for _, r := range runs {
		span, count = span+(r.length-1)*r.from, count*r.length
	}
	if span > cacheValues || span > max(mostWaste*count, cheapValues) {
		outer := runs[0]
		if outer.length == 1 {
			return a.gather(dst, start, runs[1:])
		}
		defer func() { runs[0] = outer }()
		half := outer.length / 2
		runs[0].length = half
		if err := a.gather(dst, start, runs); err != nil {
			return err
		}
		runs[0].length = outer.length - half
		return a.gather(dst[half*outer.to:], start+half*outer.from, runs)
	}
	if a.raw == nil {
		a.raw, a.decoded = make([]byte, cacheValues*a.Element.Bytes), make([]float64, cacheValues)
	}
	raw := a.raw[:span*a.Element.Bytes]
	if _, err := a.data.ReadAt(raw, int64(start*a.Element.Bytes)); err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if len(runs) == 1 && runs[0].from == 1 && runs[0].to == 1 {
		a.Element.decode(dst[:span], raw)
		return nil
	}
	a.Element.decode(a.decoded[:span], raw)
	scatter(dst, a.decoded, runs)
	return nil
}

func scatter(dst, src []float64, runs []run) {
	if len(runs) == 0 {
		dst[0] = src[0]
		return
	}
	r := runs[0]
	for i := range r.length {
		if len(runs) == 1 {
			dst[i*r.to] = src[i*r.from]
		} else {
			scatter(dst[i*r.to:], src[i*r.from:], runs[1:])
		}
	}
}

// Rearrange fills dst, in C order, with the array of the given shape that lies in src with the given strides.
func Rearrange(dst, src []float64, shape, strides []int) {
	var runs []run
	for d, to := range Strides(shape) {
		runs = append(runs, run{shape[d], strides[d], to})
	}
	scatter(dst, src, runs)
}
