package prediction

import (
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/units"
)

// A Recording is [Predictor.PredictWithDeviations] as nodes.
type Recording struct {
	Outputs []*graph.Node
	// Deviations has those of each output, and Deviation that of the report. Both are nil if the model has a variance
	// that it cannot record.
	Deviations []*graph.Node
	Deviation  *graph.Node
}

// A tap keeps the results of the model that it records, and the standard deviations of those.
type tap struct {
	model.Fitted
	hasVariance    bool
	results, steps []*graph.Node
}

func (t *tap) Record(numbers []*graph.Node) (_ []*graph.Node, ok bool) {
	if recorder, ok := t.Fitted.(model.DeviationRecorder); ok && t.hasVariance {
		t.results, t.steps = recorder.RecordDeviations(numbers)
		return t.results, t.results != nil
	}
	t.results, ok = t.Fitted.Record(numbers)
	if !t.hasVariance {
		t.steps = slices.Repeat([]*graph.Node{graph.Number(usualStep)}, len(t.results))
	}
	return t.results, ok
}

// Record returns the prediction for a sample on the model's own grids, or why it cannot be exported.
func (p *Predictor) Record(inputs []*graph.Node) (r Recording, err error) {
	t := &tap{Fitted: p.fitted, hasVariance: p.HasVariance()}
	if r.Outputs, err = p.task.Record(t, p.units, inputs); err != nil || t.steps == nil {
		return r, err
	}
	var stepped []*graph.Node
	squares, count := graph.Number(0), 0
	for i, step := range t.steps {
		stepped = append(stepped, t.results[i].Plus(step))
		squares = squares.Plus(step.Times(step).Sum())
		count += step.Size()
	}
	r.Deviation = squares.Scaled(1 / float64(count)).Apply(graph.Sqrt)
	unbounded := func(results []*graph.Node) []*graph.Node {
		given := func([]*graph.Node) []*graph.Node { return results }
		return p.units.Unbounded().Record(inputs, units.Regridding{}, given)
	}
	centres, moved := unbounded(t.results), unbounded(stepped)
	for i, y := range r.Outputs {
		deviation := uncertainty.RecordResidual(p.Scales[i], moved[i], centres[i]).Abs()
		r.Deviations = append(r.Deviations, deviation.Max(y.Abs().Scaled(0x1p-52)).Times(graph.Row(p.factors[i])))
	}
	return r, nil
}
