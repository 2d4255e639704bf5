package support

import "math"

// These loops run on every value of every prediction. The vector versions take what they can of the start.

// isWithin reports whether each value lies from its low to its high.
func isWithin(x, lows, highs []float64) bool {
	for j := vectorWithin(x, lows[:len(x)], highs[:len(x)]); j < len(x); j++ {
		if !(lows[j] <= x[j] && x[j] <= highs[j]) {
			return false
		}
	}
	return true
}

// lanes is the number of consecutive values that vectorTotals keeps apart.
const lanes = 6

// appendSummaries appends the mean, the least and the greatest of each channel of a field.
func appendSummaries(dst, field []float64, channels int) []float64 {
	var totals [perChannel][lanes]float64
	done := 0
	if channels == 1 || lanes%channels == 0 {
		done = vectorTotals(&totals, field)
	}
	for c := range channels {
		sum, least, greatest := 0.0, math.Inf(1), math.Inf(-1)
		for lane := c; lane < lanes && done > 0; lane += channels {
			sum += totals[channelMean][lane]
			least = min(least, totals[channelLeast][lane])
			greatest = max(greatest, totals[channelGreatest][lane])
		}
		for at := done + c; at < len(field); at += channels {
			v := field[at]
			sum += v
			least, greatest = min(least, v), max(greatest, v)
		}
		dst = append(dst, sum*float64(channels)/float64(len(field)), least, greatest)
	}
	return dst
}

// block is the number of rows of a triangular matrix that are stored together, column by column. It divides its size.
const block = 8

// entry returns the position of row k and column j ≤ k of such a matrix.
func entry(k, j int) int {
	blocks := k / block
	return block*block*blocks*(blocks+1)/2 + block*j + k%block
}

// whitened returns (W·x)_k.
func whitened(w, x []float64, k int) (sum float64) {
	first := entry(k, 0)
	for j, v := range x[:k+1] {
		sum += w[first+block*j] * v
	}
	return sum
}

// whitenedSquares returns |W·x|².
func whitenedSquares(w, x []float64) float64 {
	sum, done := vectorSquares(w[:entry(len(x), 0)], x)
	for k := done; k < len(x); k++ {
		white := whitened(w, x, k)
		sum += white * white
	}
	return sum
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
