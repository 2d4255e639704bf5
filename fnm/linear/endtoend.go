package linear

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// Conjugate gradients stop at about this relative error in the energy norm, or fail after maxSteps.
const (
	tolerance = 1e-6
	maxSteps  = 1000
)

// An endToEndSampler draws the error of the posterior mean (15), trained on n samples, without drawing the samples.
//
// The inputs are the rows of Z Σ^½, with Z standard normal. By (16), the error e = Σ^½(f̄ − f) solves
//
//	(ZᵀZ + P) e = γ ZᵀΞ − P Σ^½ f,   P = γ²/(ΣΛ).
//
// Rotate the samples so that Ξ = χ_n·(1, 0, ..., 0). With z the first row of Z, ZᵀΞ is then χ_n z, and ZᵀZ is z zᵀ plus
// a wishart of n − 1 rows, of which each step of conjugate gradients draws one. It serves one goroutine at a time.
type endToEndSampler struct {
	n              int
	noise          float64
	scale          []float64 // Σ^½
	penalty        []float64 // P
	pull           []float64 // −P Σ^½ f
	preconditioner []float64

	first []float64 // z
	chi   float64
	rest  wishart

	residual, smoothed, direction, product []float64
}

// newEndToEndSampler takes the truth f and the eigenvalues of Σ and Λ, all [J].
func newEndToEndSampler(n int, truth, data, prior []float64, noise float64) *endToEndSampler {
	s := &endToEndSampler{n: n, noise: noise}
	for _, v := range []*[]float64{
		&s.scale, &s.penalty, &s.pull, &s.preconditioner, &s.first, &s.residual, &s.smoothed, &s.direction, &s.product,
	} {
		*v = make([]float64, len(truth))
	}
	for j, f := range truth {
		s.scale[j] = math.Sqrt(data[j])
		s.penalty[j] = noise * noise / (data[j] * prior[j])
		s.pull[j] = -s.penalty[j] * s.scale[j] * f
	}
	m := effectiveSamples(n, s.penalty)
	for j, p := range s.penalty {
		s.preconditioner[j] = 1 / (m + p)
	}
	return s
}

// effectiveSamples returns the m for which (m + P)⁻¹ is close to the mean of (ZᵀZ + P)⁻¹. Each mode that the data
// determine uses up a sample: m + Σ_j m/(m + P_j) = n. Taking m = n is slow where such modes outnumber the samples.
func effectiveSamples(n int, penalty []float64) (m float64) {
	// The left side is concave, so Newton's method climbs to the root from 0 and never passes it.
	for {
		excess, slope := m-float64(n), 1.0
		for _, p := range penalty {
			excess += m / (m + p)
			slope += p / (m + p) / (m + p)
		}
		step := -excess / slope
		if m += step; !(step > 1e-3*m) {
			return m
		}
	}
}

// draw writes f̄ − f to e, [J].
func (s *endToEndSampler) draw(e []float64, rng *rand.Rand) error {
	fillNormal(s.first, rng)
	s.chi = math.Sqrt(chiSquared(rng, s.n))
	s.rest.reset(rng, s.n-1)
	floats.AddScaledTo(s.residual, s.pull, s.noise*s.chi, s.first)
	err := s.solve(e)
	floats.Div(e, s.scale)
	return err
}

// apply writes (ZᵀZ + P) v to dst.
func (s *endToEndSampler) apply(dst, v []float64) {
	s.rest.apply(dst, v)
	along := floats.Dot(s.first, v)
	for j := range dst {
		dst[j] += along*s.first[j] + s.penalty[j]*v[j]
	}
}

// solve runs preconditioned conjugate gradients from e = 0, with the right-hand side in s.residual.
func (s *endToEndSampler) solve(e []float64) error {
	r, z, d, ad := s.residual, s.smoothed, s.direction, s.product
	clear(e)
	rz := floats.Dot(r, floats.MulTo(d, s.preconditioner, r))
	energy := 0.0 // eᵀ(ZᵀZ + P)e
	for range maxSteps {
		s.apply(ad, d)
		step := rz / floats.Dot(d, ad)
		floats.AddScaled(e, step, d)
		floats.AddScaled(r, -step, ad)
		energy += step * rz

		previous := rz
		rz = floats.Dot(r, floats.MulTo(z, s.preconditioner, r))
		if rz <= tolerance*tolerance*energy {
			return nil
		}
		floats.AddScaledTo(d, z, rz/previous, d)
	}
	return fmt.Errorf("the end-to-end estimator did not converge in %d steps at N = %d; raise the noise", maxSteps, s.n)
}
