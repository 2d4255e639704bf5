package meshmodel

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/uncertainty"
	"fnmflow/quantity"
)

// A Predictor runs a model on one mesh after another, in time and memory that are linear in their size. It serves one
// goroutine at a time, and the caller must Close it.
type Predictor struct {
	*Model
	machine model.Machine
	// residuals size the standard deviations.
	residuals uncertainty.Residuals
	engine    nn.Engine
	// functions holds the network for each capacity so far, and kept counts their sites.
	functions map[capacity]*nn.Function
	kept      int
	last      *geometry
}

// NewPredictor returns a predictor that computes on the machine. The residuals are those of the model, or nil.
func (m *Model) NewPredictor(on model.Machine, residuals uncertainty.Residuals) *Predictor {
	return &Predictor{Model: m, machine: on, residuals: residuals}
}

// Close releases the predictor's device.
func (p *Predictor) Close() {
	if p.functions != nil {
		p.engine.Close()
		p.functions, p.kept = nil, 0
	}
}

// A Refusal is the error for a sample that the model has no prediction for. The predictor can go on with others.
type Refusal struct{ error }

// Diagnostics returns none.
func (*Predictor) Diagnostics() []string { return nil }

// Gradient refuses, as the network's inputs come from the mesh in ways that have none.
func (*Predictor) Gradient(_, _, _ [][]float64) error { return fnm.ErrOnMesh }

// PredictAndReport is that of an [fnm.Predictor], for one row of the model's Given.
func (p *Predictor) PredictAndReport(outputs, inputs [][]float64) ([]model.Report, error) {
	return p.PredictWithDeviations(outputs, nil, inputs)
}

// PredictWithDeviations is that of an [fnm.Predictor], for one row of the model's Given.
func (p *Predictor) PredictWithDeviations(outputs, deviations, inputs [][]float64) ([]model.Report, error) {
	s, err := p.SampleOf(inputs)
	if err != nil {
		return nil, err
	}
	results, err := p.Predict(s)
	if refusal, ok := errors.AsType[Refusal](err); ok {
		for _, values := range outputs {
			floats.AddConst(math.NaN(), values)
		}
		return []model.Report{{Failure: refusal.Error()}}, nil
	}
	for i, values := range results {
		copy(outputs[i], values)
		if deviations != nil {
			y := graph.Array(values, p.Outputs[i].Channels())
			deviation, _ := graph.Compile(nil, []*graph.Node{p.deviation(i, y, p.residuals)}).Run(nil)
			copy(deviations[i], deviation[0])
		}
	}
	return []model.Report{{Deviation: 1}}, err
}

// deviation records the standard deviation of the error in an output y. That of a field grows away from its mean.
func (m *Model) deviation(output int, y *graph.Node, residuals uncertainty.Residuals) *graph.Node {
	q, c := m.Outputs[output], m.units.Outputs[output]
	scale := graph.Row(c.Scaling.Scale)
	deviation := scale
	if q.IsOnMesh() {
		gap := y.Minus(graph.Row(c.Mean))
		deviation = gap.Times(gap).Plus(scale.Times(scale)).Apply(graph.Sqrt)
	}
	if scores := residuals[q.Name]; scores != nil {
		return deviation.Times(graph.Row(scores.Factors()))
	}
	return deviation
}

// SampleOf returns the sample in a row of the model's Given.
func (m *Model) SampleOf(row [][]float64) (Sample, error) {
	on, err := quantity.MeshIn(m.Mesh, row)
	return Sample{on, row[len(m.Mesh):][:len(m.Inputs)]}, err
}

// Predict returns the model's outputs for a sample.
func (p *Predictor) Predict(s Sample) ([][]float64, error) {
	on, err := p.frame.fit(s.Mesh)
	if err != nil {
		return nil, Refusal{err}
	}
	var counts []int
	for i, q := range slices.Concat(p.Inputs, p.Outputs) {
		counts = append(counts, countOn(on, q))
		if want := counts[i] * q.Channels(); i < len(p.Inputs) && len(s.Inputs[i]) != want {
			return nil, Refusal{fmt.Errorf("%v has %d values, and needs %d", q, len(s.Inputs[i]), want)}
		}
	}
	p.last = p.reuse(p.last, on)
	outputs, err := p.units.Apply(s.Inputs, counts, p.run)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outputs, func(values []float64) bool { return artifacts.FirstNotFinite(values) >= 0 }) {
		return nil, Refusal{errors.New("the prediction is not finite")}
	}
	return outputs, nil
}

// run maps the numbers of the inputs to those of the outputs, on the last mesh.
func (p *Predictor) run(numbers [][]float64) ([][]float64, error) {
	g := p.last
	sites := slices.Concat(g.sampling[:]...)
	room := capacity{sites: roundUp(len(sites)), boundary: roundUp(len(g.sampling[onBoundary]))}
	f, err := p.function(room.aligned())
	if err != nil {
		return nil, err
	}
	inputs, results := p.newScaled(g, numbers), make([][]float64, len(p.Outputs))
	for i, q := range p.Outputs {
		results[i] = make([]float64, q.Channels()*countOn(g.Mesh, q))
	}
	for seen := range p.images() {
		p.fillInputs(f.Inputs, inputs, sites, seen)
		if err := f.Call(); err != nil {
			return nil, err
		}
		p.addOutputs(results, f.Outputs, g, sites, seen)
	}
	return results, nil
}

// roundUp keeps three binary digits of a count, so that meshes of about one size share a compiled network.
func roundUp(n int) int {
	step := 1 << max(bits.Len(uint(n))-3, 0)
	return (n + step - 1) / step * step
}

// function returns the compiled network of a capacity. Once those that it keeps grow large, it lets them all go.
func (p *Predictor) function(c capacity) (*nn.Function, error) {
	const mostKept = 1 << 16
	if f, ok := p.functions[c]; ok {
		return f, nil
	}
	if p.kept > mostKept {
		p.Close()
	}
	trained := p.on(c).Trained
	if p.functions == nil {
		device, err := p.machine.Open()
		if err != nil {
			return nil, err
		}
		p.engine, p.functions = trained.Load(device), map[capacity]*nn.Function{}
	}
	pass := trained.Pass(p.engine.Weights, 1)
	f, err := nn.NewFunction(p.engine, pass.Graph, pass.Inputs, pass.Outputs)
	if err == nil {
		p.functions[c], p.kept = f, p.kept+c.sites
	}
	return f, err
}
