// Package network is what the families of neural networks share: their options and recipes, and a [Model] that trains,
// stores and runs any [nn.Network].
package network

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// A Model is for a family to embed. It lacks only Stored to be a [model.Untrained].
type Model struct {
	model.Base
	Training Recipe
	// SizeFlags names the family's own flags that lower its memory.
	SizeFlags []string
	// Trained has no Values until the model is fitted or opened. Its Inputs are those that the network itself reads.
	Trained nn.Trained
}

// Use gives the model its network, which reads the given quantities.
func (m *Model) Use(network nn.Network, reads []quantity.Quantity) error {
	m.Trained = nn.Trained{Network: network, Inputs: reads, Outputs: m.Outputs}
	if m.Training.Loss.Norm == train.H1 && slices.ContainsFunc(m.Outputs, quantity.Quantity.IsScattered) {
		return fmt.Errorf("the norm %s needs derivatives, which scattered points do not give", train.H1)
	}
	if weights := m.Trained.Outline().Len(); weights > maxWeights {
		return fmt.Errorf("the model would have %d weights, and the limit is %d; lower its width or modes",
			weights, maxWeights)
	}
	return nil
}

// FLOPs implements [model.Fitted].
func (m *Model) FLOPs() int { return m.Trained.Outline().FLOPs() }

// Record implements [model.Fitted], for a model that is just its network.
func (m *Model) Record(numbers []*graph.Node) ([]*graph.Node, bool) {
	return graph.Externals(&m.Trained, numbers, m.Outputs), true
}

// Weights returns the arrays of the model's file.
func (m *Model) Weights() (arrays []artifacts.Array) {
	for i, w := range m.Trained.Outline().All {
		arrays = append(arrays, artifacts.Array{Name: w.Name, Shape: w.Sizes(), Float32: m.Trained.Values[i]})
	}
	return arrays
}

// ReadWeights undoes Weights.
func (m *Model) ReadWeights(arrays model.Arrays) error {
	for _, w := range m.Trained.Outline().All {
		array := arrays[w.Name]
		if !slices.Equal(array.Shape, w.Sizes()) || array.Float32 == nil {
			return fmt.Errorf("array %q has shape %v, the architecture needs float32 %v",
				w.Name, array.Shape, w.Sizes())
		}
		m.Trained.Values = append(m.Trained.Values, array.Float32)
	}
	return nil
}
