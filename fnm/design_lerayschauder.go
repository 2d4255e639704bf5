package fnm

import (
	"fnmflow/artifacts"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// leraySchauder is the design of a network between two ε-nets.
type leraySchauder struct {
	direct
	nets projection.LeraySchauder
}

func newLeraySchauder(m *Model) (design, error) {
	n, err := projection.NewLeraySchauder(m.projection, m.core(), m.Inputs, m.Outputs)
	return leraySchauder{direct{n, m.Inputs, m.Outputs}, n}, err
}

func (d leraySchauder) network() (nn.Network, []quantity.Quantity) {
	return d.Network, []quantity.Quantity{d.nets.Coordinates()}
}

func (d leraySchauder) dimension() int { return d.nets.Output.Len() }

func (d leraySchauder) arrays() []artifacts.Array {
	of := func(side string, net projection.Net) []artifacts.Array {
		return []artifacts.Array{
			{Name: side + ".centres", Shape: []int{net.Len(), len(net.Centres) / net.Len()}, Float64: net.Centres},
			{Name: side + ".radius", Shape: []int{1}, Float64: net.Radius},
		}
	}
	return append(of("input", d.nets.Input), of("output", d.nets.Output)...)
}

// present chooses the nets among the training rows, and replaces the inputs by their coordinates.
func (d leraySchauder) present(data train.Data) (train.Data, error) {
	inputs, outputs := joiner(d.inputs, numbersOf(data.Inputs)), joiner(d.outputs, numbersOf(data.Outputs))
	err := d.nets.ChooseNets(len(data.Training),
		func(i int) []float32 { return inputs(int(data.Training[i])) }, func(i int) []float32 { return outputs(int(data.Training[i])) })
	if err != nil {
		return data, err
	}
	q, rows := d.nets.Coordinates(), len(data.Training)+len(data.Validation)
	column := train.Column{Quantity: q, Scaling: train.Unscaled(q), Numbers: make([]float32, rows*q.Size())}
	encoder := d.nets.NewEncoder()
	for row := range rows {
		encoder.Encode(column.Numbers[row*q.Size():][:q.Size()], inputs(row))
	}
	data.Inputs = []train.Column{column}
	return data, nil
}

func (d leraySchauder) newRunner(e nn.Engine) (runner, error) {
	_, reads := d.network()
	network, encoder := d.networkRunner(e, reads), d.nets.NewEncoder()
	return runner{
		diagnostics: []string{NetDistance, OutsideNet},
		newBatch: func(rows int) (batch, error) {
			inner, err := network.newBatch(rows)
			return d.encoding(encoder, inner, rows), err
		},
		newGradientBatch: func(rows int) (batch, error) {
			inner, err := network.newGradientBatch(rows)
			b := d.encoding(encoder, inner, rows)
			forward, sample, size := b.run, joiner(d.inputs, b.inputs), d.nets.Input.Len()
			b.dInputs, b.dOutputs = newRows(d.inputs, rows), inner.dOutputs
			b.run = func(reports []Report) error {
				err := forward(reports)
				for row := range reports {
					d.share(b.dInputs, row, encoder.Gradient(inner.dInputs[0][row*size:][:size], sample(row)))
				}
				return err
			}
			return b, err
		},
	}, nil
}

// encoding returns the batch that runs the network on the coordinates of its inputs.
func (d leraySchauder) encoding(encoder projection.Encoder, network batch, rows int) batch {
	inputs, size := newRows(d.inputs, rows), d.nets.Input.Len()
	sample := joiner(d.inputs, inputs)
	return batch{inputs: inputs, outputs: network.outputs, run: func(reports []Report) error {
		for row := range reports {
			distance, outside := encoder.Encode(network.inputs[0][row*size:][:size], sample(row)), 0.0
			if !(distance < 1) {
				outside, reports[row].Warning = 1, "the input lies outside the ε-net, and is taken as the nearest centre"
			}
			copy(reports[row].Values, []float64{distance, outside})
		}
		return network.run(reports)
	}}
}

// share writes a row of all the inputs, as a [joiner] gives it, to the numbers of each.
func (d leraySchauder) share(numbers [][]float32, row int, joined []float64) {
	for i, q := range d.inputs {
		size := q.Size()
		for j, value := range joined[:size] {
			numbers[i][row*size+j] = float32(value)
		}
		joined = joined[size:]
	}
}

func numbersOf(columns []train.Column) (numbers [][]float32) {
	for _, column := range columns {
		numbers = append(numbers, column.Numbers)
	}
	return numbers
}

// joiner returns the function that gives one row of all the quantities as one slice, valid until its next call.
func joiner(quantities []quantity.Quantity, numbers [][]float32) func(row int) []float32 {
	var joined []float32
	return func(row int) []float32 {
		joined = joined[:0]
		for i, q := range quantities {
			joined = append(joined, numbers[i][row*q.Size():][:q.Size()]...)
		}
		return joined
	}
}
