package artifacts

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

type number interface {
	int32 | int64 | float32 | float64
}

func convert[To, From number](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}

// bytesOf returns the memory of values. Both formats are little-endian, as is every processor that fnmflow runs on.
func bytesOf[T float32 | float64 | uint64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// appendEncoded appends values as a column of samples stores them.
func (t Type) appendEncoded(chunk []byte, values []float64) []byte {
	start := len(chunk)
	chunk = slices.Grow(chunk, len(values)*t.bytes())[:start+len(values)*t.bytes()]
	stored := chunk[start:]
	switch t {
	case Float32:
		convert(wordsOf[float32](stored), values)
	case Int32:
		convert(wordsOf[int32](stored), values)
	default:
		copy(stored, bytesOf(values))
	}
	return chunk
}

// wordsOf undoes bytesOf. The memory must be aligned.
func wordsOf[T int32 | float32](stored []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(stored))), len(stored)/4)
}

// decode fills dst with the first values that a column of samples stores.
func (t Type) decode(dst []float64, stored []byte) {
	switch t {
	case Float32:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(stored[4*i:])))
		}
	case Int32:
		for i := range dst {
			dst[i] = float64(int32(binary.LittleEndian.Uint32(stored[4*i:])))
		}
	default:
		copy(bytesOf(dst), stored)
	}
}
