package picture

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"

	"fnmflow/quantity"
)

// span returns a range of positive length that holds every finite value.
func span(values ...[]float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, list := range values {
		for _, v := range list {
			if quantity.IsFinite(v) {
				lo, hi = min(lo, v), max(hi, v)
			}
		}
	}
	size := max(math.Abs(lo), math.Abs(hi))
	switch {
	case lo > hi || size == 0:
		return -1, 1
	case hi-lo < 1e-12*size:
		return lo - size/10, hi + size/10
	}
	return lo, hi
}

// roundTicks marks about five multiples of 1, 2 or 5 times a power of ten. Unlike gonum's, they stay round and short
// in any units.
func roundTicks(lo, hi float64) []plot.Tick {
	step := math.Pow(10, math.Floor(math.Log10((hi-lo)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (hi-lo)/step > 6.5 {
			step *= factor
		}
	}
	digits := int(math.Log10(max(math.Abs(lo), math.Abs(hi))/step)) + 2
	var ticks []plot.Tick
	first := math.Ceil(lo/step - 1e-9)
	for i := 0.0; i < 8 && first+i <= hi/step+1e-9; i++ {
		value := (first + i) * step
		label := strconv.FormatFloat(value, 'g', max(digits, 6), 64)
		ticks = append(ticks, plot.Tick{Value: min(max(value, lo), hi), Label: label})
	}
	return ticks
}
