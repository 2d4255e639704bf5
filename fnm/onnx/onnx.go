// Package onnx prints a model's graph as an ONNX file. It knows no layer and no unit: it translates the operations that
// were recorded, so a Fourier transform arrives as the matrix product that it is.
package onnx

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
)

// metadataKey names the entry of the model's metadata that describes its inputs and outputs in JSON.
const metadataKey = "fnmflow"

// Encode returns the content of an ONNX file. Each input and result is a tensor of its name, with the samples along the
// first dimension and its shape after that. With single, all of it is float32, as a network always is. Error bars are
// then left out: they come from differences that single precision does not hold.
func Encode(m graph.Model, single bool) ([]byte, error) {
	if single {
		isBar := func(y graph.Port) bool { return y.Of != "" && y.Role != graph.Spread }
		m.Results = slices.DeleteFunc(slices.Clone(m.Results), isBar)
	}
	g := &builder{taken: map[string]bool{}, constants: map[[sha256.Size]byte]string{}}
	for _, port := range slices.Concat(m.Inputs, m.Results) {
		g.taken[port.Name] = true
	}
	p := printer{builder: g, element: float64Type, tensors: map[*graph.Node]tensor{}, results: map[any][]tensor{}}
	if single {
		p.element = float32Type
	}
	for _, x := range m.Inputs {
		g.encoded = g.encoded.nested(graphInput, valueInfoProto(x.Name, p.element, x.Shape()))
		given := tensor{x.Name, append([]int{free}, x.Shape()...)}
		p.tensors[x.Node] = g.reshape(given, free, x.Points(), x.Channels())
	}
	g.batch = g.node("Shape", []int{1}, integerAttribute("end", 1), p.tensors[m.Inputs[0].Node])
	for _, y := range m.Results {
		values, err := p.tensorOf(y.Node)
		if err != nil {
			return nil, fmt.Errorf("cannot express the %s model in ONNX: %w", m.Name, err)
		}
		values = g.expand(values, []int{free, y.Points(), y.Channels()})
		g.namedNode(y.Name, "Reshape", nil, nil, values, g.integers(append([]int{free}, y.Shape()...)...))
		g.encoded = g.encoded.nested(graphOutput, valueInfoProto(y.Name, p.element, y.Shape()))
	}
	description, err := json.Marshal(map[string]any{"inputs": m.Inputs, "outputs": m.Results})
	return modelProto(g.encoded.text(graphName, m.Name), metadataKey, string(description)), err
}
