// Package umbridge serves a surrogate over HTTP, by version 1.0 of the UM-Bridge protocol.
package umbridge

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// The protocol's names for the two ways to call a surrogate.
const (
	// Forward gives its results, and their derivatives.
	Forward = "forward"
	// Checked gives its results, the standard deviation of each vector that has one, and the distance from the data.
	Checked = "checked"
)

// maxJacobianRows limits the size of the outputs for ApplyJacobian, which takes a gradient for each value.
const maxJacobianRows = 256

// A Model answers requests with several copies of a surrogate. Each request runs alone on one of them, so that its
// answer does not depend on the others.
type Model struct {
	// Inputs are the vectors of a request, and Outputs those of an answer, by the name of the model.
	Inputs  []quantity.Quantity
	Outputs map[string][]quantity.Quantity

	deviating []int // the results that have a standard deviation
	idle      chan *surrogate.Surrogate
}

// Open returns the model that answers so many requests at once. The caller must Close it.
func Open(e *surrogate.Ensemble, workers int) (*Model, error) {
	m := &Model{idle: make(chan *surrogate.Surrogate, workers)}
	for i := range workers {
		s, err := e.Open(surrogate.OwnLayout())
		if err != nil {
			m.Close()
			return nil, err
		}
		if i == 0 {
			m.describe(s)
		}
		m.idle <- s
	}
	return m, nil
}

func (m *Model) describe(s *surrogate.Surrogate) {
	results := surrogate.Quantities(s.Results)
	checked := slices.Clone(results)
	for i, q := range results {
		if !q.IsField() && s.HasResiduals(i) {
			m.deviating = append(m.deviating, i)
			checked = append(checked, graph.Port{Quantity: q}.Described(graph.Deviation, nil).Quantity)
		}
	}
	checked = append(checked, graph.OutsidePort(nil).Quantity)
	m.Inputs, m.Outputs = s.Given, map[string][]quantity.Quantity{Forward: results, Checked: checked}
}

// Close releases the surrogates that no request is using.
func (m *Model) Close() {
	for len(m.idle) > 0 {
		(<-m.idle).Close()
	}
}

// supports tells which of the protocol's features a model has.
func (m *Model) supports(name, feature string) bool {
	switch feature {
	case "Evaluate":
		return true
	case "Gradient":
		return name == Forward
	case "ApplyJacobian":
		return name == Forward && slices.Max(sizes(m.Outputs[name])) <= maxJacobianRows
	}
	return false
}

// A method appends an output to dst, as JSON, from a surrogate that holds the request's input.
type method func(m *Model, dst []byte, s *surrogate.Surrogate, r *request) ([]byte, error)

// run waits for an idle surrogate, and applies a method to it.
func (m *Model) run(dst []byte, f method, r *request) ([]byte, error) {
	if len(r.input) != len(m.Inputs) {
		return nil, invalidInput.errorf("input has %d vectors, and the model takes %d: %s",
			len(r.input), len(m.Inputs), quantity.Describe(m.Inputs))
	}
	for i, values := range r.input {
		if err := checkSize("input", values, m.Inputs[i]); err != nil {
			return nil, err
		}
	}
	s, err := m.acquire(timeLimit)
	if err != nil {
		return nil, err
	}
	defer func() { m.idle <- s }()
	s.Load(r.input)
	return f(m, dst, s, r)
}

func (m *Model) acquire(limit time.Duration) (*surrogate.Surrogate, error) {
	select {
	case s := <-m.idle:
		return s, nil
	default:
	}
	select {
	case s := <-m.idle:
		return s, nil
	case <-time.After(limit):
		return nil, busy.errorf("the request waited %v for its turn; send fewer at once", limit)
	}
}

func (m *Model) evaluate(dst []byte, s *surrogate.Surrogate, r *request) ([]byte, error) {
	predict := s.Predict
	if r.name == Checked {
		predict = func() (*surrogate.Prediction, error) { return s.PredictWithDeviations(false) }
	}
	p, err := usable(predict())
	if err != nil {
		return nil, err
	}
	output := slices.Clip(p.Values)
	if r.name == Checked {
		for _, result := range m.deviating {
			output = append(output, p.Deviations[result])
		}
		output = append(output, []float64{min(s.Excess(0).Fraction, math.MaxFloat64)}) // JSON has no infinity
	}
	dst = append(dst, '[')
	for i, values := range output {
		if bad := artifacts.FirstNotFinite(values); bad >= 0 {
			return nil, invalidOutput.errorf("the predicted %s holds %v", m.Outputs[r.name][i].Name, values[bad])
		}
		dst = append(appendVector(dst, values), ',')
	}
	return append(dst[:len(dst)-1], ']'), nil
}

// usable returns the prediction for one row, or why it has failed.
func usable(p *surrogate.Prediction, err error) (*surrogate.Prediction, error) {
	switch {
	case err != nil:
		return nil, err
	case p.Outcomes[0].Failure != "":
		return nil, invalidInput.errorf("%s", p.Outcomes[0].Failure)
	}
	return p, p.Outcomes[0].Problem
}

func (m *Model) gradient(dst []byte, s *surrogate.Surrogate, r *request) ([]byte, error) {
	if err := m.checkIndices(r); err != nil {
		return nil, err
	}
	if err := checkSize("sens", r.sens, m.Outputs[Forward][r.outWrt]); err != nil {
		return nil, err
	}
	gradient, err := m.pullBack(s, r, r.sens)
	return appendVector(dst, gradient), err
}

func (m *Model) applyJacobian(dst []byte, s *surrogate.Surrogate, r *request) ([]byte, error) {
	if err := m.checkIndices(r); err != nil {
		return nil, err
	}
	if err := checkSize("vec", r.vec, m.Inputs[r.inWrt]); err != nil {
		return nil, err
	}
	product := make([]float64, m.Outputs[Forward][r.outWrt].Size())
	for i := range product {
		unit := make([]float64, len(product))
		unit[i] = 1
		row, err := m.pullBack(s, r, unit)
		if err != nil {
			return nil, err
		}
		product[i] = floats.Dot(row, r.vec)
	}
	if artifacts.FirstNotFinite(product) >= 0 {
		return nil, invalidOutput.errorf("the product with vec is too large to hold")
	}
	return appendVector(dst, product), nil
}

// pullBack returns sensᵀ·∂output/∂input, for the output and the input that the request names.
func (m *Model) pullBack(s *surrogate.Surrogate, r *request, sens []float64) ([]float64, error) {
	dGiven, dResults := quantity.NewSamples(m.Inputs), quantity.NewSamples(m.Outputs[Forward])
	dResults[r.outWrt] = sens
	failed, err := s.AddGradient(dGiven, dResults)
	if err != nil || !failed[0] && artifacts.FirstNotFinite(dGiven[r.inWrt]) < 0 {
		return dGiven[r.inWrt], err
	}
	if _, err := usable(s.Predict()); err != nil {
		return nil, err
	}
	return nil, invalidOutput.errorf("the model has no gradient at this input")
}

func (m *Model) checkIndices(r *request) error {
	if r.inWrt < 0 || r.inWrt >= len(m.Inputs) {
		return invalidInput.errorf("inWrt must count from 0 among the inputs: %s", quantity.Describe(m.Inputs))
	}
	if outputs := m.Outputs[Forward]; r.outWrt < 0 || r.outWrt >= len(outputs) {
		return invalidInput.errorf("outWrt must count from 0 among the outputs: %s", quantity.Describe(outputs))
	}
	return nil
}

func checkSize(field string, values []float64, q quantity.Quantity) error {
	if len(values) != q.Size() {
		return invalidInput.errorf("%s has %d values for %s, which has %d", field, len(values), q.Name, q.Size())
	}
	return nil
}

func sizes(quantities []quantity.Quantity) (sizes []int) {
	for _, q := range quantities {
		sizes = append(sizes, q.Size())
	}
	return sizes
}
