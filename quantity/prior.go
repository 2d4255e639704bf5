package quantity

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// MaternKL is the kind of prior whose parameters z are the coefficients of a random field on [0, 1],
//
//	u(x) = Mean + Σ_{j=1..Dim} z_j √τ_j e_j(x),
//
// where τ_j and e_j, with e_j(0) > 0, are the Karhunen-Loève eigenpairs of the Matérn-3/2 kernel
// (1 + r)·exp(−r), r = √3·|x − y|/LengthScale.
const MaternKL = "matern-kl"

// MaxPriorDim is the largest number of parameters that a prior may have.
const MaxPriorDim = 10000

// A Prior says how a parameter column is drawn: Dim independent components, uniform on [Low, High].
// Validate one that comes from a file or a flag before calling its other methods.
type Prior struct {
	Kind   string  `json:"kind"`
	Column string  `json:"column"`
	Dim    int     `json:"dim"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`

	// Field names the field that the parameters expand into.
	Field       string  `json:"field,omitempty"`
	Mean        float64 `json:"mean,omitempty"`
	LengthScale float64 `json:"length_scale,omitempty"`
}

// Validate reports the first setting of p that is unknown or out of range.
func (p Prior) Validate() error {
	switch {
	case p.Kind != MaternKL:
		return fmt.Errorf("the prior of %q is of unknown kind %q; the known kind is %s", p.Column, p.Kind, MaternKL)
	case p.Dim < 1 || p.Dim > MaxPriorDim:
		return fmt.Errorf("the prior of %q has dimension %d; it must be from 1 to %d", p.Column, p.Dim, MaxPriorDim)
	case !(p.Low < p.High):
		return fmt.Errorf("the prior of %q has the empty range [%g, %g]", p.Column, p.Low, p.High)
	case !(p.LengthScale > 0):
		return fmt.Errorf("the prior of %q has length scale %g; it must be positive", p.Column, p.LengthScale)
	}
	return nil
}

// Quantity describes the parameter column.
func (p Prior) Quantity() Quantity { return Quantity{Name: p.Column, Components: []int{p.Dim}} }

// Draw writes a sample to dst, [Dim]. The sample depends on seed and index alone.
func (p Prior) Draw(dst []float64, seed, index uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], index)
	random := rand.New(rand.NewChaCha8(key))
	for j := range dst[:p.Dim] {
		dst[j] = p.Low + (p.High-p.Low)*random.Float64()
	}
}

// Weights returns √τ_j for each component: the L2 norm of the change in the field per unit of z_j.
func (p Prior) Weights() []float64 {
	weights := make([]float64, p.Dim)
	for j := range weights {
		weights[j] = newMaternMode(j, p.LengthScale).weight
	}
	return weights
}

// An Expansion maps a prior's parameters to its field at fixed points. Several goroutines may share it.
type Expansion struct {
	mean  float64
	modes [][]float64 // modes[j][i] = √τ_j e_j(x_i)
}

// Expansion tabulates the modes of p at the points of an axis within [0, 1].
func (p Prior) Expansion(at Axis) *Expansion {
	modes := make([][]float64, p.Dim)
	for j := range modes {
		mode := newMaternMode(j, p.LengthScale)
		modes[j] = make([]float64, at.Len())
		for i, x := range at.Coordinates {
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
}
