package fnm

import (
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/quantity"
)

// Options say how to predict. The zero value uses the training grids and all cores.
type Options struct {
	// Inputs and Outputs give other grids, in the model's order. Without Outputs, an output's axis follows the
	// input's axis of the same name, if that differs from training.
	Inputs, Outputs []quantity.Quantity
	Threads         int
}

// A Predictor runs a model. It serves one goroutine at a time.
//
// The network runs on the grid that it was trained on, and other grids are interpolated to and from it. A prediction
// is therefore the same function on every grid.
type Predictor struct {
	// Inputs and Outputs give the grids in use.
	Inputs, Outputs []quantity.Quantity

	model              *Model
	network            nn.Network
	device             *cpu.Device[float32]
	weights            *nn.Weights
	toModel, fromModel []regridder
	largestBatch       int
	batches            map[int]*batch // by number of rows
	normaliser         normaliser
	sample             [][]float64 // of each input
	scales             []float64   // of each row of a batch
	decoded            []float64
}

// A batch is the network compiled for a number of rows.
type batch struct {
	compute.Program
	inputs, outputs []compute.Tensor
}

// NewPredictor prepares the model for the given grids. The caller must Close the result.
func (m *Model) NewPredictor(o Options) (*Predictor, error) {
	p := &Predictor{Inputs: o.Inputs, Outputs: o.Outputs, model: m, batches: map[int]*batch{}}
	if p.Inputs == nil {
		p.Inputs = m.Inputs
	}
	if err := checkGrids(p.Inputs, m.Inputs); err != nil {
		return nil, err
	}
	if p.Outputs == nil {
		p.Outputs = m.outputsFollowing(p.Inputs)
	}
	if err := checkGrids(p.Outputs, m.Outputs); err != nil {
		return nil, err
	}
	for i, q := range m.Inputs {
		p.toModel = append(p.toModel, newRegridder(p.Inputs[i], q))
	}
	for i, q := range m.Outputs {
		p.fromModel = append(p.fromModel, newRegridder(q, p.Outputs[i]))
	}
	network, outline, err := m.outline()
	if err != nil {
		return nil, err
	}
	p.network, p.weights, p.largestBatch = network, outline.Weights, largestBatch(outline.FLOPs())
	if p.device, err = cpu.New(o.Threads); err != nil {
		return nil, err
	}
	for i, w := range p.weights.All {
		p.device.Write(w.Tensor, m.weights[i].Float32)
	}
	for _, q := range m.Outputs {
		p.decoded = slices.Grow(p.decoded, q.Size())
	}
	p.normaliser, p.sample, p.scales = m.newNormaliser(m.Inputs), make([][]float64, len(m.Inputs)), make([]float64, p.largestBatch)
	return p, nil
}

// largestBatch returns how many rows to predict at once, given the arithmetic of one. About 32 rows pay for reading the
// weights. Small models take more, to pay for starting each operation, and large ones fewer, to bound their memory.
func largestBatch(flops int) int {
	const usual, most = 32, 256
	const leastFLOPs, mostFLOPs = 1 << 28, 1 << 34
	flops = max(flops, 1)
	return max(1, min(mostFLOPs/flops, max(usual, min(most, leastFLOPs/flops))))
}

func checkGrids(given, trained []quantity.Quantity) error {
	if len(given) != len(trained) {
		return fmt.Errorf("found %v, but the model was trained on %v", given, trained)
	}
	for i, q := range given {
		if err := checkGrid(q, trained[i]); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) outputsFollowing(inputs []quantity.Quantity) []quantity.Quantity {
	changed := map[string]quantity.Axis{}
	for i, q := range inputs {
		for a, axis := range q.Axes {
			if !axis.Equal(m.Inputs[i].Axes[a]) {
				changed[axis.Name] = axis
			}
		}
	}
	outputs := slices.Clone(m.Outputs)
	for i := range outputs {
		outputs[i].Axes = slices.Clone(outputs[i].Axes)
		for a, trained := range outputs[i].Axes {
			if axis, ok := changed[trained.Name]; ok && nn.SameExtent(axis, trained) {
				outputs[i].Axes[a] = axis
			}
		}
	}
	return outputs
}

// Close releases the predictor's threads.
func (p *Predictor) Close() { p.device.Close() }

// Predict fills outputs from inputs. Each holds a flat slice for each quantity, with any number of rows one after another.
func (p *Predictor) Predict(outputs, inputs [][]float64) error {
	if len(inputs) != len(p.Inputs) || len(outputs) != len(p.Outputs) {
		return fmt.Errorf("got %d inputs and %d outputs, but the model maps %v to %v", len(inputs), len(outputs), p.Inputs, p.Outputs)
	}
	rows := len(inputs[0]) / p.Inputs[0].Size()
	if err := checkLengths(inputs, p.Inputs, rows); err != nil {
		return err
	}
	if err := checkLengths(outputs, p.Outputs, rows); err != nil {
		return err
	}
	for first := 0; first < rows; first += p.largestBatch {
		p.predictBatch(outputs, inputs, first, min(p.largestBatch, rows-first))
	}
	return nil
}

func checkLengths(values [][]float64, quantities []quantity.Quantity, rows int) error {
	for i, q := range quantities {
		if len(values[i]) != rows*q.Size() {
			return fmt.Errorf("got %d values for %d rows of %v", len(values[i]), rows, q)
		}
	}
	return nil
}

func (p *Predictor) predictBatch(outputs, inputs [][]float64, first, rows int) {
	m, b := p.model, p.batchFor(rows)
	for row := range rows {
		for i, q := range p.Inputs {
			p.sample[i] = p.toModel[i].apply(inputs[i][(first+row)*q.Size():][:q.Size()])
		}
		p.scales[row] = p.normaliser.apply(p.sample)
		for i, values := range p.sample {
			m.inputs[i].Encode(p.device.Values(b.inputs[i])[row*len(values):], values)
		}
	}
	b.Run()
	for i, q := range p.Outputs {
		numbers, size, sample := p.device.Values(b.outputs[i]), q.Size(), p.decoded[:m.Outputs[i].Size()]
		for row, scale := range p.scales[:rows] {
			m.outputs[i].Decode(sample, numbers[row*len(sample):])
			p.normaliser.restore(m.Outputs[i], sample, scale)
			copy(outputs[i][(first+row)*size:], p.fromModel[i].apply(sample))
		}
	}
}

func (p *Predictor) batchFor(rows int) *batch {
	if p.batches[rows] == nil {
		builder := nn.NewBuilder(p.weights)
		b := &batch{inputs: nn.NewBatch(p.model.Inputs, rows), outputs: nn.NewBatch(p.model.Outputs, rows)}
		for i, y := range p.network.Forward(builder, b.inputs) {
			builder.Set(b.outputs[i], compute.One, y)
		}
		b.Program = p.device.Compile(builder.Graph)
		p.batches[rows] = b
	}
	return p.batches[rows]
}
