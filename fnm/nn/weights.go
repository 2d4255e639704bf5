package nn

import "fnmflow/internal/compute"

// A Role tells initialisers and optimisers what a weight does.
type Role int

const (
	// Bias is added to a layer's result.
	Bias Role = iota
	// Matrix maps channels to channels.
	Matrix
	// Spectral is a complex matrix for each Fourier mode. Its last two dimensions are the channels.
	Spectral
)

// A Weight is one trainable variable.
type Weight struct {
	compute.Tensor
	Name  string
	Role  Role
	FanIn int // channels into its layer
}

// Weights holds a model's weights in the order of their first use, so that several graphs share them.
// The zero value has none.
type Weights struct {
	All []Weight
}

// Weight returns the variable of that name, and adds it if it is new.
func (w *Weights) Weight(name string, role Role, fanIn int, shape ...compute.Shape) compute.Tensor {
	for _, known := range w.All {
		if known.Name == name {
			return known.Tensor
		}
	}
	w.All = append(w.All, Weight{compute.NewVariable(shape...), name, role, fanIn})
	return w.All[len(w.All)-1].Tensor
}

// Tensors returns the variable of each weight.
func (w *Weights) Tensors() []compute.Tensor {
	tensors := make([]compute.Tensor, len(w.All))
	for i, weight := range w.All {
		tensors[i] = weight.Tensor
	}
	return tensors
}

// Len returns the number of trainable values.
func (w *Weights) Len() int {
	n := 0
	for _, weight := range w.All {
		n += weight.Len()
	}
	return n
}
