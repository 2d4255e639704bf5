package auto

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/baseline"
	"fnmflow/fnm/chaos"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
)

// members are the families that a part may be of.
var members = []model.Family{gp.Family, chaos.Family, baseline.MLPFamily}

// A candidate is one way to model the outputs.
type candidate struct {
	name       string
	fit        func(t *trial) ([]part, error)
	usesCoarse bool
}

// candidatesFor returns those that suit a job, but for the network. The first is the Gaussian process, whose standard
// deviation also stands for those of the candidates that have none.
func candidatesFor(t model.Task, job model.Job) []candidate {
	alone := func(f model.Family) func(*trial) ([]part, error) {
		return func(t *trial) ([]part, error) {
			data := t.Data
			if len(t.Sources) > 1 { // a member may mend the rows of coarser grids in place
				data.Outputs = scaled(data.Outputs, 1)
			}
			p, err := t.member(f, data, t.Sources...)
			return []part{p}, err
		}
	}
	corrected := func(f model.Family) func(*trial) ([]part, error) {
		return func(t *trial) ([]part, error) { return t.correct(f) }
	}
	candidates := []candidate{{"Gaussian process", alone(gp.Family), false}}
	if chaos.Fits(t) {
		candidates = append(candidates, candidate{"polynomial", alone(chaos.Family), false})
	}
	if job.Coarse != nil {
		candidates = append(candidates, candidate{"coarse runs + Gaussian process", corrected(gp.Family), true})
	}
	if job.Coarse != nil && chaos.Fits(t) {
		candidates = append(candidates, candidate{"coarse runs + polynomial", corrected(chaos.Family), true})
	}
	return candidates
}

// A trial fits candidates to the Training rows of its job: all rows but a fold, or at last all rows.
type trial struct {
	model.Job
	ctx  context.Context
	task model.Task
	// isLast says that what it fits is kept.
	isLast bool
	// guess is the model of the coarse runs, and what that leaves of the outputs.
	guess func() (guess, error)
}

type guess struct {
	part
	rest train.Data
}

// newTrial returns the trial without some rows.
func (s *search) newTrial(ctx context.Context, leftOut []int32, threads int) *trial {
	t := &trial{Job: s.job, ctx: ctx, task: s.task, isLast: leftOut == nil}
	t.Training, t.Threads = without(s.job.Training, leftOut), threads
	t.Checkpoint, t.CrossValidate, t.Quiet = nil, nil, true
	t.Validate = func() error { return nil }
	t.Progress = func(int) func(int) { return func(int) {} }
	t.guess = sync.OnceValues(func() (guess, error) {
		p, err := s.coarseModel(t, leftOut)
		if err != nil {
			return guess{}, err
		}
		return t.subtract(p)
	})
	return t
}

func without(rows, leftOut []int32) []int32 {
	leftOut = slices.Sorted(slices.Values(leftOut))
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool {
		_, found := slices.BinarySearch(leftOut, row)
		return found
	})
}

// member fits one of a family to some data. Without sources, all its rows count as being on the model's grids.
func (t *trial) member(f model.Family, data train.Data, sources ...train.Source) (part, error) {
	data.Training = data.Training[:min(len(data.Training), mostProcessRows)]
	return t.fit(f, data, sources, nil)
}

func (t *trial) fit(f model.Family, data train.Data, sources []train.Source, s model.Settings) (part, error) {
	m, err := f.Plan(t.task, len(data.Training), s)
	if err != nil {
		return part{}, err
	}
	job := t.Job
	job.Data, job.Sources = data, sources
	job.Training = slices.Clone(data.Training) // a network reorders them
	_, err = m.Fit(t.ctx, job)
	ones := slices.Repeat([]float64{1}, channelsIn(t.task.Outputs))
	p := part{Kind: f.Kind, Gain: 1, Weights: ones, Doubts: make([]float64, len(ones)), fitted: m}
	if f.Kind == gp.Family.Kind {
		copy(p.Doubts, ones)
	}
	return p, err
}

// network fits an MLP to the smaller numbers that it does best on. Only the last is trained at full length.
func (t *trial) network() ([]part, error) {
	const inputGain, outputGain = 0.3, 0.1
	data := t.Data
	data.Inputs, data.Outputs = scaled(data.Inputs, inputGain), scaled(data.Outputs, outputGain)
	s := model.Settings{}
	if !t.isLast {
		s["steps"] = max(trialSteps, len(data.Training))
	}
	p, err := t.fit(baseline.MLPFamily, data, t.Sources, s)
	p.Gain = inputGain
	floats.Scale(1/outputGain, p.Weights)
	return []part{p}, err
}

// scaled returns the same samples, as numbers that are multiplied by a gain.
func scaled(columns []train.Column, gain float32) []train.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		c := &columns[i]
		c.Numbers = slices.Clone(c.Numbers)
		for at := range c.Numbers {
			c.Numbers[at] *= gain
		}
		c.Scale = floats.ScaleTo(make([]float64, len(c.Scale)), 1/float64(gain), c.Scale)
	}
	return columns
}

// subtract weights the model of the coarse runs as suits the fine ones, and takes it from their outputs.
func (t *trial) subtract(coarse part) (guess, error) {
	guesses := model.NewRows(t.task.Outputs, rowsIn(t.Data))
	err := newBlend(t.task, coarse).predict(model.CrossValidation{Results: guesses}, t.Job, t.Training)
	if err != nil {
		return guess{}, err
	}
	coarse.Weights, coarse.Doubts = gp.Multiples(t.ctx, t.Data, guesses), nil
	for _, multiple := range coarse.Weights {
		coarse.Doubts = append(coarse.Doubts, math.Abs(multiple))
	}
	rest := t.Data
	rest.Outputs = scaled(rest.Outputs, 1)
	for i, c := range rest.Outputs {
		rest.Outputs[i].Scaling = train.Unscaled(c.Quantity)
	}
	negated := floats.ScaleTo(make([]float64, len(coarse.Weights)), -1, coarse.Weights)
	addWeighted(numbersOf(rest.Outputs), guesses, t.task.Outputs, negated)
	return guess{coarse, rest}, nil
}

// correct returns the model of the coarse runs, and one of a family for what that leaves.
func (t *trial) correct(f model.Family) ([]part, error) {
	g, err := t.guess()
	if err != nil {
		return nil, err
	}
	correction, err := t.member(f, g.rest)
	return []part{g.part, correction}, err
}

func rowsIn(data train.Data) int { return len(data.Inputs[0].Numbers) / data.Inputs[0].Size() }

// coarseModel fits the coarse runs, but for those at the inputs of the rows that are left out. A new input has no
// coarse run either, so those would make the errors look too small.
func (s *search) coarseModel(t *trial, leftOut []int32) (part, error) {
	data := *s.job.Coarse
	data.Training = slices.DeleteFunc(slices.Clone(data.Training), func(coarse int32) bool {
		return slices.ContainsFunc(leftOut, func(row int32) bool { return s.areTwins(row, coarse) })
	})
	if len(data.Training) > 0 && len(data.Training) < len(s.job.Coarse.Training) {
		return t.member(gp.Family, data)
	}
	s.coarse.once.Do(func() { s.coarse.part, s.coarse.err = t.member(gp.Family, *s.job.Coarse) })
	return s.coarse.part, s.coarse.err
}

// areTwins reports whether a fine and a coarse row have the same vectors as inputs, apart from rounding. Fields may
// also differ as another grid makes them.
func (s *search) areTwins(fine, coarse int32) bool {
	for i, q := range s.task.Inputs {
		tolerance := 1e-3 // of the spread, as a root mean square
		if q.IsField() {
			tolerance = 0.2
		}
		squares, other := 0.0, rowOf(s.job.Coarse.Inputs[i].Numbers, q, coarse)
		for at, x := range rowOf(s.job.Inputs[i].Numbers, q, fine) {
			gap := float64(x - other[at])
			if squares += gap * gap; squares > tolerance*tolerance*float64(q.Size()) {
				return false
			}
		}
	}
	return true
}
