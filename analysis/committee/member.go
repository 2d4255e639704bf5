package committee

import (
	"slices"

	"fnmflow/fnm"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// A Member is a model whose Inputs and Outputs have the ensemble's labels, in the ensemble's order. So do the values
// in the methods here, which hide those of the model.
type Member struct {
	*fnm.Model
	Path            string
	Inputs, Outputs []quantity.Quantity
	inputs, outputs arrangement
}

// An arrangement holds, for each quantity, the orders that lead from the ensemble's channels to the model's, and back.
type arrangement struct{ toModel, fromModel orders }

func arrange(own, shared []quantity.Quantity) (a arrangement) {
	for i, q := range own {
		order, _ := quantity.OrderOf(q.Labels, shared[i].Labels) // Load has checked that they match
		a.toModel, a.fromModel = append(a.toModel, order), append(a.fromModel, order.Inverse())
	}
	return a
}

type orders []quantity.Order

// apply arranges the values of each quantity in place, and returns them.
func (o orders) apply(values [][]float64) [][]float64 {
	for i, order := range o {
		quantity.Arrange(order, values[i])
	}
	return values
}

// copied is apply for values that must stay as they are.
func (o orders) copied(values [][]float64) [][]float64 {
	if !slices.ContainsFunc(o, func(order quantity.Order) bool { return order != nil }) {
		return values
	}
	copies := make([][]float64, len(values))
	for i := range copies {
		copies[i] = slices.Clone(values[i])
	}
	return o.apply(copies)
}

func newMember(model *fnm.Model, path string, shared []quantity.Quantity) *Member {
	m := &Member{
		Model: model, Path: path, Inputs: relabelled(model.Inputs, shared), Outputs: relabelled(model.Outputs, shared),
	}
	m.inputs, m.outputs = arrange(model.Inputs, m.Inputs), arrange(model.Outputs, m.Outputs)
	return m
}

// Saw is [fnm.Model.Saw].
func (m *Member) Saw(inputs [][]float64) bool { return m.Model.Saw(m.inputs.toModel.copied(inputs)) }

// Excess is [fnm.Model.Excess].
func (m *Member) Excess(inputs [][]float64) fnm.Excess {
	return m.Model.Excess(m.inputs.toModel.copied(inputs))
}

// Margins is that of the model's [fnm.Model.Support].
func (m *Member) Margins(dst []float64, inputs [][]float64) {
	m.Support().Margins(dst, m.inputs.toModel.copied(inputs))
}

// AddMarginGradient is AddGradient of the model's [fnm.Model.Support].
func (m *Member) AddMarginGradient(dInputs [][]float64, weights []float64, inputs [][]float64) {
	m.Support().AddGradient(m.inputs.toModel.apply(dInputs), weights, m.inputs.toModel.copied(inputs))
	m.inputs.fromModel.apply(dInputs)
}

// Range is [fnm.Model.Range].
func (m *Member) Range(input int) (least, greatest []float64) {
	least, greatest = m.Model.Range(input)
	return quantity.Arrange(m.inputs.fromModel[input], least), quantity.Arrange(m.inputs.fromModel[input], greatest)
}

// Mean is [fnm.Model.Mean].
func (m *Member) Mean(outputs []quantity.Quantity) [][]float64 {
	return m.outputs.fromModel.apply(m.Model.Mean(outputs))
}

// Constants is [fnm.Model.Constants].
func (m *Member) Constants(output int) map[int]float64 {
	order, constants := m.outputs.toModel[output], map[int]float64{}
	for at, value := range m.Model.Constants(output) {
		if order != nil {
			channel := at % len(order)
			at += order[channel] - channel
		}
		constants[at] = value
	}
	return constants
}

// ObservableMean returns the training mean of an observable, or nil if the model does not store it.
func (m *Member) ObservableMean(column string) []float64 {
	if at := slices.Index(quantity.Names(m.Outputs), column); at >= 0 {
		return m.Mean(m.Outputs)[at]
	}
	return quantity.Arrange(m.orderOf(column), slices.Clone(m.Training.ObservableMeans[column]))
}

// Validation returns the scores of an output or an observable on the validation rows, or nil if there are none.
func (m *Member) Validation(name string) score.Components {
	return quantity.Arrange(m.orderOf(name), slices.Clone(m.Training.ValidationScores[name]))
}

// orderOf leads from the model's channels of an output, or of an observable that has those of its one field.
func (m *Member) orderOf(name string) quantity.Order {
	outputs := quantity.Names(m.Outputs)
	for _, o := range m.Observables {
		if o.Column == name && len(o.Fields) == 1 && !slices.Contains(outputs, name) {
			name = o.Fields[0]
		}
	}
	if at := slices.Index(outputs, name); at >= 0 {
		return m.outputs.fromModel[at]
	}
	return nil
}

// A Predictor runs a member, with all values in the ensemble's order.
type Predictor struct {
	*fnm.Predictor
	Outputs         []quantity.Quantity
	inputs, outputs arrangement
}

// NewPredictor is [fnm.Model.NewPredictor].
func (m *Member) NewPredictor(o fnm.Options) (*Predictor, error) {
	o.Inputs, o.Outputs = relabelled(o.Inputs, m.Model.Inputs), relabelled(o.Outputs, m.Model.Outputs)
	p, err := m.Model.NewPredictor(o)
	if err != nil {
		return nil, err
	}
	return &Predictor{p, relabelled(p.Outputs, m.Outputs), m.inputs, m.outputs}, nil
}

// PredictAndReport is [fnm.Predictor.PredictAndReport].
func (p *Predictor) PredictAndReport(outputs, inputs [][]float64) ([]fnm.Report, error) {
	reports, err := p.Predictor.PredictAndReport(outputs, p.inputs.toModel.copied(inputs))
	p.outputs.fromModel.apply(outputs)
	return reports, err
}

// Gradient is [fnm.Predictor.Gradient].
func (p *Predictor) Gradient(dInputs, dOutputs, inputs [][]float64) error {
	err := p.Predictor.Gradient(dInputs, p.outputs.toModel.copied(dOutputs), p.inputs.toModel.copied(inputs))
	p.inputs.fromModel.apply(dInputs)
	return err
}
