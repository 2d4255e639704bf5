package calibration

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/internal/lists"
)

// A likelihood says that the measured components are the solver's plus noise, with the solver's given by the
// modelError:
//
//	Φ = rᵀS⁻¹r/2 + log|S|/2 + the noises' own terms,    r = E[solver | y] − measured,    S = τ²·covariance + diag Fσ².
//
// After the parameters, w has a coordinate for each unknown noise σ, and one for τ if that varies.
type likelihood struct {
	*modelError
	noises []noise
	// uncorrected gives the model's components, and projection E[solver | y].
	uncorrected projection
	projection
	measured []float64
	// unknowns counts the coordinates after the parameters.
	unknowns int
	warnings []string
}

// A projection gives weights·y[read] + offsets.
type projection struct {
	read    []int
	weights *mat.Dense
	offsets []float64
}

func newLikelihood(measurements []Measurement, h response.HeldOut) (*likelihood, error) {
	l, all := &likelihood{}, seriesOf(measurements)
	components, err := reduceAll(all, h)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		n, warning, err := noiseOf(s)
		if err != nil {
			return nil, err
		}
		l.noises = append(l.noises, n)
		if warning != "" {
			l.warnings = append(l.warnings, warning)
		}
		if n.width > 0 {
			l.unknowns++
		}
	}
	l.project(components)
	if l.modelError, err = fitModelError(l.componentsOf(h.True), l.componentsOf(h.Predicted)); err != nil {
		return nil, err
	}
	if l.growth > 0 {
		l.unknowns++
	}
	l.correct()
	return l, nil
}

// project folds the sensors and the series' bases into the weights and the offsets.
func (l *likelihood) project(components int) {
	for _, n := range l.noises {
		for _, r := range n.readings {
			l.read = append(l.read, r.At...)
		}
	}
	l.read = slices.Compact(slices.Sorted(slices.Values(l.read)))
	l.weights = mat.NewDense(components, max(len(l.read), 1), nil)
	l.offsets, l.measured = make([]float64, components), make([]float64, components)
	for _, n := range l.noises {
		for c := range n.components() {
			weights := l.weights.RawRowView(n.first + c)
			for j, r := range n.readings {
				share := n.basis.At(c, j) / r.scale
				l.offsets[n.first+c] += share * r.Offset
				l.measured[n.first+c] += share * r.value
				for i, at := range r.At {
					position, _ := slices.BinarySearch(l.read, at)
					weights[position] += share * r.Weights[i]
				}
			}
		}
	}
}

// apply writes the components of y to dst. It overwrites picked.
func (p projection) apply(dst, picked, y []float64) {
	picked = lists.Pick(picked[:0], y, p.read)
	for c := range dst {
		dst[c] = p.offsets[c] + floats.Dot(p.weights.RawRowView(c)[:len(picked)], picked)
	}
}

func (l *likelihood) componentsOf(y *mat.Dense) *mat.Dense {
	components, picked := mat.NewDense(y.RawMatrix().Rows, len(l.offsets), nil), make([]float64, len(l.read))
	for i := range y.RawMatrix().Rows {
		l.apply(components.RawRowView(i), picked, y.RawRowView(i))
	}
	return components
}

// correct makes the weights and the offsets give the solver's components in place of the model's.
func (l *likelihood) correct() {
	l.uncorrected = projection{l.read, mat.DenseCopyOf(l.weights), slices.Clone(l.offsets)}
	var change mat.Dense
	change.Mul(l.trend, l.weights)
	l.weights.Add(l.weights, &change)
	fromCentre := floats.SubTo(make([]float64, len(l.offsets)), l.offsets, l.centre)
	for c := range l.offsets {
		l.offsets[c] += l.bias[c] + floats.Dot(l.trend.RawRowView(c), fromCentre)
	}
}

// An evaluator computes the likelihood in the prior's normal coordinates w. It serves one goroutine at a time.
type evaluator struct {
	*likelihood
	space *response.Space
	model response.Map
	// Once ctx is done, as it is after fail, every density is zero, and so the sampler returns quickly.
	ctx  context.Context
	fail func(error)

	x, slopes, y, dy, picked []float64
	// These have a value for each component. fitted is E[solver | y], and variances is the diagonal Fσ².
	fitted, residual, variances []float64
	// root is U, with UᵀU = S, at the unknowns in factored.
	root, inverse blas64.Triangular
	factored      []float64
	logRoot       float64 // log|U|
	// squares is rᵀS⁻¹r of the last misfit.
	squares float64
}

func (l *likelihood) newEvaluator(
	ctx context.Context, fail func(error), s *response.Surrogate, model response.Map,
) *evaluator {
	dim, width, k := s.Space.Dim(), len(s.Names), len(l.measured)
	triangle := func() blas64.Triangular { return mat.NewTriDense(k, mat.Upper, nil).RawTriangular() }
	return &evaluator{
		likelihood: l, space: s.Space, model: model, ctx: ctx, fail: fail,
		x: make([]float64, dim), slopes: make([]float64, dim), y: make([]float64, width), dy: make([]float64, width),
		fitted: make([]float64, k), residual: make([]float64, k), variances: make([]float64, k),
		picked: make([]float64, l.weights.RawMatrix().Cols), root: triangle(), inverse: triangle(),
	}
}

func vector(v []float64) blas64.Vector { return blas64.Vector{N: len(v), Inc: 1, Data: v} }

// predict fills x, y and fitted.
func (e *evaluator) predict(w []float64) bool {
	e.space.FromNormal(e.x, e.slopes, w[:len(e.x)])
	return e.predictAtX()
}

func (e *evaluator) predictAtX() bool {
	if e.ctx.Err() != nil || artifacts.FirstNotFinite(e.x) >= 0 || !e.succeeded(e.model.Values(e.y, e.x), e.y) {
		return false
	}
	e.apply(e.fitted, e.picked, e.y)
	return true
}

func (e *evaluator) succeeded(err error, result []float64) bool {
	if err != nil {
		e.fail(err)
	}
	return err == nil && artifacts.FirstNotFinite(result) < 0
}

// deviations calls visit with each noise and its σ, and returns τ².
func (l *likelihood) deviations(unknowns []float64, visit func(i int, deviation float64)) float64 {
	for i, n := range l.noises {
		w := 0.0
		if n.width > 0 {
			w, unknowns = unknowns[0], unknowns[1:]
		}
		visit(i, n.deviation(w))
	}
	if len(unknowns) == 0 {
		return 1
	}
	size, _ := l.size(unknowns[0])
	return size
}

// factor fills the variances and the root of S, and reports whether that is positive definite.
func (e *evaluator) factor(unknowns []float64) bool {
	if e.factored != nil && slices.Equal(unknowns, e.factored) {
		return true
	}
	k, s := len(e.measured), e.root.Data
	floats.ScaleTo(s, e.deviations(unknowns, func(i int, deviation float64) {
		n := e.noises[i]
		for c := n.first; c < n.first+n.components(); c++ {
			e.variances[c] = n.dependence * deviation * deviation
		}
	}), e.covariance.RawSymmetric().Data)
	for c, variance := range e.variances {
		s[c*k+c] += variance
	}
	e.factored, e.logRoot = nil, 0
	if _, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: k, Stride: k, Data: s}); !ok {
		return false
	}
	for c := 0; e.unknowns > 0 && c < k; c++ { // otherwise it is a constant
		e.logRoot += math.Log(s[c*k+c])
	}
	e.factored = append([]float64{}, unknowns...)
	return true
}

// whiten turns a difference d of components into U⁻ᵀd, and returns dᵀS⁻¹d.
func (e *evaluator) whiten(difference []float64) float64 {
	blas64.Trsv(blas.Trans, e.root, vector(difference))
	return floats.Dot(difference, difference)
}

// misfit is an mcmc.Misfit.
func (e *evaluator) misfit(gradient, w []float64) float64 {
	dim := len(e.x)
	if !e.predict(w) || !e.factor(w[dim:]) {
		return math.Inf(1)
	}
	e.squares = e.whiten(floats.SubTo(e.residual, e.fitted, e.measured))
	misfit, at := e.squares/2+e.logRoot, dim
	for _, n := range e.noises {
		if n.width > 0 {
			own, _ := n.misfit(w[at])
			misfit += own
			at++
		}
	}
	if math.IsNaN(misfit) {
		return math.Inf(1)
	}
	if gradient == nil {
		return misfit
	}
	blas64.Trsv(blas.NoTrans, e.root, vector(e.residual))
	blas64.Gemv(blas.Trans, 1, e.weights.RawMatrix(), vector(e.residual), 0, vector(e.picked))
	for i, at := range e.read {
		e.dy[at] = e.picked[i]
	}
	if !e.succeeded(e.model.Gradient(gradient[:dim], e.dy, e.x), gradient[:dim]) {
		return math.Inf(1)
	}
	floats.Mul(gradient[:dim], e.slopes)
	e.space.Copula.PullBack(gradient[:dim])
	e.slopesOfUnknowns(gradient[dim:], w[dim:])
	return misfit
}

// slopesOfUnknowns takes α = S⁻¹r in the residual. A part P of S has ∂Φ/∂log P = tr((S⁻¹ − ααᵀ)·P)/2, and these add up
// to (k − rᵀS⁻¹r)/2 over all parts, which gives that of the model's error.
func (e *evaluator) slopesOfUnknowns(gradient, unknowns []float64) {
	if len(unknowns) == 0 {
		return
	}
	k := len(e.measured)
	copy(e.inverse.Data, e.root.Data)
	lapack64.Trtri(e.inverse)
	ofModel, at := (float64(k)-e.squares)/2, 0
	for _, n := range e.noises {
		ofNoise := 0.0
		for c := n.first; c < n.first+n.components(); c++ {
			row := e.inverse.Data[c*k+c : (c+1)*k]
			ofNoise += (floats.Dot(row, row) - square(e.residual[c])) * e.variances[c] / 2
		}
		ofModel -= ofNoise
		if n.width > 0 {
			_, own := n.misfit(unknowns[at])
			gradient[at] = 2*n.width*ofNoise + own
			at++
		}
	}
	if e.growth > 0 {
		_, logSlope := e.size(unknowns[at])
		gradient[at] = ofModel * logSlope
	}
}
