package analysis

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"fnmflow/quantity"
)

// Digits writes a value down to the second digit of its uncertainty, with up to 15 significant digits. If the
// uncertainty is not positive and finite, it writes 6.
func Digits(value, uncertainty float64) string {
	const plain, most = 6, 15
	digits := float64(plain)
	if uncertainty > 0 && !math.IsInf(uncertainty, 1) && !math.IsNaN(value) {
		digits = min(math.Floor(math.Log10(math.Abs(value)))-math.Floor(math.Log10(uncertainty))+2, most)
	}
	if digits < 1 {
		return "0"
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.*g", int(digits), value), 64)
	return fmt.Sprintf("%.*g", max(int(digits), plain), rounded) // 1200, and not 1.2e+03
}

// Size writes an error or a spread with two digits, and its unit if it has one.
func Size(value float64, unit string) string {
	text := Digits(value, math.Abs(value))
	if size := math.Abs(value); 1e-4 <= size && size < 9.95 {
		text = fmt.Sprintf("%#.2g", value) // with a last zero
	}
	return InUnit(text, unit)
}

// InUnit puts a unit, which may be empty, after a number.
func InUnit(number, unit string) string { return strings.TrimSpace(number + " " + unit) }

// UnitAfter returns the unit to write after the value of something: none, if its name holds it.
func UnitAfter(name, unit string) string {
	if Titled(name, unit) == name {
		return ""
	}
	return unit
}

// Titled puts a unit in brackets after a name, unless the name holds it already.
func Titled(name, unit string) string {
	return quantity.Quantity{Units: []string{unit}}.WithUnit(name, 0)
}
