package calibration

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/response"
)

const (
	// spareRuns is the number of held-out runs needed beyond one for each measured observable.
	spareRuns = 10
	// The model's error is at least this share of an observable's spread over the prior: some hundred roundings of
	// float32. Were rounding the whole error, Φ would be rough on its own scale, and no step would be accepted.
	roundingShare = 2e-5
)

// A modelError describes the solver's measured observables, given the model's y:
//
//	solver = y + bias + trend·(y − centre) + e,    e ~ N(0, covariance).
//
// Without the trend, the error of a model that is too flat would pass for noise, and intervals would miss the truth.
type modelError struct {
	bias, centre []float64
	trend        *mat.Dense
	covariance   mat.SymDense
}

// fitModelError regresses the held-out residuals on r principal components of the predictions. The covariance is that
// of the next residual given n of them, a Student distribution, and so it grows as the runs get few.
func fitModelError(fits []Fit, h response.HeldOut) (*modelError, error) {
	n, _ := h.True.Dims()
	k := len(fits)
	if n < k+spareRuns {
		return nil, fmt.Errorf("the model's error in %d measured observables takes at least %d held-out runs, "+
			"and there are %d", k, k+spareRuns, n)
	}
	m := &modelError{trend: mat.NewDense(k, k, nil)}
	residuals, predictions, spreads := mat.NewDense(n, k, nil), mat.NewDense(n, k, nil), make([]float64, k)
	for i, f := range fits {
		residual, y := mat.Col(nil, f.at, h.True), mat.Col(nil, f.at, h.Predicted)
		spreads[i] = stat.StdDev(residual, nil)
		floats.Sub(residual, y)
		m.bias = append(m.bias, stat.Mean(residual, nil))
		m.centre = append(m.centre, stat.Mean(y, nil))
		floats.AddConst(-m.bias[i], residual)
		floats.AddConst(-m.centre[i], y)
		residuals.SetCol(i, residual)
		predictions.SetCol(i, y)
	}
	r := m.removeTrend(residuals, predictions, spreads, (n-k-spareRuns)/4)
	studentFactor := (1 + 1/float64(n)) * float64(n-2) / float64(n-r-2) / float64(n-r-k-2)
	m.covariance.SymOuterK(studentFactor, residuals.T())
	for i, spread := range spreads {
		m.covariance.SetSym(i, i, m.covariance.At(i, i)+square(roundingShare*spread))
	}
	return m, nil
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
