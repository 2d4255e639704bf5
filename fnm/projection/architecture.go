// Package projection holds the models of Zappala, "Projection Methods for Operator Learning and Universal
// Approximation": a network F between two finite-dimensional spaces, and a projection onto the first of them.
// Equation numbers are those of that paper. Besides the labels of package nn, dimensions carry these:
//
//	j, k  member of a basis, or centre of a net
package projection

import (
	"fmt"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// An Architecture holds the sizes of a model's projections. Those of the other kind of model are zero.
type Architecture struct {
	// InputDegrees and OutputDegrees hold the total degree of the polynomials of each quantity.
	InputDegrees  []int `json:"input_degrees,omitempty"`
	OutputDegrees []int `json:"output_degrees,omitempty"`
	// Limits holds those of each quantity that has any, by name.
	Limits map[string]Limits `json:"limits,omitempty"`
	// FixedWeight keeps ρ = 1, and FixedOutputWeight does so for ρ2 alone.
	FixedWeight       bool `json:"fixed_weight,omitempty"`
	FixedOutputWeight bool `json:"fixed_output_weight,omitempty"`
	// FixedPoint makes the model a [FixedPoint].
	FixedPoint bool `json:"fixed_point,omitempty"`

	// Centres is the size of each ε-net, and Overlap is ε over the radius at which the net just covers its data.
	Centres int     `json:"centres,omitempty"`
	Overlap float64 `json:"overlap,omitempty"`
}

// Limits holds the highest power of some directions, by name. Any other goes up to the total degree.
type Limits map[string]int

// Limits on an architecture, which are checked before anything of its size is made.
const (
	MaxDegree  = 256
	MaxOverlap = 100
	// MaxDimension limits the polynomials of one quantity, and the centres of a net.
	MaxDimension = 2048
	// maxTable limits the values of those at all the points.
	maxTable = 1 << 26
)

// A Core is the network F between the coordinates of two spaces: an affine map plus Layers hidden layers of Width
// units.
type Core struct{ Width, Layers int }

// forward maps coordinates, in parts that are each "bc", to one part for each of the sizes.
func (f Core) forward(b nn.Builder, coordinates []compute.Tensor, sizes ...int) []compute.Tensor {
	// The affine map starts small. What it does in directions that no sample has is never trained.
	const affineGain = 0.1
	hidden, total := coordinates, 0
	for layer := range f.Layers {
		hidden = []compute.Tensor{b.GELU(b.Dense(fmt.Sprint("hidden", layer+1), f.Width, hidden...))}
	}
	for _, size := range sizes {
		total += size
	}
	y := b.Dense("output", total, hidden...)
	b.Add(y, compute.Scalar(affineGain), b.Dense("affine", total, coordinates...))
	parts, first := make([]compute.Tensor, len(sizes)), 0
	for i, size := range sizes {
		parts[i], first = y.Slice('c', first, first+size), first+size
	}
	return parts
}
