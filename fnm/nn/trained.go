package nn

import (
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// Trained is a network between some quantities, with the values of its weights in the order of their first use.
type Trained struct {
	Network
	Inputs, Outputs []quantity.Quantity
	Values          [][]float32
}

// Outline returns the graph for one sample, which lists the weights but holds no values.
func (t *Trained) Outline() Builder {
	b := NewBuilder(&Weights{})
	t.Forward(b, NewBatch(t.Inputs, 1))
	return b
}

// Load returns the engine that holds the weights on a device.
func (t *Trained) Load(device compute.Device) Engine {
	e := Engine{Device: device, Weights: t.Outline().Weights}
	for i, w := range e.Weights.All {
		e.Write(w.Tensor, t.Values[i])
		w.Buffer.Frozen = true
	}
	return e
}

// A Pass is the graph of a network for some rows, between variables.
type Pass struct {
	Builder
	Inputs, Outputs []compute.Tensor
	// Results are what the graph copies to the Outputs.
	Results []compute.Tensor
}

// Pass records the network for so many rows.
func (t *Trained) Pass(weights *Weights, rows int) Pass {
	p := Pass{Builder: NewBuilder(weights), Inputs: NewBatch(t.Inputs, rows), Outputs: NewBatch(t.Outputs, rows)}
	p.Results = t.Forward(p.Builder, p.Inputs)
	for i, y := range p.Results {
		p.Set(p.Outputs[i], compute.One, y)
	}
	return p
}
