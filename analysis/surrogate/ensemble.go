// Package surrogate makes one function of any number of models. An [Ensemble] holds models that fit each other. A
// [Surrogate] runs them on particular grids: it gives the mean and the spread of their outputs and observables, the
// gradient of that mean, and how far a sample lies from the training data.
package surrogate

import (
	"context"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/schema"
)

// An Ensemble is one or more models. Several goroutines may share it.
type Ensemble struct {
	Members []*Member
	// Schema has all that any member reads or predicts, with the labels of the first that has some.
	schema.Schema
	// Formulas are NAME=FORMULA. Each surrogate that is opened has them among its results.
	Formulas []string
}

// Load checks that the models fit each other. anySolver lets their data, and any checked later, come from other
// solvers.
func Load(paths []string, anySolver bool) (*Ensemble, error) { return load(fnm.Load, paths, anySolver) }

func load(read func(path string) (*fnm.Model, error), paths []string, anySolver bool) (*Ensemble, error) {
	e, models := &Ensemble{}, make([]*fnm.Model, len(paths))
	for i, path := range paths {
		m, err := read(path)
		if err != nil {
			return nil, err
		}
		own := schema.Schema{
			Source: path, Inputs: m.Inputs, Outputs: m.Outputs,
			Observables: m.Observables, Priors: m.Priors, Physics: m.Physics, AnySolver: anySolver,
		}
		if i == 0 {
			e.Schema = own
		}
		if e.Schema, err = e.Join(own); err != nil {
			return nil, err
		}
		models[i] = m
	}
	if len(paths) > 1 {
		e.Source = fmt.Sprint(paths[0], " or another model")
	}
	e.AnyPoints = !slices.ContainsFunc(models, func(m *fnm.Model) bool { return !m.TakesAnyPoints() })
	for i, model := range models {
		e.Members = append(e.Members, newMember(model, paths[i], slices.Concat(e.Inputs, e.Outputs)))
	}
	return e, nil
}

// SawOnOtherGrid maps the position of each row that a member saw on another grid to that member.
func (e *Ensemble) SawOnOtherGrid(ctx context.Context, data *artifacts.Dataset) (map[int]*Member, error) {
	seen := map[int]*Member{}
	for _, m := range slices.Backward(e.Members) {
		positions, err := m.SawOnOtherGrid(ctx, data)
		if err != nil {
			return nil, err
		}
		for _, position := range positions {
			seen[position] = m
		}
	}
	return seen, nil
}
