package quantity

import "slices"

// SingleRounding is the most that rounding in single precision leaves of a zero, over the size of the terms.
const SingleRounding = 1e-6

// noiseLevel returns the largest of the sizes that is a zero but for rounding, or 0. Such sizes are negligible beside
// the usual ones, and a gap sets them apart from the rest, which tells them from values that span many decades.
func noiseLevel(sizes []float64) (level float64) {
	const gap = 1e3
	sorted := slices.Sorted(slices.Values(sizes))
	usual := len(sorted) * 9 / 10
	for i := 0; i < usual && sorted[i] <= SingleRounding*sorted[usual]; i++ {
		if gap*sorted[i] <= sorted[i+1] {
			level = sorted[i]
		}
	}
	return level
}
