package artifacts

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"fnmflow/quantity"
)

// FirstNotFinite returns the position of the first NaN or Inf, or -1.
func FirstNotFinite(values []float64) int {
	if allFinite(bytesOf(values), Float64) {
		return -1
	}
	return slices.IndexFunc(values, func(v float64) bool { return !quantity.IsFinite(v) })
}

// CheckFits returns an error if the column needs finite values, and one of these would not be stored as such.
func (c Column) CheckFits(values []float64) error {
	largest := math.MaxFloat64
	if c.Type == Float32 {
		largest = math.MaxFloat32
	}
	for _, v := range values {
		if !(math.Abs(v) <= largest) && !c.Optional {
			return fmt.Errorf("%s reaches %.3g, which is not a finite %s", c.Name, v, c.Type)
		}
	}
	return nil
}

// allFinite tests stored floats 32 bytes at a time. NaN and Inf have an exponent of all ones, and only then does adding
// one to it carry into the sign.
func allFinite(stored []byte, t Type) bool {
	exponents, ones := uint64(0x7ff0<<48), uint64(1<<52)
	if t == Float32 {
		exponents, ones = 0x7f800000_7f800000, 0x00800000_00800000
	}
	word := func(b []byte) uint64 { return binary.LittleEndian.Uint64(b)&exponents + ones }
	var sums uint64
	for ; len(stored) >= 32; stored = stored[32:] {
		sums |= word(stored) | word(stored[8:]) | word(stored[16:]) | word(stored[24:])
	}
	var rest [32]byte
	copy(rest[:], stored)
	sums |= word(rest[:]) | word(rest[8:]) | word(rest[16:]) | word(rest[24:])
	return sums&(exponents+ones) == 0
}
