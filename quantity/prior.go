package quantity

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The kinds of prior.
const (
	// Uniform has independent components, uniform on [Low, High].
	Uniform = "uniform"
	// MaternKL has such components z too, as the coefficients of a random field on [0, 1],
	//
	//	u(x) = Mean + Σ_{j=1..Dim} z_j √τ_j e_j(x),
	//
	// where τ_j and e_j, with e_j(0) > 0, are the Karhunen-Loève eigenpairs of the Matérn-3/2 kernel
	// (1 + r)·exp(−r), r = √3·|x − y|/LengthScale.
	MaternKL = "matern-kl"
	// Voronoi has Dim/5 sites (x, y), uniform on the unit square, and then a matrix (a11, a12, a22) for each, whose
	// eigenvalues are uniform on [Low, High] and whose axes are turned by a uniform angle.
	Voronoi = "voronoi"
)

// MaxPriorDim is the largest number of parameters that a prior may have.
const MaxPriorDim = 10000

// A Prior says how a parameter column of Dim values is drawn.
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
	case p.Kind != Uniform && p.Kind != MaternKL && p.Kind != Voronoi:
		return fmt.Errorf("the prior of %q is of unknown kind %q; the known kinds are %s, %s and %s",
			p.Column, p.Kind, Uniform, MaternKL, Voronoi)
	case p.Dim < 1 || p.Dim > MaxPriorDim:
		return fmt.Errorf("the prior of %q has dimension %d; it must be from 1 to %d", p.Column, p.Dim, MaxPriorDim)
	case !(p.Low < p.High):
		return fmt.Errorf("the prior of %q has the empty range [%g, %g]", p.Column, p.Low, p.High)
	case p.Kind == Voronoi && (p.Dim%5 != 0 || p.Low <= 0):
		return fmt.Errorf("the prior of %q has dimension %d and eigenvalues from %g; it needs 5 values a site and positive eigenvalues",
			p.Column, p.Dim, p.Low)
	case p.Kind == MaternKL && !(p.LengthScale > 0):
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
	uniform := func() float64 { return p.Low + (p.High-p.Low)*random.Float64() }
	if p.Kind != Voronoi {
		for j := range dst[:p.Dim] {
			dst[j] = uniform()
		}
		return
	}
	sites := p.Dim / 5
	for s := range sites {
		dst[2*s], dst[2*s+1] = random.Float64(), random.Float64()
		first, second := uniform(), uniform()
		sin, cos := math.Sincos(math.Pi * random.Float64())
		a := dst[2*sites+3*s:]
		a[0], a[1], a[2] = first*cos*cos+second*sin*sin, (first-second)*cos*sin, first*sin*sin+second*cos*cos
	}
}

// Describe says in a line how p draws its column.
func (p Prior) Describe() string {
	text := fmt.Sprintf("%d values, uniform on [%g, %g]", p.Dim, p.Low, p.High)
	switch p.Kind {
	case MaternKL:
		return fmt.Sprintf("%s; %s coefficients of %s, with mean %g and length scale %g", text, p.Kind, p.Field, p.Mean, p.LengthScale)
	case Voronoi:
		return fmt.Sprintf("%d Voronoi sites of %s, with eigenvalues uniform on [%.4g, %.4g]", p.Dim/5, p.Field, p.Low, p.High)
	}
	return text
}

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
	mean  float64
	modes [][]float64 // modes[j][i] = √τ_j e_j(x_i)
}

// Expansion tabulates the modes of a MaternKL prior at the points of an axis within [0, 1].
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
