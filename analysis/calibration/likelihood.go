package calibration

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
)

const (
	// spareRuns is the number of held-out runs needed beyond one for each measured observable.
	spareRuns = 10
	// The model's error is at least this share of an observable's spread over the prior: some hundred roundings of
	// float32. Were rounding the whole error, Φ would be rough on its own scale, and no step would be accepted.
	roundingShare = 2e-5
)

// A likelihood says that measured = y(x) + error + noise, with error ~ N(bias, C) and noise ~ N(0, diag σ²):
//
//	Φ = |U⁻ᵀ·(y(x) + bias − measured)|²/2,    UᵀU = C + diag σ².
type likelihood struct {
	fits []Fit
	root mat.TriDense // U
}

// newLikelihood takes bias and C from the held-out runs, and enters them in the fits. C is the covariance of the next
// residual given n of them, a Student distribution: their own covariance times (1 + 1/n)·(n − 1)/(n − k − 2).
func newLikelihood(fits []Fit, h response.HeldOut) (*likelihood, error) {
	n, _ := h.True.Dims()
	k := len(fits)
	if n < k+spareRuns {
		return nil, fmt.Errorf("the model's error in %d measured observables takes at least %d held-out runs, and there are %d", k, k+spareRuns, n)
	}
	residuals := mat.NewDense(n, k, nil)
	residuals.Apply(func(row, i int, _ float64) float64 {
		return h.True.At(row, fits[i].at) - h.Predicted.At(row, fits[i].at)
	}, residuals)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, residuals, nil)
	covariance.ScaleSym(float64((n+1)*(n-1))/float64(n*(n-k-2)), &covariance)
	for i := range fits {
		f, rounding := &fits[i], roundingShare*stat.StdDev(mat.Col(nil, fits[i].at, h.True), nil)
		f.Bias, f.ModelError = stat.Mean(mat.Col(nil, i, residuals), nil), math.Hypot(math.Sqrt(covariance.At(i, i)), rounding)
		covariance.SetSym(i, i, f.ModelError*f.ModelError+f.Noise*f.Noise)
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(&covariance) {
		return nil, errors.New("the noise and the model's error are too small or too large to be squared; change the units")
	}
	l := &likelihood{fits: fits}
	cholesky.UTo(&l.root)
	return l, nil
}

// An evaluator computes the likelihood in the prior's normal coordinates w. It serves one goroutine at a time.
type evaluator struct {
	*likelihood
	space *response.Space
	model response.Map
	// Once ctx is done, as it is after fail, every density is zero, and so the sampler returns quickly.
	ctx  context.Context
	fail func(error)

	x, slopes, y, dy, residual []float64
}

// predict fills x and y.
func (e *evaluator) predict(w []float64) bool {
	if e.space.FromNormal(e.x, e.slopes, w); e.ctx.Err() != nil || artifacts.FirstNotFinite(e.x) >= 0 {
		return false
	}
	return e.succeeded(e.model.Values(e.y, e.x), e.y)
}

func (e *evaluator) succeeded(err error, result []float64) bool {
	if err != nil {
		e.fail(err)
	}
	return err == nil && artifacts.FirstNotFinite(result) < 0
}

// misfit is an mcmc.Misfit.
func (e *evaluator) misfit(gradient, w []float64) float64 {
	if !e.predict(w) {
		return math.Inf(1)
	}
	for i, f := range e.fits {
		e.residual[i] = e.y[f.at] + f.Bias - f.Measured
	}
	root, residual := e.root.RawTriangular(), blas64.Vector{N: len(e.fits), Inc: 1, Data: e.residual}
	blas64.Trsv(blas.Trans, root, residual)
	misfit := floats.Dot(e.residual, e.residual) / 2
	if math.IsNaN(misfit) {
		return math.Inf(1)
	}
	if gradient == nil {
		return misfit
	}
	blas64.Trsv(blas.NoTrans, root, residual)
	for i, f := range e.fits {
		e.dy[f.at] = e.residual[i]
	}
	if !e.succeeded(e.model.Gradient(gradient, e.dy, e.x), gradient) {
		return math.Inf(1)
	}
	floats.Mul(gradient, e.slopes)
	return misfit
}
