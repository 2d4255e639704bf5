//go:build !purego

package support

// vectorWithin returns a number of leading values that all lie from their lows to their highs.
//
//go:noescape
func vectorWithin(x, lows, highs []float64) int

// vectorTotals takes the whole groups of lanes values in x, and returns how many values that is. Unless it is 0, totals
// has the sum, the least and the greatest of each lane.
//
//go:noescape
func vectorTotals(totals *[perChannel][lanes]float64, x []float64) int

// vectorSquares returns the sum of the squares of W·x over its leading rows, and their number.
//
//go:noescape
func vectorSquares(w, x []float64) (sum float64, rows int)
