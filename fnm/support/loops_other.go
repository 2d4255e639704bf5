//go:build !amd64 || purego

package support

func vectorWithin(_, _, _ []float64) int { return 0 }

func vectorTotals(*[perChannel][lanes]float64, []float64) int { return 0 }

func vectorSquares(_, _ []float64) (sum float64, rows int) { return 0, 0 }
