package artifacts

import (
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
