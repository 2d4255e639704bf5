package network

import (
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/model"
	"fnmflow/fnm/nn"
	"fnmflow/internal/bytesize"
	"fnmflow/internal/compute"
)

// A card is a device with memory of its own. Need returns the bytes that some graphs take there, and those it has.
type card interface {
	compute.Device
	Need(graphs ...*compute.Graph) (need, free int, err error)
}

// Start implements [model.Fitted].
func (m *Model) Start(r model.Request) (*model.Runner, error) {
	runner, _, err := m.StartOn(r.Machine)
	return runner, err
}

// StartOn returns the runner of the network alone, and the engine that it runs on.
func (m *Model) StartOn(machine model.Machine) (*model.Runner, nn.Engine, error) {
	device, err := machine.Open()
	if err != nil {
		return nil, nn.Engine{}, err
	}
	e := m.Trained.Load(device)
	runner := m.NewRunner(nil)
	runner.Rows, runner.Close = largestBatch(m.FLOPs()), device.Close
	runner.NewBatch = func(rows int, gradient bool) (model.Batch, error) { return m.newBatch(e, rows, gradient) }
	// Compiling for a card takes far longer than predicting rows that nobody asked for.
	if c, ok := device.(card); ok {
		runner.OneSize = true
		if runner.Rows, err = m.rowsOn(c, e.Weights, runner.Rows); err != nil {
			device.Close()
			return nil, nn.Engine{}, err
		}
		logrus.Infof("predicting on %s", c.Name())
	}
	return runner, e, nil
}

// largestBatch returns how many rows to predict at once, given the arithmetic of one. About 16 rows pay for reading the
// weights. Small models take more, to pay for starting each operation, and large ones fewer, to bound their memory.
func largestBatch(flops int) int {
	const usual, most = 16, 256
	const leastFLOPs, mostFLOPs = 1 << 28, 1 << 34
	flops = max(flops, 1)
	wanted := max(usual, min(most, leastFLOPs/flops))
	return max(1, min(wanted, mostFLOPs/flops))
}

// rowsOn halves a number of rows until the card has room for them.
func (m *Model) rowsOn(c card, weights *nn.Weights, rows int) (int, error) {
	for ; ; rows /= 2 {
		need, free, err := c.Need(m.Trained.Pass(weights, rows).Graph)
		if err != nil || need <= free {
			return rows, err
		}
		if rows == 1 {
			return 0, fmt.Errorf("one row needs %v of memory on %s, which has %v for it; use --device cpu",
				bytesize.Size(need), c.Name(), bytesize.Size(free))
		}
	}
}

func (m *Model) newBatch(e nn.Engine, rows int, gradient bool) (model.Batch, error) {
	p := m.Trained.Pass(e.Weights, rows)
	var dInputs, dOutputs []compute.Tensor
	if gradient {
		dInputs, dOutputs = nn.NewBatch(m.Trained.Inputs, rows), nn.NewBatch(m.Outputs, rows)
		p.PullBack(p.Results, dOutputs, p.Inputs, func(i int, d compute.Tensor) { p.Set(dInputs[i], compute.One, d) })
	}
	f, err := nn.NewFunction(e, p.Graph, slices.Concat(p.Inputs, dOutputs), slices.Concat(p.Outputs, dInputs))
	return model.Batch{
		Inputs: f.Inputs[:len(p.Inputs)], DOutputs: f.Inputs[len(p.Inputs):],
		Outputs: f.Outputs[:len(p.Outputs)], DInputs: f.Outputs[len(p.Outputs):],
		Run: func([]model.Report) error { return f.Call() },
	}, err
}
