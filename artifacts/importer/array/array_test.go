package array

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func section(raw []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(raw), 0, int64(len(raw)))
}

func TestAnyViewReadsAsItsIndexFormulaSays(t *testing.T) {
	const stored = 1 << 20
	counting := make([]float64, stored)
	for i := range counting {
		counting[i] = float64(i)
	}
	data := section(Float64.AppendFloats(nil, counting))
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 5, 37}), 1, 3).Draw(t, "shape")
		stride := rapid.SampledFrom([]int{0, 1, 2, 5, 37, 185, 1369, 9000})
		strides := rapid.SliceOfN(stride, len(shape), len(shape)).Draw(t, "strides")
		offset, first := rapid.IntRange(0, 9).Draw(t, "offset"), rapid.IntRange(0, shape[0]-1).Draw(t, "first")
		a, err := Strided(data, Float64, shape, strides, offset)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, (shape[0]-first)*a.RowSize())
		if err := a.Read(got, first); err != nil {
			t.Fatal(err)
		}
		for i, v := range got {
			want := offset
			for d, step := range Strides(shape) {
				want += (first*a.RowSize() + i) / step % shape[d] * strides[d]
			}
			if v != float64(want) {
				t.Fatalf("value %d is element %v, want %d", i, v, want)
			}
		}
	})
}

func TestAViewMustLieWithinItsData(t *testing.T) {
	data := section(make([]byte, 6*8))
	if _, err := Strided(data, Float64, []int{2, 3}, []int{3, 1}, 0); err != nil {
		t.Error(err)
	}
	for _, strides := range [][]int{{4, 1}, {math.MaxInt, 1}, {1, math.MaxInt/2 + 1}} {
		if _, err := Strided(data, Float64, []int{2, 3}, strides, 0); !errors.Is(err, ErrCutOff) {
			t.Errorf("the strides %v give %v", strides, err)
		}
	}
	if _, err := Strided(data, Float64, []int{1 << 32, 1 << 32}, []int{0, 0}, 0); err == nil {
		t.Error("2⁶⁴ values are accepted")
	}
}

func TestHalfPrecision(t *testing.T) {
	got := make([]float64, 5)
	Element{Kind: Float, Bytes: 2, BigEndian: true}.decode(got, []byte{0x3c, 0, 0xc1, 0, 0x7b, 0xff, 0, 1, 0xfc, 0})
	if want := []float64{1, -2.5, 65504, 0x1p-24, math.Inf(-1)}; !slices.Equal(got, want) {
		t.Errorf("values = %v, want %v", got, want)
	}
}
