package projection

import (
	"context"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// The diagnostics of a Leray-Schauder model.
const (
	// NetDistance is the distance from an input to the nearest centre of the net, over ε.
	NetDistance = "net_distance"
	// OutsideNet is 1 if that is 1 or more, and otherwise 0.
	OutsideNet = "outside_net"
)

// netModel is a [LeraySchauder] as a model.
type netModel struct {
	projectionModel
	nets LeraySchauder
}

func planLeraySchauder(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	m := &netModel{}
	m.plan(t, rows, s)
	m.SizeFlags = []string{"--centres"}
	m.Rows.ScaleInput = scaleCoefficients
	m.Rows.UsesPhysics = false // a net covers the rows as they are
	m.architecture.Centres = model.Get(s, "centres", max(1, min(64, rows/2)))
	m.architecture.Overlap = model.Get(s, "overlap", 4.0)
	return m, m.build()
}

func (m *netModel) build() (err error) {
	m.Title = "leray-schauder"
	if m.nets, err = NewLeraySchauder(m.architecture, m.core(), m.Inputs, m.Outputs); err != nil {
		return err
	}
	return m.Use(m.nets, []quantity.Quantity{m.nets.Coordinates()})
}

// Need adds the nets, their copy in the file, and each row's coordinates and distance from a net.
func (m *netModel) Need(rows int, symmetries [][]quantity.Transform, on model.Machine) (model.Need, error) {
	need, err := m.Model.Need(rows, symmetries, on)
	centres := m.architecture.Centres
	need.Bytes += 2*8*centres*m.RowWidth() + rows*(4*centres+8)
	need.RowsAtOnce = rows
	return need, err
}

// Fit chooses the nets among the training rows, and trains the network on the coordinates of the inputs.
func (m *netModel) Fit(ctx context.Context, job model.Job) (model.Effort, error) {
	inputs, outputs := joiner(m.Inputs, numbersOf(job.Inputs)), joiner(m.Outputs, numbersOf(job.Outputs))
	err := m.nets.ChooseNets(len(job.Training),
		func(i int) []float32 { return inputs(int(job.Training[i])) },
		func(i int) []float32 { return outputs(int(job.Training[i])) })
	if err != nil {
		return model.Effort{}, err
	}
	q, rows := m.nets.Coordinates(), len(job.Training)+len(job.Validation)
	column := train.Column{Quantity: q, Scaling: train.Unscaled(q), Numbers: make([]float32, rows*q.Size())}
	encoder := m.nets.NewEncoder()
	for row := range rows {
		encoder.Encode(column.Numbers[row*q.Size():][:q.Size()], inputs(row))
	}
	job.Inputs = []train.Column{column}
	return m.Model.Fit(ctx, job)
}

func (m *netModel) arrays() []artifacts.Array {
	of := func(side string, net Net) []artifacts.Array {
		return []artifacts.Array{
			{Name: side + ".centres", Shape: []int{net.Len(), len(net.Centres) / net.Len()}, Float64: net.Centres},
			{Name: side + ".radius", Shape: []int{1}, Float64: net.Radius},
		}
	}
	return append(of("input", m.nets.Input), of("output", m.nets.Output)...)
}

func (m *netModel) Stored(shared model.Shared) (any, []artifacts.Array) {
	spec, weights := m.projectionModel.Stored(shared)
	return spec, slices.Concat(weights, m.arrays())
}

func (m *netModel) Dimension() int { return m.nets.Output.Len() }

func (m *netModel) FLOPs() int { return m.Model.FLOPs() + model.FLOPsOf(m.arrays()) }

func (*netModel) Record([]*graph.Node) ([]*graph.Node, bool) { return nil, false }

func (m *netModel) Start(r model.Request) (*model.Runner, error) {
	runner, err := m.Model.Start(r)
	if err != nil {
		return nil, err
	}
	newBatch, encoder := runner.NewBatch, m.nets.NewEncoder()
	runner.Diagnostics = []string{NetDistance, OutsideNet}
	runner.NewBatch = func(rows int, gradient bool) (model.Batch, error) {
		network, err := newBatch(rows, gradient)
		b := model.Batch{Inputs: model.NewRows(m.Inputs, rows), Outputs: network.Outputs, DOutputs: network.DOutputs}
		if gradient {
			b.DInputs = model.NewRows(m.Inputs, rows)
		}
		b.Run = m.throughCoordinates(b, network, encoder)
		return b, err
	}
	return runner, nil
}

// throughCoordinates returns the Run of a batch b that gives the network's batch the coordinates of its inputs.
func (m *netModel) throughCoordinates(b, network model.Batch, encoder Encoder) func([]model.Report) error {
	sample, size := joiner(m.Inputs, b.Inputs), m.nets.Input.Len()
	return func(reports []model.Report) error {
		for row := range reports {
			distance, outside := encoder.Encode(network.Inputs[0][row*size:][:size], sample(row)), 0.0
			if !(distance < 1) {
				outside = 1
				reports[row].Warning = "the input lies outside the ε-net, and is taken as the nearest centre"
			}
			copy(reports[row].Values, []float64{distance, outside})
		}
		err := network.Run(reports)
		for row := 0; b.DInputs != nil && row < len(reports); row++ {
			m.split(b.DInputs, row, encoder.Gradient(network.DInputs[0][row*size:][:size], sample(row)))
		}
		return err
	}
}

// split writes a row of all the inputs, as a [joiner] gives it, to the numbers of each.
func (m *netModel) split(numbers [][]float32, row int, joined []float64) {
	for i, q := range m.Inputs {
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
