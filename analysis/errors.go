// Package analysis holds what evaluate records of one run, and averages runs into errors against the size of the
// training set. Its subpackages put surrogates to work and report on them.
package analysis

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/lists"
)

// MedianAndWorst returns the index of the median error, the higher of two, and that of the largest.
func MedianAndWorst(errors []float64) (median, worst int) {
	order := lists.Order(errors, cmp.Compare)
	return order[len(order)/2], order[len(order)-1]
}

// Rate returns the r of the least-squares fit of log error = c − r·log N. It leaves out errors of zero, and is NaN
// unless two sizes remain.
func Rate(sizes []int, errors []float64) float64 {
	var logN, logError []float64
	for i, e := range errors {
		if e > 0 {
			logN = append(logN, math.Log(float64(sizes[i])))
			logError = append(logError, math.Log(e))
		}
	}
	if len(logN) < 2 {
		return math.NaN()
	}
	_, slope := stat.LinearRegression(logN, logError, nil, false)
	return -slope
}
