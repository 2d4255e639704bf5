// Package advdiff solves the advection-diffusion problem of Huang, Nelsen and Trautner, "An operator learning
// perspective on parameter-to-observable maps", Section 5.1. On the unit square, from φ = 0 and with ∂φ/∂n = 0,
//
//	∂φ/∂t + ∂(uφ)/∂x1 − κΔφ = 5·G(x1 − 0.2)·G(x2 − 0.5),
//
// where G is the normal density of width σ. The state is φ after 75 implicit Euler steps.
//
// The velocity u depends on x1 alone, so with k = 2πm each term of φ = Σ_m a_m·φ_m(x1)·cos k(x2 − ½) solves
//
//	∂φ_m/∂t + (uφ_m − κφ_m′)′ + κk²φ_m = G(x1 − 0.2),
//
// and a_m are the cosine coefficients of 5·G(x2 − 0.5).
package advdiff

import (
	"math"

	"fnmflow/quantity"
)

const (
	diffusivity    = 0.05 // κ
	sourceStrength = 5
	sourceX1       = 0.2
	sourceWidth    = 0.02 // σ
	timeStep       = 0.01 // Δt
	timeSteps      = 75

	// modeCount is the number of cosines kept. The first one dropped has a_m = 6e-4·a_0, and diffusion damps it.
	modeCount = 32
)

// Name is the problem's name in data sets.
const Name = "advdiff"

// The names of the problem's columns.
const (
	ParameterColumn = "z"
	VelocityColumn  = "velocity"
	StateColumn     = "state"
	MomentsColumn   = "moments"
)

// Prior returns the distribution of the velocity, cut off after dim Karhunen-Loève terms.
func Prior(dim int) quantity.Prior {
	return quantity.Prior{
		Kind: quantity.MaternKL, Column: ParameterColumn, Dim: dim, Low: -1, High: 1,
		Field: VelocityColumn, Mean: 3, LengthScale: 0.25,
	}
}

// PriorAxis returns the points at which to expand a sample of Prior(dim) for the solver: twelve to a wavelength of the
// last term, but no more than 1025, since the terms that are too fine for those are under 1e-5.
func PriorAxis(dim int) quantity.Axis {
	intervals := 2 * minCells
	for intervals < min(6*dim, 1024) {
		intervals *= 2
	}
	return x1Axis(intervals + 1)
}

// Observable returns the problem's observable, the moments of the state.
func Observable() quantity.Observable {
	return quantity.Observable{Kind: quantity.Moments, Column: MomentsColumn, Fields: []string{StateColumn}}
}

// Velocity describes the velocity on n evenly spaced points.
func Velocity(n int) quantity.Quantity {
	return quantity.Quantity{Name: VelocityColumn, Axes: []quantity.Axis{x1Axis(n)}}
}

// State describes the state on n × n evenly spaced points.
func State(n int) quantity.Quantity {
	return quantity.Quantity{Name: StateColumn, Axes: []quantity.Axis{x1Axis(n), quantity.UniformAxis("x2", n, 0, 1)}}
}

func x1Axis(n int) quantity.Axis { return quantity.UniformAxis("x1", n, 0, 1) }

// wavenumber returns k for mode m.
func wavenumber(m int) float64 { return 2 * math.Pi * float64(m) }

// decayRate returns κk², the rate at which diffusion along x2 damps mode m.
func decayRate(m int) float64 { return diffusivity * wavenumber(m) * wavenumber(m) }

// amplitude returns a_m. The walls are 25σ from the source, so it is the Fourier transform of a whole Gaussian.
func amplitude(m int) float64 {
	if m == 0 {
		return sourceStrength
	}
	ks := wavenumber(m) * sourceWidth
	return 2 * sourceStrength * math.Exp(-ks*ks/2)
}

// cumulativeSource returns the integral of G(x1 − 0.2) up to x1.
func cumulativeSource(x1 float64) float64 {
	return math.Erfc((sourceX1-x1)/(sourceWidth*math.Sqrt2)) / 2
}
