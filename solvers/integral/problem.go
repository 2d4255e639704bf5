// Package integral solves a nonlinear Urysohn equation on [0, 1],
//
//	x(s) = f(s) + ∫ K(s, t, x(t)) dt,    K(s, t, u) = λ·exp(−(s − t)²/2ℓ²)/(1 + (u − s)²).
//
// Since ∫ |∂K/∂u| dt < 0.78, the integral operator is a contraction, and every forcing f has one solution x.
package integral

import (
	"fmt"
	"math"

	"fnmflow/quantity"
)

const (
	strength = 2    // λ
	reach    = 0.25 // ℓ
)

// The number of modes in the forcing, and the width of its layer.
const (
	DefaultModes = 12
	MaxModes     = 64
	MinLayer     = 1e-4
	MaxLayer     = 1.0
)

// Name is the problem's name in data sets.
const Name = "integral"

// The names of the problem's columns and of its axis.
const (
	ParameterColumn = "z"
	ForcingColumn   = "forcing"
	SolutionColumn  = "solution"
	AxisName        = "s"
)

// Prior returns the distribution of the coefficients z of a [Forcing].
func Prior(modes int) quantity.Prior {
	return quantity.Prior{Kind: quantity.Uniform, Column: ParameterColumn, Dim: modes, Low: -1, High: 1}
}

// A Forcing is the family of functions
//
//	f(s) = Σ_{j<Modes} z_j·cos(jπ·ξ(s))/(1 + j)².
//
// Without a Layer, ξ = s. With one of width δ, half of the range of ξ is spent in a boundary layer at s = 0:
//
//	ξ = ½·s + ½·(1 − exp(−s/δ))/(1 − exp(−1/δ)).
type Forcing struct {
	Modes int
	Layer float64
}

// Validate reports the first setting that is out of range.
func (f Forcing) Validate() error {
	if f.Modes < 1 || f.Modes > MaxModes {
		return fmt.Errorf("the forcing has %d modes; it must have from 1 to %d", f.Modes, MaxModes)
	}
	if f.Layer != 0 && !(f.Layer >= MinLayer && f.Layer <= MaxLayer) {
		return fmt.Errorf("the layer has width %g; it must be 0, for none, or from %g to %g",
			f.Layer, MinLayer, MaxLayer)
	}
	return nil
}

// mode returns the factor of z_j in f(s).
func (f Forcing) mode(j int, s float64) float64 {
	xi := s
	if f.Layer > 0 {
		xi = (s + math.Expm1(-s/f.Layer)/math.Expm1(-1/f.Layer)) / 2
	}
	return math.Cos(float64(j)*math.Pi*xi) / float64((1+j)*(1+j))
}

// The kernel is K(s, t, u) = coupling(s, t)/detuning(s, u).
func coupling(s, t float64) float64 { return strength * math.Exp(-(s-t)*(s-t)/(2*reach*reach)) }
func detuning(s, u float64) float64 { return 1 + (u-s)*(u-s) }
