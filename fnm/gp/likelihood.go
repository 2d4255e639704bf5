package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// A likelihood rates kernels by how well they explain the columns of y at the points x. Each column has its own
// variance σ², at its best value yᵀC⁻¹y/n, where C = K + noise·I. What is left of −log p(y), for the mean column, is
//
//	½·log det C + (n/2)·log σ².
type likelihood struct {
	x, y dense.Matrix

	// Of the latest kernel:
	kernel Kernel
	z      cloud
	factor dense.Cholesky
	alpha  dense.Matrix // C⁻¹y/σ, over the root of the number of columns

	covariance, inverse, band dense.Matrix
}

// newLikelihood returns the likelihood for the points x. Its y is to be set.
func newLikelihood(x dense.Matrix) *likelihood {
	n := x.Rows
	return &likelihood{
		x: x, z: newCloud(n, x.Columns),
		covariance: dense.New(n, n), inverse: dense.New(n, n), band: dense.New(dense.Band, n),
	}
}

// cost returns −log p(y), or +Inf if C is singular in double precision, or ctx is done.
func (l *likelihood) cost(ctx context.Context, k Kernel) float64 {
	var ok bool
	l.kernel = k
	if l.factor, ok = k.factorize(ctx, l.covariance, l.z.place(l.x, k)); !ok {
		return math.Inf(1)
	}
	l.alpha = l.factor.Solve(l.y.Clone())
	n, columns, cost := float64(l.y.Rows), float64(l.y.Columns), l.factor.LogDet()/2
	for c := range l.y.Columns {
		variance := 1e-100 // a column may be constant
		for i := range l.y.Rows {
			variance += l.y.At(i, c) * l.alpha.At(i, c) / n
		}
		if !(variance > 0) {
			return math.Inf(1)
		}
		cost += n / 2 * math.Log(variance) / columns
		for i := range l.y.Rows {
			l.alpha.Row(i)[c] /= math.Sqrt(variance * columns)
		}
	}
	return cost
}

// gradient writes that of the latest cost, which must be finite, in the kernel's logarithms. With W = C⁻¹ − α·αᵀ,
// it is Σ_{j<i} W_ij·∂k_ij, and ½·noise·tr W for the noise.
func (l *likelihood) gradient(dst []float64) {
	n, d, k := l.x.Rows, l.x.Columns, l.kernel
	l.factor.Invert(l.inverse)
	alphaT := l.alpha.T().Clone()
	for lo := 0; lo < n; lo += dense.Band {
		hi := min(lo+dense.Band, n)
		w := l.inverse.RowRange(lo, hi).ColumnRange(0, hi)
		dense.SubtractProduct(w, l.alpha.RowRange(lo, hi), alphaT.ColumnRange(0, hi))
	}
	clear(dst)
	for i := range n {
		dst[d] += k.Noise * l.inverse.At(i, i) / 2
	}
	var dz dense.Matrix
	if k.Family == ANOVA {
		dz = k.anovaGradient(dst[d+1:], l.inverse, l.z)
	} else {
		dz = l.radialGradient(l.inverse)
	}
	dBends := dst[len(dst)-len(k.Bends):]
	for i := range n {
		for c, z := range l.z.rows.Row(i) {
			dst[c] -= dz.At(i, c) * z
		}
		for c, b := range k.Bends {
			shape, _ := bendShape(l.x.At(i, c))
			dBends[c] += dz.At(i, c) * shape / k.Lengths[c] * (1 - b*b) / 2
		}
	}
}

// radialGradient returns that in each point, Σ_j H_ij·(z_j − z_i), where H = −W·dk/ds element by element.
func (l *likelihood) radialGradient(w dense.Matrix) dense.Matrix {
	n, z, dz := l.x.Rows, l.z.rows, dense.New(l.x.Rows, l.x.Columns)
	sums, scratch := make([]float64, n), make([]float64, n) // of H, along row i and down column i
	for lo := 0; lo < n; lo += dense.Band {
		hi := min(lo+dense.Band, n)
		h := l.band.RowRange(0, hi-lo).ColumnRange(0, hi)
		declines[l.kernel.Family].between(h, l.z.part(lo, hi), l.z.part(0, hi), scratch)
		for i := lo; i < hi; i++ {
			row := h.Row(i - lo)
			floats.Mul(row[:i], w.Row(i)[:i])
			clear(row[i:])
			sums[i] += floats.Sum(row)
			floats.Add(sums[:hi], row)
		}
		dense.SubtractProduct(dz.RowRange(lo, hi), h, z.RowRange(0, hi))
		dense.SubtractProduct(dz.RowRange(0, hi), h.T(), z.RowRange(lo, hi))
	}
	for i, sum := range sums {
		floats.AddScaled(dz.Row(i), sum, z.Row(i))
		floats.Scale(-1, dz.Row(i))
	}
	return dz
}
