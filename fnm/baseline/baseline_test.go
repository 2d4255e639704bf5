package baseline_test

import (
	"testing"

	"fnmflow/fnm/baseline"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/quantity"
)

func TestMLP(t *testing.T) {
	mixed := []quantity.Quantity{
		{Name: "field", Axes: []quantity.Axis{quantity.UniformAxis("x", 7, 0, 1)}, Components: []int{2}},
		{Name: "vector", Components: []int{3}},
	}
	network := baseline.MLP{Outputs: mixed, Width: 70, Layers: 2}
	nntest.CheckGradients(t, network, mixed, 3)
	nntest.CheckKernels(t, network, mixed, 13)
}
