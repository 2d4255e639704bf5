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

// Encode returns the content of an ONNX file. Each input and result is a tensor of its name, with the samples along the
// first dimension and its shape after that. A graph on a mesh takes one sample, and has no such dimension. With single,
// all of it is float32, as a network always is. Error bars are then left out: they come from differences that single
// precision does not hold.
func Encode(m graph.Model, single bool) ([]byte, error) {
	if single {
		isBar := func(y graph.Port) bool { return y.Of != "" && y.Role != graph.Spread }
		m.Results = slices.DeleteFunc(slices.Clone(m.Results), isBar)
	}
	g := &builder{taken: map[string]bool{}, constants: map[[sha256.Size]byte]string{}}
	for _, port := range slices.Concat(m.Inputs, m.Results) {
		g.taken[port.Name] = true
	}
	p := printer{
		builder: g, batch: free, element: float64Type, tensors: map[*graph.Node]tensor{}, results: map[any][]tensor{},
	}
	if single {
		p.element = float32Type
	}
	counted := max(slices.IndexFunc(m.Inputs, graph.Port.IsOnMesh), 0)
	if m.Inputs[counted].IsOnMesh() {
		p.batch = 1
	}
	for _, x := range m.Inputs {
		given := tensor{x.Name, p.shapeOf(x)}
		g.encoded = g.encoded.nested(graphInput, valueInfoProto(x.Name, p.element, given.dims, p.freeName("site")))
		p.tensors[x.Node] = g.reshape(given, p.batch, pointsOf(x.Node), x.Channels())
	}
	g.count = g.node("Shape", []int{1}, integerAttribute("end", 1), tensor{name: m.Inputs[counted].Name})
	for _, y := range m.Results {
		values, err := p.result(y)
		if err != nil {
			return nil, fmt.Errorf("cannot express the %s model in ONNX: %w", m.Name, err)
		}
		g.namedNode(y.Name, "Reshape", nil, nil, values, g.integers(p.shapeOf(y)...))
		g.encoded = g.encoded.nested(graphOutput, valueInfoProto(y.Name, p.element, p.shapeOf(y), p.freeName(y.On.Per)))
	}
	description, err := json.Marshal(map[string]any{"inputs": m.Inputs, "outputs": m.Results})
	return modelProto(g.encoded.text(graphName, m.Name), metadataKey, string(description)), err
}

// shapeOf returns that of a port as the file declares it.
func (p printer) shapeOf(x graph.Port) []int {
	switch {
	case x.IsOnMesh():
		return append([]int{free}, x.Components...)
	case p.batch == free:
		return append([]int{free}, x.Shape()...)
	}
	return x.Shape()
}

// freeName says what a free dimension counts: the samples, or else some part of a mesh.
func (p printer) freeName(part quantity.MeshPart) string {
	if p.batch == free {
		return "batch"
	}
	return string(part) + "s"
}

// result returns all the values of a result.
func (p printer) result(y graph.Port) (tensor, error) {
	values, err := p.tensorOf(y.Node)
	if err != nil || y.Mask == nil {
		return p.expand(values, []int{p.batch, y.Points(), y.Channels()}), err
	}
	mask, err := p.tensorOf(y.Mask)
	isOwn := p.pointwise("Greater", p.reshape(mask, free), p.number(0))
	return p.node("Compress", values.dims, integerAttribute("axis", 1), values, isOwn), err
}
