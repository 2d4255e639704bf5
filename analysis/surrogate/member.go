package surrogate

import (
	"slices"

	"fnmflow/fnm"
	"fnmflow/fnm/meshmodel"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// A Member is a model whose Inputs and Outputs have the ensemble's labels, in the ensemble's order. So do the values
// of the methods here, which hide those of the model.
type Member struct {
	*fnm.Model
	Path            string
	Inputs, Outputs []quantity.Quantity
	// Start returns what runs the model, in the model's own order of labels, and the grids of its outputs.
	Start func(fnm.Options) (Predictor, []quantity.Quantity, error)

	inputs, outputs arrangement
}

// A Predictor has the methods of an [fnm.Predictor] that a surrogate uses.
type Predictor interface {
	PredictAndReport(outputs, inputs [][]float64) ([]fnm.Report, error)
	PredictWithDeviations(outputs, deviations, inputs [][]float64) ([]fnm.Report, error)
	Gradient(dInputs, dOutputs, inputs [][]float64) error
	Diagnostics() []string
	Close()
}

func newMember(model *fnm.Model, path string, shared []quantity.Quantity) *Member {
	m := &Member{
		Model: model, Path: path, Inputs: relabelled(model.Inputs, shared), Outputs: relabelled(model.Outputs, shared),
	}
	m.inputs, m.outputs = arrange(model.Inputs, m.Inputs), arrange(model.Outputs, m.Outputs)
	m.Start = func(o fnm.Options) (Predictor, []quantity.Quantity, error) {
		if network := meshmodel.Of(model); network != nil {
			return network.NewPredictor(fnm.Machine(o.Device, o.Threads), model.Residuals), model.Outputs, nil
		}
		p, err := model.NewPredictor(o)
		if err != nil {
			return nil, nil, err
		}
		return p, p.Outputs, nil
	}
	return m
}

// Index returns the position of the quantity that has a name, or -1.
func Index(quantities []quantity.Quantity, name string) int {
	return slices.IndexFunc(quantities, func(q quantity.Quantity) bool { return q.Name == name })
}

// relabelled returns the quantities with the labels of those of the same names, where these have any.
func relabelled(quantities, as []quantity.Quantity) []quantity.Quantity {
	quantities = slices.Clone(quantities)
	for i, q := range quantities {
		if other := as[Index(as, q.Name)]; len(other.Labels) > 0 {
			quantities[i].Labels, quantities[i].Units = other.Labels, other.Units
		}
	}
	return quantities
}

// An arrangement holds, for each quantity, the orders that lead from the ensemble's channels to the model's, and back.
type arrangement struct{ toModel, fromModel orders }

func arrange(own, shared []quantity.Quantity) (a arrangement) {
	for i, q := range own {
		order, _ := quantity.OrderOf(q.Labels, shared[i].Labels) // Load has checked that they match
		a.toModel = append(a.toModel, order)
		a.fromModel = append(a.fromModel, order.Inverse())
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

// Range is [fnm.Model.Range].
func (m *Member) Range(input int) (least, greatest []float64) {
	least, greatest = m.Model.Range(input)
	order := m.inputs.fromModel[input]
	return quantity.Arrange(order, least), quantity.Arrange(order, greatest)
}

// Vectors is that of the model's support.
func (m *Member) Vectors() [][][]float64 {
	rows := m.Support().Vectors()
	for _, row := range rows {
		m.inputs.fromModel.apply(row)
	}
	return rows
}

// Mean is [fnm.Model.Mean].
func (m *Member) Mean(outputs []quantity.Quantity) [][]float64 {
	return m.outputs.fromModel.apply(m.Model.Mean(outputs))
}

// IsConstant reports whether the name is that of an output, and one of its channels never varied in training.
func (m *Member) IsConstant(name string, channel int) bool {
	output := Index(m.Outputs, name)
	if output < 0 {
		return false
	}
	if order := m.outputs.fromModel[output]; order != nil {
		channel = order[channel]
	}
	_, isConstant := m.Constants(output)[channel]
	return isConstant
}

// Validation returns the scores of an output or an observable on the validation rows, or nil if there are none.
func (m *Member) Validation(name string) score.Components {
	return quantity.Arrange(m.orderOf(name), slices.Clone(m.Training.ValidationScores[name]))
}

// orderOf leads from the model's channels of an output, or of an observable that has those of its one field.
func (m *Member) orderOf(name string) quantity.Order {
	for _, o := range m.Observables {
		if o.Column == name && len(o.Fields) == 1 && Index(m.Outputs, name) < 0 {
			name = o.Fields[0]
		}
	}
	if at := Index(m.Outputs, name); at >= 0 {
		return m.outputs.fromModel[at]
	}
	return nil
}
