// Package quantity describes what simulators take and give: vectors, fields and their grids, the priors they are
// drawn from and the observables computed from them. Files store these descriptions as JSON.
package quantity

import (
	"fmt"
	"slices"
	"strings"
)

// A Quantity is a vector (no axes) or a field. One sample of it is a flat slice in C order, channels last: on a 2D
// grid, channel c at point (i, j) is values[(i*len(Axes[1].Coordinates)+j)*Channels()+c].
type Quantity struct {
	Name string `json:"name"`
	Axes []Axis `json:"axes,omitempty"`
	// On, if set, puts the quantity on a mesh.
	On Placement `json:"on,omitzero"`
	// Components is the shape of the value at one point: empty for a scalar, [4] for four moments, [2, 2] for a tensor.
	Components []int `json:"components,omitempty"`
	// Labels names each channel. It may be empty.
	Labels []string `json:"labels,omitempty"`
	// Units holds the unit of each channel as the user wrote it, or "". It may be empty. No value is ever converted.
	Units []string `json:"units,omitempty"`
	// Choices names those that a vector holds, each as a [OneHot].
	Choices []string `json:"choices,omitempty"`
}

// IsField reports whether q varies over a grid.
func (q Quantity) IsField() bool { return len(q.Axes) > 0 }

// AxisIndex returns the position of the named axis, or -1.
func (q Quantity) AxisIndex(name string) int {
	return slices.IndexFunc(q.Axes, func(a Axis) bool { return a.Name == name })
}

// Shape returns the lengths of the axes, or a 0 for the varying length on a mesh, followed by the components.
func (q Quantity) Shape() []int {
	shape := make([]int, 0, len(q.Axes)+len(q.Components))
	if q.IsOnMesh() {
		shape = append(shape, 0)
	}
	for _, axis := range q.Axes {
		shape = append(shape, axis.Len())
	}
	return append(shape, q.Components...)
}

// Points returns the number of grid points, which is 1 for a vector and 0 on a mesh.
func (q Quantity) Points() int {
	if q.IsOnMesh() {
		return 0
	}
	points := 1
	for _, axis := range q.Axes {
		points *= axis.Len()
	}
	return points
}

// Channels returns the number of values at one point.
func (q Quantity) Channels() int {
	channels := 1
	for _, n := range q.Components {
		channels *= n
	}
	return channels
}

// Size returns the number of values in one sample.
func (q Quantity) Size() int { return q.Points() * q.Channels() }

// Weights returns the quadrature weight of each grid point: the product of the axes' weights. A vector has the one
// weight 1, so that Σ w·v² is the squared L2 norm of a field and the squared Euclidean norm of a vector.
func (q Quantity) Weights() []float64 {
	weights := []float64{1}
	for _, axis := range q.Axes {
		weights = outerProduct(weights, axis.Weights())
	}
	return weights
}

// outerProduct returns outer[i]·inner[j] in C order.
func outerProduct(outer, inner []float64) []float64 {
	product := make([]float64, 0, len(outer)*len(inner))
	for _, a := range outer {
		for _, b := range inner {
			product = append(product, a*b)
		}
	}
	return product
}

// Equal reports whether q and other have the same name, grid and components.
func (q Quantity) Equal(other Quantity) bool {
	return q.Name == other.Name && q.On == other.On && slices.EqualFunc(q.Axes, other.Axes, Axis.Equal) &&
		slices.Equal(q.Components, other.Components)
}

// String describes q for messages, as in "state [33 33] over x1, x2".
func (q Quantity) String() string {
	if q.IsOnMesh() {
		return fmt.Sprintf("%s on the %ss of %s", Quantity{Name: q.Name, Components: q.Components}, q.On.Per, q.On.Mesh)
	}
	text := strings.TrimSuffix(fmt.Sprint(q.Name, " ", q.Shape()), " []")
	if !q.IsField() {
		return text
	}
	names := make([]string, len(q.Axes))
	for i, axis := range q.Axes {
		names[i] = axis.Name
	}
	return text + " over " + strings.Join(names, ", ")
}

// Names returns the name of each quantity.
func Names(quantities []Quantity) []string {
	names := make([]string, len(quantities))
	for i, q := range quantities {
		names[i] = q.Name
	}
	return names
}

// Describe lists quantities for messages, as in "load; state [33 33] over x1, x2".
func Describe(quantities []Quantity) string {
	texts := make([]string, len(quantities))
	for i, q := range quantities {
		texts[i] = q.String()
	}
	return strings.Join(texts, "; ")
}

// NewSamples returns room for one sample of each quantity.
func NewSamples(quantities []Quantity) [][]float64 {
	samples := make([][]float64, len(quantities))
	for i, q := range quantities {
		samples[i] = make([]float64, q.Size())
	}
	return samples
}
