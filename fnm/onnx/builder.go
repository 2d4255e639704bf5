package onnx

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// free is the size of a dimension that grows with the batch, or with a mesh. A tensor has at most one.
const free = -1

// A tensor is a value in an ONNX graph.
type tensor struct {
	name string
	dims []int
}

// A builder collects the nodes and constants of an ONNX graph.
type builder struct {
	encoded message
	// taken holds the names in use, and constants the name of each constant by its hash.
	taken     map[string]bool
	constants map[[sha256.Size]byte]string
	// count holds the size of the free dimensions, [1].
	count tensor
}

func (g *builder) newName(stem string) string {
	name := fmt.Sprint(stem, "_", len(g.taken))
	for g.taken[name] {
		name += "_"
	}
	g.taken[name] = true
	return name
}

// node returns the result, of the given dims, of an operator with at most one attribute.
func (g *builder) node(operator string, dims []int, attribute message, inputs ...tensor) tensor {
	return g.namedNode(g.newName(operator), operator, dims, attribute, inputs...)
}

func (g *builder) namedNode(name, operator string, dims []int, attribute message, inputs ...tensor) tensor {
	names := make([]string, len(inputs))
	for i, input := range inputs {
		names[i] = input.name
	}
	g.encoded = g.encoded.nested(graphNode, nodeProto(operator, name, names, attribute))
	return tensor{name, dims}
}

// constant returns a tensor of the values. Equal constants are stored once.
func constant[T int | float32 | float64](g *builder, element elementType, values []T, dims ...int) tensor {
	encoded := tensorProto(element, dims, values)
	hash := sha256.Sum256(encoded)
	if g.constants[hash] == "" {
		g.constants[hash] = g.newName("constant")
		g.encoded = g.encoded.nested(graphInitializer, encoded.text(tensorName, g.constants[hash]))
	}
	return tensor{g.constants[hash], dims}
}

func (g *builder) integers(values ...int) tensor { return constant(g, int64Type, values, len(values)) }

func (g *builder) scalar(element elementType, value float64) tensor {
	return constant(g, element, []float64{value})
}

// pointwise applies an operator to x and the others, which broadcast as in NumPy.
func (g *builder) pointwise(operator string, x tensor, others ...tensor) tensor {
	inputs := append([]tensor{x}, others...)
	return g.node(operator, broadcast(inputs...), nil, inputs...)
}

func broadcast(inputs ...tensor) (dims []int) {
	for _, x := range inputs {
		dims = append(slices.Repeat([]int{1}, max(0, len(x.dims)-len(dims))), dims...)
		for i, size := range x.dims {
			if size != 1 {
				dims[len(dims)-len(x.dims)+i] = size
			}
		}
	}
	return dims
}

func (g *builder) reshape(x tensor, dims ...int) tensor {
	if slices.Equal(x.dims, dims) {
		return x
	}
	return g.node("Reshape", dims, nil, x, g.integers(dims...))
}

// transpose returns the tensor whose dimension i is dimension order[i] of x.
func (g *builder) transpose(x tensor, order ...int) tensor {
	dims := make([]int, len(order))
	for i, from := range order {
		dims[i] = x.dims[from]
	}
	return g.node("Transpose", dims, integersAttribute("perm", order), x)
}

// expand repeats x along its dimensions of size 1, until it has the given dims.
func (g *builder) expand(x tensor, dims []int) tensor {
	if slices.Equal(x.dims, dims) {
		return x
	}
	sizes := make([]tensor, len(dims))
	for i, size := range dims {
		sizes[i] = g.count
		if size != free {
			sizes[i] = g.integers(size)
		}
	}
	return g.node("Expand", dims, nil, x, g.node("Concat", []int{len(dims)}, integerAttribute("axis", 0), sizes...))
}

func (g *builder) cast(x tensor, from, to elementType) tensor {
	if from == to {
		return x
	}
	return g.node("Cast", x.dims, integerAttribute("to", int(to)), x)
}
