package array

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// A Kind is a family of numbers.
type Kind string

// The kinds, named as in NumPy.
const (
	Bool   Kind = "bool"
	Int    Kind = "int"
	Uint   Kind = "uint"
	Float  Kind = "float"
	BFloat Kind = "bfloat"
)

// An Element is how one number is stored.
type Element struct {
	Kind      Kind
	Bytes     int
	BigEndian bool
}

// Float64 is the element of Go's float64. Every processor that fnmflow runs on is little-endian.
var Float64 = Element{Kind: Float, Bytes: 8}

// AppendFloats appends values in the form of e, which is a little-endian float of 4 or 8 bytes.
func (e Element) AppendFloats(raw []byte, values []float64) []byte {
	for _, v := range values {
		if e.Bytes == 8 {
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
		} else {
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(v)))
		}
	}
	return raw
}

var decoders = map[Element]func(dst []float64, raw []byte){
	{Kind: Bool, Bytes: 1}: each(func(v uint8) float64 { return float64(min(v, 1)) }),
	{Kind: Int, Bytes: 1}:  widen[int8], {Kind: Uint, Bytes: 1}: widen[uint8],
	{Kind: Int, Bytes: 2}: widen[int16], {Kind: Uint, Bytes: 2}: widen[uint16],
	{Kind: Int, Bytes: 4}: widen[int32], {Kind: Uint, Bytes: 4}: widen[uint32],
	{Kind: Int, Bytes: 8}: widen[int64], {Kind: Uint, Bytes: 8}: widen[uint64],

	{Kind: BFloat, Bytes: 2}: each(func(v uint16) float64 { return float64(math.Float32frombits(uint32(v) << 16)) }),
	{Kind: Float, Bytes: 2}:  each(fromHalf),
	{Kind: Float, Bytes: 4}:  widen[float32],
	{Kind: Float, Bytes: 8}:  func(dst []float64, raw []byte) { copy(dst, view[float64](raw, len(dst))) },
}

// IsKnown reports whether the element can be read.
func (e Element) IsKnown() bool { return decoders[Element{Kind: e.Kind, Bytes: e.Bytes}] != nil }

// FitsFloat32 reports whether float32 holds every value exactly.
func (e Element) FitsFloat32() bool { return e.Bytes <= 2 || e.Kind == Float && e.Bytes == 4 }

func (e Element) String() string {
	if e.Kind == Bool {
		return string(Bool)
	}
	return fmt.Sprint(e.Kind, 8*e.Bytes)
}

// decode fills dst from raw, which it may change.
func (e Element) decode(dst []float64, raw []byte) {
	if e.BigEndian {
		for value := range slices.Chunk(raw, e.Bytes) {
			slices.Reverse(value)
		}
	}
	decoders[Element{Kind: e.Kind, Bytes: e.Bytes}](dst, raw)
}

func view[T any](raw []byte, n int) []T { return unsafe.Slice((*T)(unsafe.Pointer(&raw[0])), n) }

func widen[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32](dst []float64, raw []byte) {
	for i, v := range view[T](raw, len(dst)) {
		dst[i] = float64(v)
	}
}

func each[T any](convert func(T) float64) func([]float64, []byte) {
	return func(dst []float64, raw []byte) {
		for i, v := range view[T](raw, len(dst)) {
			dst[i] = convert(v)
		}
	}
}

// fromHalf decodes IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
func fromHalf(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}
