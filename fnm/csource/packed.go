package csource

import (
	"fmt"
	"math"
	"strings"

	"fnmflow/internal/compute/plan"
)

// leastPacked is the size from which a constant is stored as text in base 85, and unpacked by each call. A float then
// takes 5 bytes of source in place of 15, and a compiler reads a block of them as one token.
const leastPacked = 1 << 17

// A block of values is one string: the first digit of each, then the second of each, and so on, so that unpacking
// runs in vectors. The digits are the characters from '#' on. The kernel unpack has the same numbers.
const block, base, zeroDigit = 128, 85, '#'

// packed returns a temporary that is filled with the values just before the first line that names it.
func packed[T float32 | float64](f *function, element string, values []T) *array {
	blocks := plan.CeilDiv(len(values)+lanes, block)
	a, isFilled := f.temporary(element, blocks*block), false
	name := a.name
	a.name = func() string {
		if !isFilled {
			isFilled = true
			text := f.define(blocksOf(values, blocks))
			fmt.Fprintf(&f.body, "  unpack_%ss(%s, %s, %d);\n", element, name(), text, blocks)
		}
		return name()
	}
	return a
}

// blocksOf returns the definition of the strings that hold the values, and then zeros.
func blocksOf[T float32 | float64](values []T, blocks int) string {
	digits, bits := 10, make([]uint64, blocks*block)
	for i, value := range values {
		bits[i] = math.Float64bits(float64(value))
		if single, ok := any(value).(float32); ok {
			digits, bits[i] = 5, uint64(math.Float32bits(single))
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "char NAME[][%d] = {", digits*block+1)
	escape, line := strings.NewReplacer(`\`, `\\`, "?", `\?`), make([]byte, digits*block)
	for first := 0; first < len(bits); first += block {
		for i, word := range bits[first:][:block] {
			for place := digits - 1; place >= 0; place-- {
				line[place*block+i], word = zeroDigit+byte(word%base), word/base
			}
		}
		fmt.Fprintf(&text, "\n  \"%s\",", escape.Replace(string(line)))
	}
	return text.String() + "}"
}
