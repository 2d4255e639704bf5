// Package auto is the family that chooses for itself. It cross-validates a Gaussian process, a sparse polynomial and a
// network, as far as they suit the data, blends them channel by channel, and fits the blend to all the rows. Runs of a
// coarser solver give further candidates: a multiple of their model, plus a correction.
package auto

import (
	"context"
	"fmt"
	"slices"

	"fnmflow/fnm/baseline"
	"fnmflow/fnm/chaos"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/model"
	"fnmflow/quantity"
)

const wrongRuns, omit, keep = "wrong-runs", "omit", "keep"

// Family is that of the blends.
var Family = model.Family{
	Kind: "auto", Summary: "the best blend of the other kinds", Stage: "train-auto",
	Options: []model.Option{model.Choice(wrongRuns,
		"omit, or keep the runs that a slipped decimal point explains (default: omit)", omit, keep)},
	CoarseRows: mostProcessRows, Plan: plan, Open: open, Rival: rival,
}

// rival is the Fourier network, for enough vectors or fields on grids. It stays out of the blend, to run on any grid.
func rival(t model.Task, rows int) (kind string, trial map[string]string) {
	const steps = "300"
	all, leastRows := slices.Concat(t.Inputs, t.Outputs), fewRows+1
	if slices.ContainsFunc(all, quantity.Quantity.IsField) {
		leastRows = 100
	}
	if slices.ContainsFunc(all, quantity.Quantity.IsScattered) || rows < leastRows {
		return "", nil
	}
	return fourier.Family.Kind, map[string]string{"steps": steps}
}

// plan has the rows scaled as for the Gaussian process.
func plan(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	process, err := gp.Family.Plan(t, rows, nil)
	if err != nil {
		return nil, err
	}
	b := newBlend(t)
	b.Rows = process.Recipe()
	b.Rows.Validation, b.Rows.CrossValidates = 0, true
	b.Rows.TriesPowerLaws, b.Rows.OmitsSlips = true, s[wrongRuns] != keep
	return b, nil
}

// Need counts the members one at a time, and the copies of the rows that the candidates' results take.
func (b *blend) Need(rows int, symmetries [][]quantity.Transform, on model.Machine) (model.Need, error) {
	const copies = 14
	need := model.Need{RowsAtOnce: rows}
	for _, f := range members {
		if f.Kind == chaos.Family.Kind && !chaos.Fits(b.Task) || f.Kind == baseline.MLPFamily.Kind && rows <= fewRows {
			continue
		}
		m, err := f.Plan(b.Task, rows, nil)
		if err != nil {
			return need, err
		}
		own, err := m.Need(min(rows, mostProcessRows), symmetries, on)
		if err != nil {
			return need, err
		}
		need.PerThread = max(need.PerThread, own.Bytes)
	}
	outputs := model.Task{Outputs: b.Outputs}.RowWidth()
	need.Bytes = 2*need.PerThread + 4*rows*(b.RowWidth()+copies*outputs)
	return need, nil
}

func (b *blend) Fit(ctx context.Context, job model.Job) (effort model.Effort, err error) {
	s := &search{task: b.Task, job: job}
	folds, err := s.folds()
	if err != nil {
		return effort, err
	}
	if len(folds) == 0 {
		return effort, fmt.Errorf("cross-validation needs at least 3 different inputs, and the %d rows have fewer",
			len(job.Training))
	}
	advance := job.Progress(len(folds) + 1)
	err = s.try(ctx, folds, advance, candidatesFor(b.Task, job)...)
	if err == nil && len(job.Training) > fewRows && s.leavesRoom() {
		err = s.try(ctx, folds, func(int) {}, candidate{"neural network", (*trial).network, false})
	}
	if err != nil {
		return effort, err
	}
	shares, blended := s.weigh(s.rows), s.blended()
	if b.parts, err = s.refit(ctx, shares); err != nil {
		return effort, err
	}
	advance(1)
	return model.Effort{Methods: s.methods(shares)}, job.CrossValidate(blended)
}
