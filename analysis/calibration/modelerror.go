package calibration

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// spareRuns is the number of held-out runs needed beyond one for each measured observable.
	spareRuns = 10
	// The model's error is at least this share of an observable's spread over the prior: some hundred roundings of
	// float32. Were rounding the whole error, Φ would be rough on its own scale, and no step would be accepted.
	roundingShare = 2e-5
)

// A modelError describes the solver's measured components, given the model's y:
//
//	solver = y + bias + trend·(y − centre) + τ·e,    e ~ N(0, covariance).
//
// Without the trend, the error of a model that is too flat would pass for noise, and intervals would miss the truth.
// The size τ is 1, unless the runs show that the model is far worse in some places than in others.
type modelError struct {
	bias, centre []float64
	trend        *mat.Dense
	covariance   mat.SymDense
	// growth is the slope of log τ² in the upper tail of a standard normal coordinate, or 0.
	growth float64
}

// fitModelError regresses the held-out residuals on r principal components of the predictions. The covariance is that
// of the next residual given n of them, a Student distribution, and so it grows as the runs get few. It overwrites both
// matrices.
func fitModelError(residuals, predictions *mat.Dense) (*modelError, error) {
	n, k := residuals.Dims()
	m, spreads := &modelError{trend: mat.NewDense(k, k, nil)}, make([]float64, k)
	for i := range k {
		residual, y := mat.Col(nil, i, residuals), mat.Col(nil, i, predictions)
		spreads[i] = stat.StdDev(residual, nil)
		floats.Sub(residual, y)
		m.bias = append(m.bias, stat.Mean(residual, nil))
		m.centre = append(m.centre, stat.Mean(y, nil))
		floats.AddConst(-m.bias[i], residual)
		floats.AddConst(-m.centre[i], y)
		residuals.SetCol(i, residual)
		predictions.SetCol(i, y)
	}
	if !(floats.Dot(spreads, spreads) < math.Inf(1)) {
		return nil, errOutOfRange
	}
	r := m.removeTrend(residuals, predictions, spreads, (n-k-spareRuns)/4)
	studentFactor := (1 + 1/float64(n)) * float64(n-2) / float64(n-r-2) / float64(n-r-k-2)
	m.covariance.SymOuterK(studentFactor, residuals.T())
	for i, spread := range spreads {
		m.covariance.SetSym(i, i, m.covariance.At(i, i)+square(roundingShare*spread))
	}
	m.fitGrowth(residuals, studentFactor, float64(n-r-k-1))
	return m, nil
}

// fitGrowth measures each residual against the covariance of the others. If the worst is beyond what normal errors
// give, τ is as large once in as many runs.
func (m *modelError) fitGrowth(residuals *mat.Dense, studentFactor, freedom float64) {
	var cholesky mat.Cholesky
	if !cholesky.Factorize(&m.covariance) { // a component is exact
		return
	}
	n, k := residuals.Dims()
	worst, zero := 0.0, mat.NewVecDense(k, nil)
	for i := range n {
		worst = max(worst, square(stat.Mahalanobis(residuals.RowView(i), zero, &cholesky)))
	}
	worst /= (1 - studentFactor*worst) * float64(k)
	chance := distuv.F{D1: float64(k), D2: freedom}.Survival(worst * studentFactor * freedom)
	if float64(n)*chance < 10*doubtful {
		m.growth = math.Log(worst) / distuv.UnitNormal.Quantile(1-1/float64(n+1))
	}
}

// size returns τ², a smooth max(1, exp(growth·w)), and the slope of its logarithm.
func (m *modelError) size(w float64) (size, logSlope float64) {
	const sharpness = 4
	softened := max(w, 0) + math.Log1p(math.Exp(-sharpness*math.Abs(w)))/sharpness
	return math.Exp(m.growth * softened), m.growth / (1 + math.Exp(-sharpness*w))
}

// removeTrend fits the trend to centred rows, subtracts it, and returns the number of components that it used.
func (m *modelError) removeTrend(residuals, predictions *mat.Dense, spreads []float64, most int) int {
	const smallest = 1e-3 // of a component's deviation; the observables have 1
	standardise := func(i int, v float64) float64 {
		if spreads[i] == 0 {
			return 0
		}
		return v / spreads[i]
	}
	var standard, coefficients, explained mat.Dense
	standard.Apply(func(_, i int, v float64) float64 { return standardise(i, v) }, predictions)
	var svd mat.SVD
	if !svd.Factorize(&standard, mat.SVDThin) {
		return 0
	}
	n, _ := standard.Dims()
	rank := min(floats.Count(func(s float64) bool { return s > smallest*math.Sqrt(float64(n)) }, svd.Values(nil)), most)
	if rank > 0 {
		svd.SolveTo(&coefficients, residuals, rank)
		explained.Mul(&standard, &coefficients)
		residuals.Sub(residuals, &explained)
		m.trend.Apply(func(_, j int, v float64) float64 { return standardise(j, v) }, coefficients.T())
	}
	return rank
}
