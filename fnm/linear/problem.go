// Package linear is the statistical theory of Section 4 of Huang, Nelsen and Trautner, whose equation numbers it cites.
// A linear map f = q∘L, an observable q of a field L u, is learned from N noisy samples: end to end from the numbers
// f(u), or from the full fields L u, to which q is applied afterwards.
//
// A function on (0, 1) is its first J coefficients in the basis φ_j(x) = √2 sin(jπx), in which L and all covariances
// are diagonal. Index 0 of a slice holds j = 1.
package linear

import "math"

// The point at which a field and its derivative are observed. It is irrational, so no φ_j vanishes there.
const x0 = math.Sqrt2 / 2

// An Observable is a linear functional q whose coefficients decay as |q(φ_j)|² ≲ j^(−2r−1).
type Observable struct {
	Name string
	// R is the regularity r. The functional is continuous on L² if it is positive.
	R float64
	// Coefficient returns q(φ_j).
	Coefficient func(j float64) float64
}

// Observables are those of Remark 4.7, roughest first: h′(x₀), h(x₀) and ∫h.
var Observables = [...]Observable{
	{"derivative", -1.5, func(j float64) float64 { return math.Sqrt2 * j * math.Pi * math.Cos(j*math.Pi*x0) }},
	{"point", -0.5, func(j float64) float64 { return math.Sqrt2 * math.Sin(j*math.Pi*x0) }},
	{"mean", 0.5, func(j float64) float64 { return 2 * math.Sqrt2 * math.Mod(j, 2) / (j * math.Pi) }},
}

// poisson returns eigenvalue j of L, the solution operator of −h″ = u with h(0) = h(1) = 0.
func poisson(j float64) float64 { return 1 / (j * j * math.Pi * math.Pi) }

// poissonBeta is the regularity of those eigenvalues: they lie in H^β for every β below it.
const poissonBeta = 1.5

// Matern returns the first eigenvalues τ^(2ϑ−1)·(π²j² + τ²)^(−ϑ) of a Matérn-like covariance (41).
func Matern(modes int, tau, theta float64) []float64 {
	return sequence(modes, func(j float64) float64 {
		return math.Pow(tau, 2*theta-1) * math.Pow(math.Pi*math.Pi*j*j+tau*tau, -theta)
	})
}

// sequence returns term(1), ..., term(modes).
func sequence(modes int, term func(j float64) float64) []float64 {
	terms := make([]float64, modes)
	for i := range terms {
		terms[i] = term(float64(i + 1))
	}
	return terms
}
