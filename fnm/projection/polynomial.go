package projection

import (
	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A Polynomial is the neural projection operator of Definition 3.1. It takes the coefficients of the inputs under ρ1,
// maps them by F, and reads the result as coefficients of the polynomials that are orthonormal under ρ2.
type Polynomial struct {
	Core
	Inputs, Outputs []Space
}

// NewPolynomial returns the operator between the quantities.
func NewPolynomial(a Architecture, core Core, inputs, outputs []quantity.Quantity) (n Polynomial, err error) {
	n.Core = core
	if n.Inputs, err = newSpaces("input", inputs, a.InputDegrees, a.Limits, a.FixedWeight); err != nil {
		return n, err
	}
	n.Outputs, err = newSpaces("output", outputs, a.OutputDegrees, a.Limits, a.FixedWeight || a.FixedOutputWeight)
	return n, err
}

// Forward implements [nn.Network].
func (n Polynomial) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	coefficients, sizes := make([]compute.Tensor, len(n.Inputs)), make([]int, len(n.Outputs))
	for i, space := range n.Inputs {
		coefficients[i] = space.frame(b).analyse(b.Graph, inputs[i])
	}
	for i, space := range n.Outputs {
		sizes[i] = space.Dimension()
	}
	outputs := n.forward(b, coefficients, sizes...)
	for i, space := range n.Outputs {
		outputs[i] = space.frame(b).synthesise(b.Graph, outputs[i])
	}
	return outputs
}
