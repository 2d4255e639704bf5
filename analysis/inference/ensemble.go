package inference

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis"
	"fnmflow/analysis/committee"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/schema"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// An ensemble is one or more models of the same outputs. It serves one goroutine at a time.
type ensemble struct {
	members []member
	schema.Schema
}

// A member is a model, with the positions of its inputs and outputs among the ensemble's.
type member struct {
	*committee.Member
	reads, writes []int
	sample        [][]float64 // room for its inputs
}

func loadEnsemble(paths []string, anySolver bool) (*ensemble, error) {
	models, shared, err := committee.Load(paths, anySolver)
	if err != nil {
		return nil, err
	}
	e := &ensemble{Schema: shared}
	for _, model := range models {
		first := models[0]
		if len(model.Outputs) != len(first.Outputs) || slices.Contains(positions(model.Outputs, first.Outputs), -1) {
			return nil, fmt.Errorf("%s predicts %s, but %s predicts %s; the models of an ensemble must predict the same things",
				model.Path, describe(model.Outputs...), first.Path, describe(first.Outputs...))
		}
		e.members = append(e.members, member{
			model, positions(model.Inputs, e.Inputs), positions(model.Outputs, e.Outputs),
			make([][]float64, len(model.Inputs)),
		})
	}
	return e, nil
}

// positions returns where each of some quantities is among all, or -1.
func positions(some, all []quantity.Quantity) (places []int) {
	for _, q := range some {
		places = append(places, slices.Index(quantity.Names(all), q.Name))
	}
	return places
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
		run.ValidationNRMSE = map[string]float64{}
		for name, components := range first.Training.ValidationScores {
			if nrmse := components.NRMSE(); quantity.IsFinite(nrmse) {
				run.ValidationNRMSE[name] = nrmse
			}
		}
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

// SawOnOtherGrid marks the rows of a data set that any member saw on another grid.
func (e *ensemble) SawOnOtherGrid(ctx context.Context, data *artifacts.Dataset) (map[int]bool, error) {
	seen := map[int]bool{}
	for _, m := range e.members {
		positions, err := m.SawOnOtherGrid(ctx, data)
		if err != nil {
			return nil, err
		}
		for _, position := range positions {
			seen[position] = true
		}
	}
	return seen, nil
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

// ObservableMean averages the members' training means of an observable, unless one of them lacks it.
func (e *ensemble) ObservableMean(column string) (mean []float64) {
	for i, m := range e.members {
		own := m.ObservableMean(column)
		if i == 0 {
			mean = make([]float64, len(own))
		}
		if len(own) == 0 || len(own) != len(mean) {
			return nil
		}
		floats.AddScaled(mean, 1/float64(len(e.members)), own)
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
	*committee.Predictor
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
				source = m.Path + " on " + source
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
