package mcmc

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// logMass estimates the log of the posterior's mass around a point of least misfit, up to a constant (Laplace). With
// the largest curvatures λ_k of Φ there, and their directions u_k, it is
//
//	−Φ − Σ_k [(u_k·w)²·λ_k/(1 + λ_k) + log(1 + λ_k)]/2.
//
// The two terms of the sum are the prior and the volume. Directions that the data ignore add nothing.
func logMass(at *State, misfit Misfit, informed int, random *rand.Rand) float64 {
	const mostDirections = 64
	rank := min(informed, len(at.W), mostDirections)
	probes := mat.NewDense(rank, len(at.W), nil)
	fillNormal(probes.RawMatrix().Data, random)
	var span, svd mat.SVD
	var basis, hessian, u mat.Dense
	if !span.Factorize(gradientChanges(at, misfit, probes), mat.SVDThinV) {
		return -at.Misfit
	}
	span.VTo(&basis)
	hessian.Mul(gradientChanges(at, misfit, basis.T()), &basis)
	if !svd.Factorize(&hessian, mat.SVDThinV) {
		return -at.Misfit
	}
	svd.VTo(&u)
	var w mat.Dense
	w.Product(mat.NewDense(1, len(at.W), at.W), &basis, &u)
	sum := 0.0
	for k, curvature := range svd.Values(nil) {
		sum += w.At(0, k)*w.At(0, k)*curvature/(1+curvature) + math.Log1p(curvature)
	}
	return -at.Misfit - sum/2
}

// gradientChanges returns ∇²Φ times each row of directions, by differences on a side where the density is not zero.
func gradientChanges(at *State, misfit Misfit, directions mat.Matrix) *mat.Dense {
	n, dim := directions.Dims()
	changes, moved := mat.NewDense(n, dim, nil), newState(dim)
	for i := range n {
		for _, step := range []float64{1e-4, -1e-4} {
			floats.AddScaledTo(moved.W, at.W, step, mat.Row(nil, i, directions))
			if !math.IsInf(misfit(moved.gradient, moved.W), 1) {
				floats.Scale(1/step, floats.SubTo(changes.RawRowView(i), moved.gradient, at.gradient))
				break
			}
		}
	}
	return changes
}
