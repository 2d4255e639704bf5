package analysis

import (
	"math"
	"testing"
)

func TestDigitsFollowTheUncertainty(t *testing.T) {
	for want, given := range map[string][2]float64{
		"1.235": {1.23456, 0.012}, "-1000000000.12": {-1e9 - 0.123, 0.5}, "0": {0.001234, 5},
		"1200": {1234, 2000}, "0.3": {0.34, 5},
		"0.333333333333333": {1.0 / 3, 1e-300}, "1.23457": {1.234567, 0}, "2.34568": {2.345678, math.Inf(1)},
		"3.45679": {3.456789, math.NaN()}, "NaN": {math.NaN(), 1}, "-Inf": {math.Inf(-1), 1},
	} {
		if got := Digits(given[0], given[1]); got != want {
			t.Errorf("%g ± %g is written %s, want %s", given[0], given[1], got, want)
		}
	}
}
