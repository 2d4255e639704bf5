package analysis

import (
	"fmt"
	"math"
)

// Digits writes a value down to the second digit of its uncertainty, with 2 to 15 significant digits. If the
// uncertainty is not positive and finite, it writes 6.
func Digits(value, uncertainty float64) string {
	digits := 6.0
	if uncertainty > 0 && !math.IsInf(uncertainty, 1) && !math.IsNaN(value) {
		digits = math.Floor(math.Log10(math.Abs(value))) - math.Floor(math.Log10(uncertainty)) + 2
	}
	return fmt.Sprintf("%.*g", int(min(max(digits, 2), 15)), value)
}
