// Package frozen gives a trained network in the form that an exporter prints: the operations that depend on its
// inputs, and the values of all else that they read.
package frozen

import (
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
)

// A Pass is a network for some rows. Its tensors are batches "bcp".
type Pass struct {
	// Forward sets the Outputs from the Inputs.
	Forward         []compute.Op
	Inputs, Outputs []compute.Tensor
	// Backward follows it, and sets DInputs = DOutputsᵀ·∂Outputs/∂Inputs. An input without effect has none.
	Backward          []compute.Op
	DInputs, DOutputs []compute.Tensor
	// Known holds the elements, in C order, of each buffer that they read and that depends on no input.
	Known map[*compute.Buffer][]float32
}

// New returns the pass for so many rows, with its Backward part if gradient.
func New(network *nn.Trained, rows int, gradient bool) (Pass, error) {
	device, err := cpu.New(1)
	if err != nil {
		return Pass{}, err
	}
	defer device.Close()
	recorded := network.Pass(network.Load(device).Weights, rows)
	p, forward := Pass{Inputs: recorded.Inputs, Outputs: recorded.Outputs}, len(recorded.Ops())
	if gradient {
		p.DInputs, p.DOutputs = make([]compute.Tensor, len(p.Inputs)), nn.NewBatch(network.Outputs, rows)
		recorded.PullBack(recorded.Results, p.DOutputs, p.Inputs, func(i int, d compute.Tensor) { p.DInputs[i] = d })
	}
	ops, varies := recorded.Ops(), map[*compute.Buffer]bool{}
	for _, given := range slices.Concat(p.Inputs, p.DOutputs) {
		varies[given.Buffer] = true
	}
	for _, op := range ops {
		if slices.ContainsFunc(op.Operands[:], func(x compute.Tensor) bool { return varies[x.Buffer] }) {
			varies[op.Operands[compute.Dst].Buffer] = true
		}
	}
	fixed := &compute.Graph{}
	for i, op := range ops {
		switch {
		case !varies[op.Operands[compute.Dst].Buffer]:
			fixed.Sweeps = append(fixed.Sweeps, compute.Sweep{Ops: []compute.Op{op}})
		case i < forward:
			p.Forward = append(p.Forward, op)
		default:
			p.Backward = append(p.Backward, op)
		}
	}
	p.Known, err = evaluate(device, fixed, slices.Concat(p.Forward, p.Backward), varies)
	return p, err
}

// evaluate runs the fixed operations, and returns the values of the buffers that the others read and that do not vary.
func evaluate(device compute.Device, fixed *compute.Graph, others []compute.Op, varies map[*compute.Buffer]bool,
) (map[*compute.Buffer][]float32, error) {
	var read []*compute.Buffer
	var kept []compute.Tensor
	for _, op := range others {
		for _, x := range op.Operands[:compute.D] {
			if x.Exists() && !varies[x.Buffer] && !slices.Contains(read, x.Buffer) {
				read = append(read, x.Buffer)
				kept = append(kept, nn.Keep(fixed, compute.Tensor{Buffer: x.Buffer, Shape: x.Buffer.Shape}))
			}
		}
	}
	values, err := nn.Evaluate(device, fixed, kept...)
	known := map[*compute.Buffer][]float32{}
	for i := range values {
		known[read[i]] = values[i]
	}
	return known, err
}
