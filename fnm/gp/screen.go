package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// screenedFrame returns the frame that keeps the limit values of the centred samples which the outputs y vary with
// most, along a line or a parabola.
func screenedFrame(samples dense.Matrix, mean []float64, y dense.Matrix, limit int) frame {
	y = y.RowRange(0, samples.Rows).Clone()
	centre(y)
	relevance, order := make([]float64, samples.Columns), make([]int, samples.Columns)
	linear, quadratic := make([]float64, y.Columns), make([]float64, y.Columns)
	for j := range order {
		clear(linear)
		clear(quadratic)
		variance := 0.0
		for i := range samples.Rows {
			x := samples.At(i, j)
			variance += x * x / float64(samples.Rows)
			floats.AddScaled(linear, x, y.Row(i))
			floats.AddScaled(quadratic, x*x, y.Row(i))
		}
		order[j] = j
		relevance[j] = math.Hypot(floats.Norm(linear, 2), floats.Norm(quadratic, 2)/math.Sqrt(cmp.Or(variance, 1)))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(relevance[b], relevance[a]) })
	f := frame{size: samples.Columns, rank: limit, mean: mean, basis: make([]float64, samples.Columns*limit)}
	for k, j := range order[:limit] {
		f.basis[j*limit+k] = 1
	}
	return f
}
