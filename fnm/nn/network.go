// Package nn holds what every trainable model shares: the Network interface, named weights, dense layers, resampling
// along an axis, and the Engine that holds trained weights.
//
// A network only records its forward map; package compute derives the gradient. Dimensions carry these labels:
//
//	b  sample of the batch    c  channel going in    o  channel coming out    p  grid point
package nn

import (
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A Network maps scaled inputs to scaled outputs, on the grids that it was made for.
type Network interface {
	// Forward records the map for one batch. Every input and output has the shape that [BatchOf] gives.
	Forward(b Builder, inputs []compute.Tensor) (outputs []compute.Tensor)
}

// BatchOf returns the shape "bcp" of some samples of q.
// Channels come before points, so that rows of points are vectors.
func BatchOf(q quantity.Quantity, samples int) compute.Shape {
	return compute.Dims("bcp", samples, q.Channels(), q.Points())
}

// NewBatch returns a variable for some samples of each quantity.
func NewBatch(quantities []quantity.Quantity, samples int) []compute.Tensor {
	batch := make([]compute.Tensor, len(quantities))
	for i, q := range quantities {
		batch[i] = compute.NewVariable(BatchOf(q, samples))
	}
	return batch
}

// A Builder records operations on a graph, and finds the weights that they use.
type Builder struct {
	*compute.Graph
	*Weights
}

// NewBuilder returns a builder with an empty graph.
func NewBuilder(weights *Weights) Builder { return Builder{&compute.Graph{}, weights} }

// Linear returns the matrix "co" and the bias "o" of a layer.
func (b Builder) Linear(name string, in, out int) (matrix, bias compute.Tensor) {
	matrix = b.Weight(name+".matrix", Matrix, in, compute.Dims("co", in, out))
	bias = b.Weight(name+".bias", Bias, in, compute.Dims("o", out))
	return matrix, bias
}

// Dense returns bias + Σ x·matrix as "bc". The parts of x, each "bc", are its channels one after another.
func (b Builder) Dense(name string, out int, x ...compute.Tensor) compute.Tensor {
	in := 0
	for _, part := range x {
		in += part.Dim('c').Size
	}
	matrix, bias := b.Linear(name, in, out)
	y, first := b.Affine("bo", x[0], matrix.Slice('c', 0, x[0].Dim('c').Size), bias), x[0].Dim('c').Size
	for _, part := range x[1:] {
		b.Add(y, part, matrix.Slice('c', first, first+part.Dim('c').Size))
		first += part.Dim('c').Size
	}
	return y.Rename("o", "c")
}

// Flatten returns a batch "bcp" as "bc".
func Flatten(x compute.Tensor) compute.Tensor {
	return x.Regroup("cp", compute.Dims("c", x.Pick("cp").Len()))
}

// Readout returns an affine map of x, "bc", as a batch of q.
func (b Builder) Readout(name string, q quantity.Quantity, x compute.Tensor) compute.Tensor {
	return b.Dense(name, q.Size(), x).Regroup("c", BatchOf(q, 0)[1:])
}
