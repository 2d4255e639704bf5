// Package fnm is the front door to surrogate models: [Train] one on a data set or [Load] one from a file, then predict
// with a [Predictor]. All values are in physical units, laid out as package quantity describes.
package fnm

import (
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/onnx"
	"fnmflow/fnm/seen"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/fnm/support"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// A Model is a trained surrogate. Its methods may be called concurrently.
type Model struct {
	Kind string
	// Inputs and Outputs are the quantities that it maps, on the grids of its training data.
	Inputs, Outputs []quantity.Quantity
	// Observables, Priors and Physics are those of its training data.
	Observables []quantity.Observable
	Priors      []quantity.Prior
	Physics     quantity.Physics
	// Drawn describes the columns that the Priors draw, and their fields, whether or not the model reads them.
	Drawn    []quantity.Quantity
	Training Training
	// Mesh, unless nil, is the one whose cells all its rows shared. Its fields on that lie on scattered points.
	Mesh *sharedmesh.Mesh
	// Residuals are those of validation, which calibrate its standard deviations. Older files have none.
	Residuals uncertainty.Residuals
	// Rows tells whether a sample is one of its own, or near them.
	*seen.Rows

	fitted model.Fitted
	units  *units.Units
}

type (
	// Training records how a model was trained.
	Training = model.Training
	// An Excess says how far a sample lies from the rows that a model saw in training, and in what way.
	Excess = support.Excess
)

func (m *Model) task() model.Task {
	return model.Task{Inputs: m.Inputs, Outputs: m.Outputs, Observables: m.Observables, Physics: m.Physics}
}

// Name returns "F2F", "F2V", "V2F" or "V2V" for a Fourier Neural Mapping, with F for a side that has a field, or else
// "MLP", "GP", "fixed-point" or the kind.
func (m *Model) Name() string { return m.fitted.Name() }

// Dimension returns the number of output coefficients of a polynomial model, the number of centres of a Leray-Schauder
// one, and 0 for any other.
func (m *Model) Dimension() int { return m.fitted.Dimension() }

// FLOPs estimates the arithmetic of one prediction.
func (m *Model) FLOPs() int { return m.fitted.FLOPs() }

// TakesAnyPoints reports whether the model predicts between any points of its domain, and not only between grids.
func (m *Model) TakesAnyPoints() bool {
	family, _ := FamilyOf(m.Kind)
	return family.AnyPoints
}

// Range returns the least and the greatest that training saw of each value of an input.
func (m *Model) Range(input int) (least, greatest []float64) {
	c := m.units.Inputs[input]
	return slices.Clone(c.Least), slices.Clone(c.Greatest)
}

// Constants returns, by position, the values of an output in the channels that training saw vary by no more than
// rounding. A prediction differs from them by a negligible amount that means nothing.
func (m *Model) Constants(output int) map[int]float64 { return m.units.Outputs[output].Constants() }

// Scales returns, for each channel of an output, that on which its errors are symmetric.
func (m *Model) Scales(output int) []uncertainty.Scale {
	return uncertainty.ScalesOf(m.units.Outputs[output])
}

// Mean returns the mean of each output over the model's rows, on the grids of a [Predictor]'s Outputs.
// It panics on grids that a predictor refuses.
func (m *Model) Mean(outputs []quantity.Quantity) [][]float64 {
	means := make([][]float64, len(outputs))
	for i, q := range m.task().Placed(outputs, m.Outputs) {
		regrid, err := m.fitted.FromModel(i, q)
		if err != nil {
			panic(err)
		}
		mean := m.units.Outputs[i].Mean
		if regrid != nil {
			mean = regrid.Apply(mean)
		}
		means[i] = slices.Clone(mean)
	}
	return means
}

// Record returns the model's outputs for a sample of its inputs, in physical units and on its training grids.
// That graph is what every export prints.
func (m *Model) Record(inputs []*graph.Node) (outputs []*graph.Node, err error) {
	return m.task().Record(m.fitted, m.units, inputs)
}

// ONNX returns the content of an ONNX file with the model's outputs and outside_range, on its training grids and for
// any number of rows. Its tensors are float64, or float32 if single.
func (m *Model) ONNX(single bool) ([]byte, error) {
	inputs := graph.Inputs(m.Inputs)
	outputs, err := m.Record(inputs)
	if err != nil {
		return nil, err
	}
	results := append(graph.Ports(m.Outputs, outputs), graph.OutsidePort(m.Support().Record(inputs)))
	return onnx.Encode(graph.Model{Name: m.Name(), Inputs: graph.Ports(m.Inputs, inputs), Results: results}, single)
}
