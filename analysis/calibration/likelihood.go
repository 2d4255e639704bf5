package calibration

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
)

// A likelihood says that measured = solver + noise, with the solver given by the modelError and noise ~ N(0, diag σ²):
//
//	Φ = |U⁻ᵀ·(E[solver | y] − measured)|²/2,    UᵀU = covariance + diag σ².
type likelihood struct {
	*modelError
	fits []Fit
	root mat.TriDense // U
}

// newLikelihood enters the model's error in the fits.
func newLikelihood(fits []Fit, h response.HeldOut) (*likelihood, error) {
	m, err := fitModelError(fits, h)
	if err != nil {
		return nil, err
	}
	total := mat.NewSymDense(len(fits), nil)
	total.CopySym(&m.covariance)
	for i, f := range fits {
		fits[i].Bias, fits[i].ModelError = m.bias[i], math.Sqrt(total.At(i, i))
		total.SetSym(i, i, total.At(i, i)+f.Noise*f.Noise)
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(total) {
		return nil, errors.New("the noise and the model's error are too small or too large to be squared; " +
			"change the units")
	}
	l := &likelihood{modelError: m, fits: fits}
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

	x, slopes, y, dy []float64
	// These have a value for each fit. fitted is E[solver | y].
	fitted, residual, scratch []float64
}

func (l *likelihood) newEvaluator(
	ctx context.Context, fail func(error), s *response.Surrogate, model response.Map,
) *evaluator {
	dim, width, k := s.Space.Dim(), len(s.Names), len(l.fits)
	return &evaluator{
		likelihood: l, space: s.Space, model: model, ctx: ctx, fail: fail,
		x: make([]float64, dim), slopes: make([]float64, dim), y: make([]float64, width), dy: make([]float64, width),
		fitted: make([]float64, k), residual: make([]float64, k), scratch: make([]float64, k),
	}
}

func vector(v []float64) blas64.Vector { return blas64.Vector{N: len(v), Inc: 1, Data: v} }

// predict fills x, y and fitted.
func (e *evaluator) predict(w []float64) bool {
	e.space.FromNormal(e.x, e.slopes, w)
	if e.ctx.Err() != nil || artifacts.FirstNotFinite(e.x) >= 0 {
		return false
	}
	if !e.succeeded(e.model.Values(e.y, e.x), e.y) {
		return false
	}
	for i, f := range e.fits {
		e.fitted[i] = e.y[f.at] + e.bias[i]
		e.scratch[i] = e.y[f.at] - e.centre[i]
	}
	blas64.Gemv(blas.NoTrans, 1, e.trend.RawMatrix(), vector(e.scratch), 1, vector(e.fitted))
	return true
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
		e.residual[i] = e.fitted[i] - f.Measured
	}
	root, residual := e.root.RawTriangular(), vector(e.residual)
	blas64.Trsv(blas.Trans, root, residual)
	misfit := floats.Dot(e.residual, e.residual) / 2
	if math.IsNaN(misfit) {
		return math.Inf(1)
	}
	if gradient == nil {
		return misfit
	}
	blas64.Trsv(blas.NoTrans, root, residual)
	blas64.Gemv(blas.Trans, 1, e.trend.RawMatrix(), residual, 0, vector(e.scratch))
	for i, f := range e.fits {
		e.dy[f.at] = e.residual[i] + e.scratch[i]
	}
	if !e.succeeded(e.model.Gradient(gradient, e.dy, e.x), gradient) {
		return math.Inf(1)
	}
	floats.Mul(gradient, e.slopes)
	e.space.Copula.PullBack(gradient)
	return misfit
}
