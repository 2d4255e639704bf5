package nn

import (
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
)

// An Engine is a device that holds the trained values of some weights.
type Engine struct {
	*cpu.Device[float32]
	Weights *Weights
	// Threads is for work beside the device. 0 means one for each core.
	Threads int
}

// Keep returns a variable that the graph copies x to.
func Keep(g *compute.Graph, x compute.Tensor) compute.Tensor {
	kept := compute.NewVariable(x.Shape)
	g.Set(kept, compute.One, x)
	return kept
}
