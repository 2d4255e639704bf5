package support

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// chance is the probability with which failures at random pass for a region.
const chance = 1e-3

// discriminate returns the direction in which the odds of failure grow, by logistic regression, or nil if they grow no
// more than by chance. z is [values][rows], and its first rows are the solved ones.
func discriminate(z *mat.Dense, solved int) []float64 {
	const steps, ridge = 25, 1e-3
	size, rows := z.Dims()
	coefficients := mat.NewVecDense(size+1, nil) // the last is the intercept
	x := mat.NewVecDense(size+1, nil)
	x.SetVec(size, 1)
	likelihood := 0.0
	for range steps {
		gradient, hessian := mat.NewVecDense(size+1, nil), mat.NewSymDense(size+1, nil)
		gradient.ScaleVec(-ridge, coefficients)
		for k := range size + 1 {
			hessian.SetSym(k, k, ridge)
		}
		likelihood = 0
		for r := range rows {
			mat.Col(x.RawVector().Data[:size], r, z)
			sign := 1.0
			if r < solved {
				sign = -1
			}
			miss := 1 / (1 + math.Exp(sign*mat.Dot(coefficients, x)))
			likelihood += math.Log1p(-miss)
			gradient.AddScaledVec(gradient, sign*miss, x)
			hessian.SymRankOne(hessian, miss*(1-miss), x)
		}
		var factors mat.Cholesky
		if !factors.Factorize(hessian) || factors.SolveVecTo(gradient, gradient) != nil {
			return nil
		}
		coefficients.AddVec(coefficients, gradient)
	}
	share := float64(solved) / float64(rows)
	atRandom := float64(rows) * (share*math.Log(share) + (1-share)*math.Log1p(-share))
	direction := coefficients.RawVector().Data[:size]
	if !(2*(likelihood-atRandom) > distuv.ChiSquared{K: float64(size)}.Quantile(1-chance)) || floats.HasNaN(direction) {
		return nil
	}
	return direction
}
