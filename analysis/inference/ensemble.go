package inference

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis"
	"fnmflow/fnm"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// An ensemble is one or more models of the same outputs. It serves one goroutine at a time.
type ensemble struct {
	members []member
	// inputs are all that any member reads. outputs are the first member's, and observables the first that any declares.
	inputs, outputs []quantity.Quantity
	observables     []quantity.Observable
}

// A member is a model, with the positions of its inputs and outputs among the ensemble's.
type member struct {
	*fnm.Model
	path          string
	reads, writes []int
	sample        [][]float64 // room for its inputs
}

func loadEnsemble(paths []string) (*ensemble, error) {
	e := &ensemble{}
	for _, path := range paths {
		model, err := fnm.Load(path)
		if err != nil {
			return nil, err
		}
		if e.outputs == nil {
			e.outputs = model.Outputs
		}
		if len(e.observables) == 0 {
			e.observables = model.Observables
		}
		m := member{Model: model, path: path, sample: make([][]float64, len(model.Inputs))}
		for _, q := range model.Inputs {
			if !slices.Contains(quantity.Names(e.inputs), q.Name) {
				e.inputs = append(e.inputs, q)
			}
			m.reads = append(m.reads, slices.Index(quantity.Names(e.inputs), q.Name))
		}
		for _, q := range model.Outputs {
			m.writes = append(m.writes, slices.IndexFunc(e.outputs, func(first quantity.Quantity) bool {
				return q.Name == first.Name && len(q.Axes) == len(first.Axes) && sameChannels(q, first)
			}))
		}
		if len(m.writes) != len(e.outputs) || slices.Contains(m.writes, -1) {
			return nil, fmt.Errorf("%s predicts %s, but %s predicts %s; the models of an ensemble must predict the same things",
				path, describe(model.Outputs...), paths[0], describe(e.outputs...))
		}
		e.members = append(e.members, m)
	}
	return e, nil
}

// sameChannels reports whether a and b have the same components, under the same labels if both have labels.
func sameChannels(a, b quantity.Quantity) bool {
	return slices.Equal(a.Components, b.Components) && (len(a.Labels) == 0 || len(b.Labels) == 0 || slices.Equal(a.Labels, b.Labels))
}

// describe lists quantities with their labels.
func describe(quantities ...quantity.Quantity) string {
	texts := make([]string, len(quantities))
	for i, q := range quantities {
		if texts[i] = q.String(); len(q.Labels) > 0 {
			texts[i] += " (" + strings.Join(q.Labels, ", ") + ")"
		}
	}
	return strings.Join(texts, " and ")
}

// run describes the ensemble for a report: it has the largest N of its members and the seed of the first. Only a single
// model has a validation error, as one member's validation rows may be another's training rows.
func (e *ensemble) run() analysis.Run {
	first := e.members[0]
	run := analysis.Run{Key: analysis.Key{Label: first.Name(), Seed: first.Training.Seed}, Problem: first.Physics.Problem}
	var names []string
	for _, m := range e.members {
		names, run.N = append(names, m.Name()), max(run.N, m.Training.Rows)
	}
	switch {
	case len(names) == 1:
		run.Dimension, run.ValidationErrors = first.Dimension(), first.Training.ValidationErrors
	case slices.Min(names) == slices.Max(names):
		run.Label = fmt.Sprint(len(names), "×", names[0])
	default:
		run.Label = strings.Join(names, "+")
	}
	return run
}

// Saw reports whether any member was trained or validated on a sample.
func (e *ensemble) Saw(inputs [][]float64) bool {
	return slices.ContainsFunc(e.members, func(m member) bool { return m.Saw(lists.Pick(m.sample[:0], inputs, m.reads)) })
}

// Mean averages the members' training means.
func (e *ensemble) Mean(outputs []quantity.Quantity) [][]float64 {
	mean := quantity.NewSamples(outputs)
	for _, m := range e.members {
		for i, values := range m.Mean(lists.Pick(nil, outputs, m.writes)) {
			floats.AddScaled(mean[m.writes[i]], 1/float64(len(e.members)), values)
		}
	}
	return mean
}

// excess returns the largest of the members'.
func (e *ensemble) excess(inputs [][]float64) (worst fnm.Excess) {
	for _, m := range e.members {
		if excess := m.Excess(lists.Pick(m.sample[:0], inputs, m.reads)); excess.Fraction > worst.Fraction {
			worst = excess
		}
	}
	return worst
}

// A memberPredictor takes the ensemble's inputs and outputs.
type memberPredictor struct {
	*fnm.Predictor
	reads, writes []int
}

func (p memberPredictor) PredictAndReport(outputs, inputs [][]float64) ([]fnm.Report, error) {
	return p.Predictor.PredictAndReport(lists.Pick(nil, outputs, p.writes), lists.Pick(nil, inputs, p.reads))
}

// withPredictors calls work with a predictor for each member, and their outputs. If the options leave those open, the
// first member chooses their grids. The grids come from the file at the path source.
func (e *ensemble) withPredictors(options fnm.Options, source string, work func([]predictor, []quantity.Quantity) error) error {
	var predictors []predictor
	for _, m := range e.members {
		own := options
		own.Inputs = lists.Pick(nil, options.Inputs, m.reads)
		if options.Outputs != nil {
			own.Outputs = lists.Pick(nil, options.Outputs, m.writes)
		}
		p, err := m.NewPredictor(own)
		if err != nil {
			if len(e.members) > 1 {
				source = m.path + " on " + source
			}
			return fmt.Errorf("%s: %w", source, err)
		}
		defer p.Close()
		if options.Outputs == nil {
			options.Outputs = p.Outputs
		}
		predictors = append(predictors, memberPredictor{p, m.reads, m.writes})
	}
	return work(predictors, options.Outputs)
}
