package nn

import (
	"cmp"

	"fnmflow/internal/compute"
)

// An Engine is a device that holds the trained values of some weights.
type Engine struct {
	compute.Device
	Weights *Weights
}

// Keep returns a variable that the graph copies x to.
func Keep(g *compute.Graph, x compute.Tensor) compute.Tensor {
	kept := compute.NewVariable(x.Shape)
	g.Set(kept, compute.One, x)
	return kept
}

// A Function is a compiled graph, with room on the host for the variables that go in and come out.
type Function struct {
	Inputs, Outputs [][]float32

	device          compute.Device
	program         compute.Program
	inputs, outputs []compute.Tensor
}

// NewFunction compiles a graph that reads the variables inputs and writes the variables outputs.
func NewFunction(device compute.Device, g *compute.Graph, inputs, outputs []compute.Tensor) (*Function, error) {
	program, err := device.Compile(g)
	return &Function{roomFor(inputs), roomFor(outputs), device, program, inputs, outputs}, err
}

func roomFor(variables []compute.Tensor) (values [][]float32) {
	for _, v := range variables {
		values = append(values, make([]float32, v.Len()))
	}
	return values
}

// Call sets the Outputs from the Inputs.
func (f *Function) Call() (err error) {
	for i, values := range f.Inputs {
		f.device.Write(f.inputs[i], values)
	}
	f.program.Run()
	for i, values := range f.Outputs {
		err = cmp.Or(err, f.device.Read(values, f.outputs[i]))
	}
	return err
}

// Evaluate runs a graph once, and returns the values of the variables outputs.
func Evaluate(device compute.Device, g *compute.Graph, outputs ...compute.Tensor) ([][]float32, error) {
	f, err := NewFunction(device, g, nil, outputs)
	if err != nil {
		return nil, err
	}
	return f.Outputs, f.Call()
}
