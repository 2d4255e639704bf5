package mcmc

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A metric is a square root of the posterior's covariance, L = I + Σ_k (s_k − 1)·u_k·u_kᵀ, for orthonormal directions
// u_k and scales s_k. In all other directions it has the prior's scale. The zero value is I.
type metric struct {
	directions *mat.Dense // a row for each
	scales     []float64
}

// apply writes L·v to dst, which must not be v.
func (m metric) apply(dst, v []float64) {
	copy(dst, v)
	for k, scale := range m.scales {
		u := m.directions.RawRowView(k)
		floats.AddScaled(dst, (scale-1)*floats.Dot(u, v), u)
	}
}

// metricOf returns the root of a covariance, and whether that is positive definite.
func metricOf(covariance mat.Matrix) (metric, bool) {
	var svd mat.SVD
	if !(mat.Norm(covariance, 1) < math.Inf(1)) || !svd.Factorize(covariance, mat.SVDThinV) {
		return metric{}, false
	}
	var v mat.Dense
	svd.VTo(&v)
	m := metric{mat.DenseCopyOf(v.T()), svd.Values(nil)}
	for k, variance := range m.scales {
		m.scales[k] = math.Sqrt(variance)
	}
	return m, m.scales[len(m.scales)-1] > 1e-8*m.scales[0]
}

// power returns Σ_k s_kᵖ·u_k·u_kᵀ.
func (m metric) power(p float64) *mat.Dense {
	var scaled, result mat.Dense
	scaled.Apply(func(k, _ int, u float64) float64 { return u * math.Pow(m.scales[k], p) }, m.directions)
	result.Mul(m.directions.T(), &scaled)
	return &result
}

// fitMetric learns from the states' gradients as well as their positions. It works in the span of the misfit's
// gradients, outside which the posterior is the prior. There it takes the covariance Σ that solves
//
//	Σ·Cov(∇log π)·Σ = Cov(w),
//
// which for a Gaussian is exact from a few states, however little the chain has moved.
func fitMetric(window []State) (metric, bool) {
	positions, gradients := stack(window)
	basis := informedDirections(gradients)
	if basis == nil {
		return metric{}, true
	}
	var w, g, between, covariance, directions mat.Dense
	w.Mul(positions, basis)
	g.Mul(gradients, basis)
	g.Add(&g, &w)
	ofGradients, ok := metricOf(covarianceOf(&g))
	if !ok {
		return metric{}, false
	}
	root, inverseRoot := ofGradients.power(1), ofGradients.power(-1)
	between.Product(root, covarianceOf(&w), root)
	ofBetween, ok := metricOf(&between)
	if !ok {
		return metric{}, false
	}
	covariance.Product(inverseRoot, ofBetween.power(1), inverseRoot)
	m, ok := metricOf(&covariance)
	if ok {
		directions.Mul(m.directions, basis.T())
	}
	return metric{&directions, m.scales}, ok
}

// informedDirections returns orthonormal columns along which the gradients are not small beside the prior's, or nil.
// There are at most half as many as gradients.
func informedDirections(gradients *mat.Dense) mat.Matrix {
	const small = 0.3
	n, dim := gradients.Dims()
	var svd mat.SVD
	if !svd.Factorize(gradients, mat.SVDThinV) {
		return nil
	}
	rank := min(floats.Count(func(s float64) bool { return s > small*math.Sqrt(float64(n)) }, svd.Values(nil)), n/2)
	if rank == 0 {
		return nil
	}
	var v mat.Dense
	svd.VTo(&v)
	return v.Slice(0, dim, 0, rank)
}

func stack(window []State) (positions, gradients *mat.Dense) {
	positions = mat.NewDense(len(window), len(window[0].W), nil)
	gradients = mat.NewDense(len(window), len(window[0].W), nil)
	for i, s := range window {
		positions.SetRow(i, s.W)
		gradients.SetRow(i, s.gradient)
	}
	return positions, gradients
}

func covarianceOf(rows mat.Matrix) *mat.SymDense {
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, rows, nil)
	return &covariance
}
