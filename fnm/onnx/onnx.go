// Package onnx prints a model's graph as an ONNX file. It knows no layer and no unit: it translates the operations that
// were recorded, so a Fourier transform arrives as the matrix product that it is.
package onnx

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// metadataKey names the entry of the model's metadata that describes its inputs and outputs in JSON.
const metadataKey = "fnmflow"

// A Model is a map from physical inputs to physical outputs.
type Model struct {
	Name            string
	Inputs, Outputs []quantity.Quantity
	Record          func(inputs []*graph.Node) (outputs []*graph.Node, err error)
	// Single makes all of it float32. A network always is.
	Single bool
}

// Encode returns the content of an ONNX file. Each quantity is a tensor of its name, with the samples along the first
// dimension and its shape after that.
func (m Model) Encode() ([]byte, error) {
	inputs := graph.Inputs(m.Inputs)
	outputs, err := m.Record(inputs)
	if err != nil {
		return nil, err
	}
	g := &builder{taken: map[string]bool{}, constants: map[[sha256.Size]byte]string{}}
	for _, q := range slices.Concat(m.Inputs, m.Outputs) {
		g.taken[q.Name] = true
	}
	p := printer{builder: g, element: float64Type, tensors: map[*graph.Node]tensor{}, results: map[any][]tensor{}}
	if m.Single {
		p.element = float32Type
	}
	for i, q := range m.Inputs {
		g.encoded = g.encoded.nested(graphInput, valueInfoProto(q.Name, p.element, q.Shape()))
		given := tensor{q.Name, append([]int{free}, q.Shape()...)}
		p.tensors[inputs[i]] = g.reshape(given, free, q.Points(), q.Channels())
	}
	g.batch = g.node("Shape", []int{1}, integerAttribute("end", 1), p.tensors[inputs[0]])
	for _, n := range graph.Order(outputs) {
		if p.tensors[n], err = p.print(n); err != nil {
			return nil, fmt.Errorf("cannot express %s in ONNX: %w", m.Name, err)
		}
	}
	for i, q := range m.Outputs {
		shape := g.integers(append([]int{free}, q.Shape()...)...)
		g.namedNode(q.Name, "Reshape", nil, nil, p.tensors[outputs[i]], shape)
		g.encoded = g.encoded.nested(graphOutput, valueInfoProto(q.Name, p.element, q.Shape()))
	}
	description, err := json.Marshal(map[string]any{"inputs": m.Inputs, "outputs": m.Outputs})
	return modelProto(g.encoded.text(graphName, m.Name), metadataKey, string(description)), err
}
