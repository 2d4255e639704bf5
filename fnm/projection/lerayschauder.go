package projection

import (
	"cmp"
	"fmt"
	"math"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A LeraySchauder is the map of Theorem 2.1. F takes the coordinates of an input's projection onto one net, and gives
// the factors of the centres of another. As a network it starts from those coordinates, which an [Encoder] gives.
type LeraySchauder struct {
	Core
	Input, Output Net
	outputs       []quantity.Quantity
	overlap       float64
}

// NewLeraySchauder returns the map between the quantities. Its nets are still to be chosen or read from a file.
func NewLeraySchauder(a Architecture, core Core, inputs, outputs []quantity.Quantity) (LeraySchauder, error) {
	if !(a.Overlap > 1 && a.Overlap <= MaxOverlap) {
		return LeraySchauder{}, fmt.Errorf("the overlap must be above 1 and at most %d, not %g", MaxOverlap, a.Overlap)
	}
	input, inputErr := newNet(inputs, a.Centres)
	output, outputErr := newNet(outputs, a.Centres)
	return LeraySchauder{core, input, output, outputs, a.Overlap}, cmp.Or(inputErr, outputErr)
}

// ChooseNets picks both nets from count training samples, which inputs and outputs return as a [Net] takes them.
func (n LeraySchauder) ChooseNets(count int, inputs, outputs func(i int) []float32) error {
	if count < n.Input.Len() {
		return fmt.Errorf("a net of %d centres needs as many training rows, and there are %d", n.Input.Len(), count)
	}
	n.Input.choose(count, inputs, n.overlap)
	n.Output.choose(count, outputs, n.overlap)
	return nil
}

// Coordinates describes the input of the network.
func (n LeraySchauder) Coordinates() quantity.Quantity {
	return quantity.Quantity{Name: "coordinates", Components: []int{n.Input.Len()}}
}

// An Encoder gives the network's input for a sample. The coordinates, whose mean is 1/Len, are shifted to mean 0 and
// scaled so that their size depends little on Len and on the overlap. It serves one goroutine at a time.
type Encoder struct {
	net                                Net
	overlap                            float64
	coordinates, dCoordinates, dSample []float64
}

// NewEncoder returns the encoder for the input net.
func (n LeraySchauder) NewEncoder() Encoder {
	centres, values := n.Input.Len(), len(n.Input.mu)
	return Encoder{n.Input, n.overlap, make([]float64, centres), make([]float64, centres), make([]float64, values)}
}

// Encode writes the network's input for the sample x to dst, and returns what [Net.Project] does.
func (e Encoder) Encode(dst, x []float32) (distance float64) {
	distance = e.net.Project(e.coordinates, x)
	for i, c := range e.coordinates {
		dst[i] = float32((float64(len(dst))*c - 1) * (e.overlap - 1) / 3)
	}
	return distance
}

// Gradient returns dEncodedᵀ·∂Encode/∂x, valid until the next call.
func (e Encoder) Gradient(dEncoded, x []float32) []float64 {
	for i, slope := range dEncoded {
		e.dCoordinates[i] = float64(slope) * float64(len(dEncoded)) * (e.overlap - 1) / 3
	}
	clear(e.dSample)
	e.net.projectGradient(e.dSample, e.dCoordinates, e.coordinates, x, e.net.Project(e.coordinates, x))
	return e.dSample
}

// Forward implements [nn.Network].
func (n LeraySchauder) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	count := n.Output.Len()
	factors := n.forward(b, []compute.Tensor{nn.Flatten(inputs[0])}, count)[0].Rename("c", "k")
	factors = b.Product("bk", compute.Scalar(1/math.Sqrt(float64(count))), factors)
	centres := compute.NewConstant(n.Output.Centres, compute.Dims("kc", count, len(n.Output.mu)))
	outputs, first := make([]compute.Tensor, len(n.outputs)), 0
	for i, q := range n.outputs {
		own := centres.Slice('c', first, first+q.Size()).Regroup("c", nn.BatchOf(q, 0)[1:])
		outputs[i] = b.Product("bcp", factors, own)
		first += q.Size()
	}
	return outputs
}
