package proposal

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A cholesky has the rows of L, where L·Lᵀ = K is the covariance of some points. It takes them one at a time.
type cholesky [][]float64

// solve overwrites b with L⁻¹·b, and returns it. It may be shorter than the points.
func (l cholesky) solve(b []float64) []float64 {
	for i := range b {
		b[i] = (b[i] - floats.Dot(l[i][:i], b[:i])) / l[i][i]
	}
	return b
}

// extend takes a point with the covariances L·w, and the variance that the others leave it.
func (l *cholesky) extend(w []float64, variance float64) {
	*l = append(*l, append(w, math.Sqrt(variance)))
}

// halfLogDeterminant returns ½·log|K| for the first n points.
func (l cholesky) halfLogDeterminant(n int) (sum float64) {
	for i := range n {
		sum += math.Log(l[i][i])
	}
	return sum
}

// inverseColumns returns those of L⁻¹ for the first n points. The dot product of two is an entry of K⁻¹.
func (l cholesky) inverseColumns(n int) [][]float64 {
	columns := make([][]float64, n)
	for j := range columns {
		c := make([]float64, n)
		c[j] = 1 / l[j][j]
		for i := j + 1; i < n; i++ {
			c[i] = -floats.Dot(l[i][j:i], c[j:i]) / l[i][i]
		}
		columns[j] = c
	}
	return columns
}

// matern returns the Matérn 5/2 correlation at a squared distance, and its slope in that.
func matern(squaredDistance float64) (value, slope float64) {
	t := math.Sqrt(5 * squaredDistance)
	decay := math.Exp(-t)
	return (1 + t + t*t/3) * decay, -5.0 / 6 * (1 + t) * decay
}
