package linear

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Posterior holds the mean and the variance of each coefficient, [J].
type Posterior struct{ Mean, Variance []float64 }

// maxSystem bounds the order of the matrix that EndToEnd factorises.
const maxSystem = 8192

// EndToEnd returns the posterior (15) of f, given inputs u, [N][J], and outputs y_n = ⟨f, u_n⟩ + noise·ξ_n, [N], under
// the prior f_j ~ N(0, prior_j). It solves a system of order min(N, J).
func EndToEnd(u mat.Matrix, y, prior []float64, noise float64) (Posterior, error) {
	n, modes := u.Dims()
	if len(y) != n {
		return Posterior{}, fmt.Errorf("there are %d inputs but %d outputs", n, len(y))
	}
	if err := checkPrior(prior, modes, noise); err != nil {
		return Posterior{}, err
	}
	if min(n, modes) > maxSystem {
		return Posterior{}, fmt.Errorf("there are %d samples of %d modes; one of the two must be at most %d",
			n, modes, maxSystem)
	}
	// With B = S Λ^½/γ and f = Λ^½ w, the model is Y/γ = B w + Ξ, in which w and Ξ are standard normal.
	var b mat.Dense
	b.Apply(func(_, j int, u float64) float64 { return u * math.Sqrt(prior[j]) / noise }, u)
	solve := primal
	if n < modes {
		solve = dual
	}
	p, err := solve(&b, mat.NewVecDense(n, y))
	if err != nil {
		return Posterior{}, fmt.Errorf("the inputs are not finite, or too large for noise %g: %w", noise, err)
	}
	for j := range prior {
		p.Mean[j] *= math.Sqrt(prior[j]) / noise
		p.Variance[j] *= prior[j]
	}
	return p.checked()
}

// checked returns p, unless data that were not finite have spoilt it.
func (p Posterior) checked() (Posterior, error) {
	if !(floats.Norm(p.Mean, 1) <= math.MaxFloat64) {
		return Posterior{}, errors.New("the inputs or outputs are not finite, or too large")
	}
	return p, nil
}

// primal is (16): the covariance is C = (BᵀB + I)⁻¹ and the mean is C Bᵀy.
func primal(b *mat.Dense, y mat.Vector) (Posterior, error) {
	covariance, err := shiftedGramInverse(b.T())
	if err != nil {
		return Posterior{}, err
	}
	var moment, mean mat.VecDense
	moment.MulVec(b.T(), y)
	mean.MulVec(covariance, &moment)
	variance := make([]float64, mean.Len())
	for j := range variance {
		variance[j] = covariance.At(j, j)
	}
	return Posterior{mean.RawVector().Data, variance}, nil
}

// dual is (42) and (43): with the gain A = Bᵀ(BBᵀ + I)⁻¹, the mean is A y and the covariance is I − A B.
func dual(b *mat.Dense, y mat.Vector) (Posterior, error) {
	inverse, err := shiftedGramInverse(b)
	if err != nil {
		return Posterior{}, err
	}
	var gain mat.Dense
	var mean mat.VecDense
	gain.Mul(b.T(), inverse)
	mean.MulVec(&gain, y)
	variance := make([]float64, mean.Len())
	for j := range variance {
		variance[j] = max(1-mat.Dot(gain.RowView(j), b.ColView(j)), 0)
	}
	return Posterior{mean.RawVector().Data, variance}, nil
}

// shiftedGramInverse returns (AAᵀ + I)⁻¹.
func shiftedGramInverse(a mat.Matrix) (*mat.SymDense, error) {
	var gram mat.SymDense
	gram.SymOuterK(1, a)
	for i := range gram.SymmetricDim() {
		gram.SetSym(i, i, gram.At(i, i)+1)
	}
	var factor mat.Cholesky
	if !factor.Factorize(&gram) {
		return nil, errors.New("their Gram matrix has no Cholesky factor")
	}
	return &gram, factor.InverseTo(&gram)
}

// FullField returns the posterior (27) of the eigenvalues l of L, given inputs u and outputs y_nj = l_j u_nj +
// noise·η_nj, both [N][J], under the prior l_j ~ N(0, prior_j).
func FullField(u, y mat.Matrix, prior []float64, noise float64) (Posterior, error) {
	n, modes := u.Dims()
	if rows, columns := y.Dims(); rows != n || columns != modes {
		return Posterior{}, fmt.Errorf("the inputs have shape [%d %d] but the outputs [%d %d]", n, modes, rows, columns)
	}
	if err := checkPrior(prior, modes, noise); err != nil {
		return Posterior{}, err
	}
	p := Posterior{make([]float64, modes), make([]float64, modes)}
	uj, yj := make([]float64, n), make([]float64, n)
	for j := range modes {
		mat.Col(uj, j, u)
		mat.Col(yj, j, y)
		p.Mean[j], p.Variance[j] = eigenvaluePosterior(floats.Dot(uj, uj), floats.Dot(uj, yj), prior[j], noise)
	}
	return p.checked()
}

// eigenvaluePosterior needs only the sums uu = Σ_n u_nj² and uy = Σ_n u_nj y_nj of a mode's data.
func eigenvaluePosterior(uu, uy, prior, noise float64) (mean, variance float64) {
	precision := uu + noise*noise/prior
	return uy / precision, noise * noise / precision
}

// Observe turns a posterior of the eigenvalues of L into that of q∘L, whose mean is the plug-in estimator (28).
func (p Posterior) Observe(q Observable) Posterior {
	f := Posterior{slices.Clone(p.Mean), slices.Clone(p.Variance)}
	for j, qj := range sequence(len(p.Mean), q.Coefficient) {
		f.Mean[j] *= qj
		f.Variance[j] *= qj * qj
	}
	return f
}

func checkPrior(prior []float64, modes int, noise float64) error {
	invalid := func(x float64) bool { return !(x > 0 && x <= math.MaxFloat64) }
	switch {
	case len(prior) != modes:
		return fmt.Errorf("the inputs have %d modes but the prior has %d", modes, len(prior))
	case slices.ContainsFunc(prior, invalid):
		return errors.New("the prior's variances must be positive and finite")
	case invalid(noise):
		return fmt.Errorf("the noise is %g; it must be positive and finite", noise)
	}
	return nil
}
