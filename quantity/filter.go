package quantity

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A Filter carries values to another axis without the detail that is too fine for it, which sampling would mistake for
// something coarser. It samples the values, and corrects the samples so that their interpolant fits the values best in
// the L2 norm. Where the target is the finer, it only samples. Between even periodic axes, it cuts off the Fourier
// series. It serves one goroutine at a time.
type Filter struct {
	sample, restore Resampler
	weights         []float64 // of the source, or nil if that is nowhere finer
	corrected       []float64 // 1 at each point of the target where the source is finer, and else 0
	// mass is the Cholesky factor of restoreᵀ·diag(weights)·restore.
	mass           blas64.TriangularBand
	source, target []float64 // scratch
}

// Filter returns the Filter from a to the points of to.
func (a Axis) Filter(to Axis) *Filter {
	f := &Filter{sample: a.Interpolator(to), corrected: a.finerThan(to)}
	if !slices.Contains(f.corrected, 1) {
		return f
	}
	f.restore, f.weights = to.Interpolator(a), a.Weights()
	f.source, f.target = make([]float64, a.Len()), make([]float64, to.Len())
	f.mass, _ = lapack64.Pbtrf(f.massOn(to)) // it is positive definite
	return f
}

// finerThan returns, for each point of other, 1 if a is more closely spaced there, and else 0.
func (a Axis) finerThan(other Axis) []float64 {
	own, finer := make([]float64, other.Len()), make([]float64, other.Len())
	a.Resampler(other, 2).Apply(own, a.spacings())
	for j, spacing := range other.spacings() {
		if own[j] < (1-evenness)*spacing {
			finer[j] = 1
		}
	}
	return finer
}

// massOn returns the mass matrix of the corrected points. Without ends, the interpolants of single points are nearly
// orthogonal, so it is the diagonal of their weights.
func (f *Filter) massOn(to Axis) blas64.SymmetricBand {
	const ridge = 0.01 // of a point's weight; it bounds the gain where the source is hardly finer
	n, diagonal := to.Len(), to.spacings()
	if to.IsPeriodic() {
		return blas64.SymmetricBand{N: n, Uplo: blas.Upper, Stride: 1, Data: diagonal}
	}
	bands := make([]float64, n*Wide)
	for j, weight := range diagonal {
		bands[j*Wide] = ridge * weight
	}
	for i, stencil := range f.restore.stencils {
		for k, a := range stencil {
			for _, b := range stencil[k:] {
				bands[a.index*Wide+b.index-a.index] += f.weights[i] * a.weight * b.weight
			}
		}
	}
	return blas64.SymmetricBand{N: n, K: min(n, Wide) - 1, Uplo: blas.Upper, Stride: Wide, Data: bands}
}

// solve turns the integrals against each point's interpolant into the corrections, in place. That map is symmetric.
func (f *Filter) solve(x []float64) {
	floats.Mul(x, f.corrected)
	lapack64.Pbtrs(f.mass, blas64.General{Rows: len(x), Cols: 1, Stride: 1, Data: x})
	floats.Mul(x, f.corrected)
}

// Apply writes the filtered values to dst, which has the length of the target axis.
func (f *Filter) Apply(dst, values []float64) {
	f.sample.Apply(dst, values)
	if f.weights == nil {
		return
	}
	f.restore.Apply(f.source, dst)
	missed := floats.SubTo(f.source, values, f.source)
	floats.Mul(missed, f.weights)
	f.restore.Transpose(f.target, missed)
	f.solve(f.target)
	floats.Add(dst, f.target)
}

// Transpose writes the product of the transpose of Apply's matrix and dTarget to dst, which has the source's length.
func (f *Filter) Transpose(dst, dTarget []float64) {
	if f.weights == nil {
		f.sample.Transpose(dst, dTarget)
		return
	}
	copy(f.target, dTarget)
	f.solve(f.target)
	dMissed := f.source
	f.restore.Apply(dMissed, f.target)
	floats.Mul(dMissed, f.weights)
	f.restore.Transpose(f.target, dMissed)
	f.sample.Transpose(dst, floats.SubTo(f.target, dTarget, f.target))
	floats.Add(dst, dMissed)
}
