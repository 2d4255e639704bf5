// Package baseline holds the simple models that a Fourier Neural Mapping has to beat.
package baseline

import (
	"fmt"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// An MLP is a fully connected network with GELU activations. It treats a field as the vector of its values.
type MLP struct {
	Outputs []quantity.Quantity
	// Layers counts the hidden layers, each of Width units.
	Width, Layers int
}

// Forward implements [nn.Network].
func (m MLP) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	x := make([]compute.Tensor, len(inputs))
	for i, input := range inputs {
		x[i] = nn.Flatten(input)
	}
	for layer := range m.Layers {
		x = []compute.Tensor{b.GELU(b.Dense(fmt.Sprint("hidden", layer+1), m.Width, x...))}
	}
	outputs := make([]compute.Tensor, len(m.Outputs))
	for i, q := range m.Outputs {
		outputs[i] = b.Readout(fmt.Sprint("output", i+1), q, x[0])
	}
	return outputs
}
