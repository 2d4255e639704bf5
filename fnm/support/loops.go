package support

import "math"

// These loops run on every value of every prediction. They compare integers, which is twice as fast.

// ordinal returns an integer that grows with v.
func ordinal(v float64) int64 { return flip(int64(math.Float64bits(v))) }

func fromOrdinal(n int64) float64 { return math.Float64frombits(uint64(flip(n))) }

// flip reverses the order of the negative numbers.
func flip(n int64) int64 { return n ^ int64(uint64(n>>63)>>1) }

// A bound holds the values whose ordinals lie at most span above low.
type bound struct {
	low  int64
	span uint64
}

func newBound(low, high float64) bound {
	return bound{ordinal(low), uint64(ordinal(high) - ordinal(low))}
}

func (b *bound) excludes(v float64) bool { return uint64(ordinal(v)-b.low) > b.span }

// isWithin reports whether each value is within its bound. A zero of the other sign than its bound's may not be.
func isWithin(x []float64, bounds []bound) bool {
	at := 0
	for ; at+4 <= len(x); at += 4 {
		v, b := (*[4]float64)(x[at:at+4]), (*[4]bound)(bounds[at:at+4])
		if b[0].excludes(v[0]) || b[1].excludes(v[1]) || b[2].excludes(v[2]) || b[3].excludes(v[3]) {
			return false
		}
	}
	for ; at < len(x); at++ {
		if bounds[at].excludes(x[at]) {
			return false
		}
	}
	return true
}

// summarise returns the mean, the least and the greatest of values that lie a stride apart.
func summarise(values []float64, stride int) (mean, least, greatest float64) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	sum, at := 0.0, 0
	for ; at+stride < len(values); at += 2 * stride {
		a, b := values[at], values[at+stride]
		sum += a + b
		low, high = min(low, min(ordinal(a), ordinal(b))), max(high, max(ordinal(a), ordinal(b)))
	}
	if at < len(values) {
		sum += values[at]
		low, high = min(low, ordinal(values[at])), max(high, ordinal(values[at]))
	}
	return sum / float64((len(values)+stride-1)/stride), fromOrdinal(low), fromOrdinal(high)
}

// dot is floats.Dot, whose arguments would have to live on the heap.
func dot(x, y []float64) (sum float64) {
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		sum += (x[0]*y[0] + x[1]*y[1]) + (x[2]*y[2] + x[3]*y[3])
	}
	for j, v := range x {
		sum += v * y[j]
	}
	return sum
}
