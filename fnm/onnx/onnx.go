// Package onnx writes a trained network as an ONNX model. It knows no layer: it translates the graph of products and
// activations that the network records, so a Fourier transform arrives as the matrix product that it is.
package onnx

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/train"
	"fnmflow/fnm/transform"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// metadataKey names the entry of the model's metadata that describes its inputs and outputs in JSON.
const metadataKey = "fnmflow"

// A Model is a network, its weights, and the way between its numbers and physical units.
type Model struct {
	Name                          string
	Network                       nn.Network
	Engine                        nn.Engine
	Inputs, Outputs               []quantity.Quantity
	InputScalings, OutputScalings []train.Scaling
	// Homogeneity, if not nil, brings each sample to scale 1 and back. Inputs[ScaleSource] gives that scale.
	Homogeneity *quantity.Homogeneity
	ScaleSource int
	// Transforms holds those of each input and output that has any.
	Transforms map[string]transform.Set
	// Single makes the inputs, the outputs and their scaling float32. The network always is.
	Single bool
}

// Encode returns the content of an ONNX file. Each quantity is a tensor of its name, with the samples along the first
// dimension and its shape after that.
func (m Model) Encode() ([]byte, error) {
	g := &graph{taken: map[string]bool{}, constants: map[[sha256.Size]byte]string{}}
	for _, q := range slices.Concat(m.Inputs, m.Outputs) {
		g.taken[q.Name] = true
	}
	u := units{graph: g, element: float64Type, homogeneity: m.Homogeneity}
	if m.Single {
		u.element = float32Type
	}
	samples := make([]tensor, len(m.Inputs))
	for i, q := range m.Inputs {
		g.encoded = g.encoded.nested(graphInput, valueInfoProto(q.Name, u.element, q.Shape()))
		samples[i] = g.reshape(tensor{q.Name, append([]int{free}, q.Shape()...)}, free, q.Points(), q.Channels())
	}
	g.batch = g.node("Shape", []int{1}, integerAttribute("end", 1), samples[0])
	if m.Homogeneity != nil {
		u.scale = u.scaleOf(m.Inputs[m.ScaleSource], samples[m.ScaleSource])
	}

	b, inputs := nn.NewBuilder(m.Engine.Weights), nn.NewBatch(m.Inputs, recordedBatch)
	t := translator{graph: g, buffers: map[*compute.Buffer]tensor{}}
	for i, q := range m.Inputs {
		t.buffers[inputs[i].Buffer] = u.encode(q, m.InputScalings[i], u.apply(m.Transforms[q.Name], samples[i]))
	}
	outputs := nn.NewBatch(m.Outputs, recordedBatch)
	for i, y := range m.Network.Forward(b, inputs) {
		b.Set(outputs[i], compute.One, y)
	}
	if err := t.run(b.Graph, m.Engine); err != nil {
		return nil, fmt.Errorf("cannot express %s in ONNX: %w", m.Name, err)
	}
	for i, q := range m.Outputs {
		values := u.invert(m.Transforms[q.Name], u.decode(q, m.OutputScalings[i], t.buffers[outputs[i].Buffer]))
		values = u.withTrends(m.Transforms[q.Name], values, samples)
		g.namedNode(q.Name, "Reshape", nil, nil, values, g.integers(append([]int{free}, q.Shape()...)...))
		g.encoded = g.encoded.nested(graphOutput, valueInfoProto(q.Name, u.element, q.Shape()))
	}
	description, err := json.Marshal(map[string]any{"inputs": m.Inputs, "outputs": m.Outputs})
	return modelProto(g.encoded.text(graphName, m.Name), metadataKey, string(description)), err
}

// units leads between physical values, [batch][points][channels], and a network's numbers, [batch][channels][points].
type units struct {
	*graph
	element     elementType
	homogeneity *quantity.Homogeneity
	scale       tensor // of each sample, [batch][1][1], if there is a homogeneity
}

// scaleOf returns the scale of samples of q, or NaN where it is not positive.
func (u units) scaleOf(q quantity.Quantity, samples tensor) tensor {
	weights, chosen := make([]float64, q.Channels()), u.homogeneity.Scales[q.Name]
	for _, c := range chosen {
		weights[c] += 1 / float64(len(chosen)*q.Points())
	}
	scale := u.node("ReduceSum", []int{free, 1, 1}, nil, u.pointwise("Mul", samples, constant(u.graph, u.element, weights, len(weights))), u.integers(1, 2))
	return u.pointwise("Where", u.pointwise("Greater", scale, u.scalar(u.element, 0)), scale, u.scalar(u.element, math.NaN()))
}

// rescale multiplies or divides each channel of q by the scale to the power of its degree.
func (u units) rescale(operator string, q quantity.Quantity, x tensor) tensor {
	if u.homogeneity == nil {
		return x
	}
	return u.pointwise(operator, x, u.pointwise("Pow", u.scale, constant(u.graph, u.element, u.homogeneity.Degrees[q.Name], q.Channels())))
}

func (u units) sample(q quantity.Quantity, values []float64) tensor {
	return constant(u.graph, u.element, values, q.Points(), q.Channels())
}

func (u units) encode(q quantity.Quantity, s train.Scaling, x tensor) tensor {
	x = u.pointwise("Div", u.pointwise("Sub", u.rescale("Div", q, x), u.sample(q, s.Shift)), u.sample(q, s.Scale))
	return u.transpose(u.cast(x, u.element, float32Type), 0, 2, 1)
}

func (u units) decode(q quantity.Quantity, s train.Scaling, numbers tensor) tensor {
	x := u.cast(u.transpose(u.reshape(numbers, free, q.Channels(), q.Points()), 0, 2, 1), float32Type, u.element)
	return u.rescale("Mul", q, u.pointwise("Add", u.pointwise("Mul", x, u.sample(q, s.Scale)), u.sample(q, s.Shift)))
}
