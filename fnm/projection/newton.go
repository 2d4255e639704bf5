package projection

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// An operator writes T(x) to value and its derivative to derivative, [i][j] = ∂T_i/∂x_j.
type operator func(value []float64, derivative *mat.Dense, x []float64)

// A Solution says how well x = T(x) + f was solved. It says nothing about other solutions that there may be.
type Solution struct {
	Converged bool
	// Residual is ‖T(x) + f − x‖/(‖x‖ + ‖f‖ + ‖T(x)‖).
	Residual float64
	// Gap is the distance from 1 to the nearest eigenvalue of T′(x).
	// Near 0, the solution is sensitive to errors in f and T.
	Gap float64
}

// A newton solves x = T(x) + f by Newton's method, and shortens a step until it lowers the residual.
type newton struct {
	operator
	tolerance             float64
	value, misfit, origin []float64
	derivative            *mat.Dense
}

func newNewton(t operator, n int, tolerance float64) *newton {
	return &newton{t, tolerance, make([]float64, n), make([]float64, n), make([]float64, n), mat.NewDense(n, n, nil)}
}

// solve improves x in place.
func (s *newton) solve(x, f []float64) Solution {
	const maxSteps = 50
	s.evaluate(x, f)
	for steps := 0; steps < maxSteps && s.residual(x, f) > s.tolerance && s.step(x, f); {
		steps++
	}
	residual := s.residual(x, f)
	return Solution{residual <= s.tolerance, residual, s.gap()}
}

// evaluate sets the value, the derivative and the misfit T(x) + f − x, and returns the norm of the misfit.
func (s *newton) evaluate(x, f []float64) float64 {
	s.operator(s.value, s.derivative, x)
	floats.Sub(floats.AddTo(s.misfit, s.value, f), x)
	return floats.Norm(s.misfit, 2)
}

func (s *newton) residual(x, f []float64) float64 {
	terms := floats.Norm(x, 2) + floats.Norm(f, 2) + floats.Norm(s.value, 2)
	return floats.Norm(s.misfit, 2) / max(terms, math.SmallestNonzeroFloat64)
}

// step moves x along (I − T′)⁻¹·misfit. If that does not lower the misfit, it leaves x as it was and returns false.
func (s *newton) step(x, f []float64) bool {
	const shortest = 1e-3
	var direction mat.VecDense
	if direction.SolveVec(s.system(), mat.NewVecDense(len(x), s.misfit)) != nil {
		return false
	}
	before := floats.Norm(s.misfit, 2)
	copy(s.origin, x)
	for length := 1.0; length > shortest; length /= 2 {
		if s.evaluate(floats.AddScaledTo(x, s.origin, length, direction.RawVector().Data), f) < before {
			return true
		}
	}
	copy(x, s.origin)
	s.evaluate(x, f)
	return false
}

// system returns I − T′.
func (s *newton) system() *mat.Dense {
	var system mat.Dense
	system.Scale(-1, s.derivative)
	for i := range s.value {
		system.Set(i, i, 1+system.At(i, i))
	}
	return &system
}

// gap returns NaN if the derivative is not finite.
func (s *newton) gap() float64 {
	var spectrum mat.Eigen
	isFinite := floats.Norm(s.derivative.RawMatrix().Data, 1) <= math.MaxFloat64
	if !isFinite || !spectrum.Factorize(s.derivative, mat.EigenNone) {
		return math.NaN()
	}
	gap := math.Inf(1)
	for _, eigenvalue := range spectrum.Values(nil) {
		gap = min(gap, cmplx.Abs(eigenvalue-1))
	}
	return gap
}
