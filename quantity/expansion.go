package quantity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Weights returns the importance of each component. For MaternKL that is √τ_j, the L2 norm of the change in the field
// per unit of z_j, and for the other kinds it is 1.
func (p Prior) Weights() []float64 {
	if p.Kind != MaternKL {
		return slices.Repeat([]float64{1}, p.Dim)
	}
	weights := make([]float64, p.Dim)
	for j := range weights {
		weights[j] = newMaternMode(j, p.LengthScale).weight
	}
	return weights
}

// An Expansion maps a prior's parameters to its field at fixed points. Several goroutines may share it.
type Expansion struct {
	mean        float64
	modes       [][]float64 // modes[j][i] = √τ_j e_j(x_i)
	exponential bool
}

// Expansion tabulates the modes of a prior's field on a grid. For MaternKL that is one axis within [0, 1]. For Matern
// and LogMatern it is the field's own axes, or others with the same ends and periods.
func (p Prior) Expansion(at ...Axis) *Expansion {
	if p.isSpectral() {
		return &Expansion{mean: p.Mean, modes: p.spectralModes(at), exponential: p.Kind == LogMatern}
	}
	modes := make([][]float64, p.Dim)
	for j := range modes {
		mode := newMaternMode(j, p.LengthScale)
		modes[j] = make([]float64, at[0].Len())
		for i, x := range at[0].Coordinates {
			modes[j][i] = mode.at(x)
		}
	}
	return &Expansion{mean: p.Mean, modes: modes}
}

// Apply writes the field of the parameters z, [Dim], to dst, [points]. It panics on other lengths.
func (e *Expansion) Apply(dst, z []float64) {
	for i := range dst {
		dst[i] = e.mean
	}
	for j, mode := range e.modes {
		floats.AddScaled(dst, z[j], mode)
	}
	if e.exponential {
		for i, v := range dst {
			dst[i] = math.Exp(v)
		}
	}
}

// Gradient adds dFieldᵀ·∂field/∂z to dz, [Dim], given the field that Apply gave. It panics on other lengths.
func (e *Expansion) Gradient(dz, dField, field []float64) {
	for j, mode := range e.modes {
		if !e.exponential {
			dz[j] += floats.Dot(mode, dField)
			continue
		}
		sum := 0.0
		for i, m := range mode {
			sum += m * field[i] * dField[i]
		}
		dz[j] += sum
	}
}
