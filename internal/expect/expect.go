// Package expect compares numbers in tests. Every comparison is false where a value is NaN, so that
//
//	if !expect.Near(order, 2, 0.1) {
//		t.Errorf("order = %.2f, want 2", order)
//	}
//
// fails on NaN, which math.Abs(order-2) > 0.1 lets pass. Write a bound on one side as !(residual <= limit).
package expect

import "math"

// A Float is a number of either precision.
type Float interface{ ~float32 | ~float64 }

// Near reports whether |got - want| <= tolerance. An infinity is near nothing.
func Near[T Float](got, want T, tolerance float64) bool {
	difference := math.Abs(float64(got) - float64(want))
	return difference <= tolerance && !math.IsInf(difference, 0)
}

// NearRelative reports whether |got - want| <= tolerance·|want|.
func NearRelative[T Float](got, want T, tolerance float64) bool {
	return Near(got, want, tolerance*math.Abs(float64(want)))
}

// AllNear reports whether the slices have one length, and each value is Near its counterpart.
func AllNear[G, W Float](got []G, want []W, tolerance float64) bool {
	return Near(MaxDifference(got, want), 0, tolerance)
}

// MaxDifference returns the largest |got[i] - want[i]|. It is NaN if any value is, or if the lengths differ.
func MaxDifference[G, W Float](got []G, want []W) float64 {
	if len(got) != len(want) {
		return math.NaN()
	}
	largest := 0.0
	for i := range got {
		largest = max(largest, math.Abs(float64(got[i])-float64(want[i])))
	}
	return largest
}
