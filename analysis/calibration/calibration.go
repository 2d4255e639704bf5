// Package calibration finds the posterior of a surrogate's parameters from measured observables. It samples in the
// coordinates w in which the prior is standard normal, and returns no posterior that fails its checks.
package calibration

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/analysis/response"
)

// Defaults suit most problems. Eight chains make it unlikely that all fall into one of several modes.
var Defaults = mcmc.Settings{Chains: 8, Draws: 1000, Warmup: 500, Acceptance: 0.9, Seed: 1}

// Validate returns an error, in the words of calibrate's flags, for settings that cannot give a result.
func Validate(s mcmc.Settings) error {
	const mostChains, mostTransitions = 256, 1_000_000
	switch {
	case s.Chains < 2 || s.Chains > mostChains:
		return fmt.Errorf("--chains must be from 2, so that they can be compared, to %d", mostChains)
	case s.Draws < 100 || s.Draws > mostTransitions || s.Chains*s.Draws < fewestEffective:
		return fmt.Errorf("--draws must be from 100 to %d, and at least %d over all chains",
			mostTransitions, fewestEffective)
	case s.Warmup < mcmc.FewestWarmup || s.Warmup > mostTransitions:
		return fmt.Errorf("--warmup must be from %d to %d", mcmc.FewestWarmup, mostTransitions)
	case !(s.Acceptance >= 0.5 && s.Acceptance < 1):
		return fmt.Errorf("--acceptance must be at least 0.5, and less than 1")
	}
	return nil
}

// A Job is one calibration. Its Settings must be valid.
type Job struct {
	Surrogate    *response.Surrogate
	Measurements []Measurement
	HeldOut      response.HeldOut
	mcmc.Settings
	// Threads is at least 1, and does not change the result.
	Threads int
	// Advance, if set, is called after each of the Chains·(Warmup + Draws) transitions.
	Advance func(n int)
}

// A Posterior holds the draws, one chain after another.
type Posterior struct {
	Summary
	// X has a row for the parameters of each draw, and Y for the surrogate's prediction there, without its fields.
	X, Y      *mat.Dense
	surrogate *response.Surrogate
}

// vectorsOf returns the positions in y of the values that belong to no field.
func vectorsOf(s *response.Surrogate) (positions []int) {
	first := 0
	for _, q := range s.Observables {
		for at := 0; !q.IsField() && at < q.Size(); at++ {
			positions = append(positions, first+at)
		}
		first += q.Size()
	}
	return positions
}

// Len returns the number of draws.
func (p *Posterior) Len() int { return p.X.RawMatrix().Rows }

// memory returns about the most bytes that a job's draws take, at any number of threads.
func (job Job) memory() int {
	// Each draw has w, x and the vectors of y. Its misfit and ranks take some values more, and so does each parameter
	// that is being diagnosed. A window of the warm-up holds up to half its states, with their gradients, three times.
	const once, diagnosis, window = 8, 6, 3
	dim, width := job.Surrogate.Space.Dim(), len(vectorsOf(job.Surrogate))
	perDraw := 2*dim + width + once + diagnosis*min(dim, job.Chains)
	return 8 * job.Chains * (job.Draws*perDraw + job.Warmup*window*(dim+once))
}

// Run samples the posterior. Measurements that the model cannot explain, and chains that have not mixed, are errors.
func Run(ctx context.Context, job Job) (*Posterior, error) {
	const mostBytes = 2e9
	s := job.Surrogate
	if bytes := float64(job.memory()); bytes > mostBytes {
		return nil, fmt.Errorf("the chains would take %.3g GB, and the limit is %g GB; "+
			"lower --draws, --warmup or --chains", bytes/1e9, mostBytes/1e9)
	}
	if job.Advance == nil {
		job.Advance = func(int) {}
	}
	l, err := newLikelihood(job.Measurements, job.HeldOut)
	if err != nil {
		return nil, err
	}
	p := &Posterior{Summary: Summary{Chains: job.Chains, Smooth: s.Space.Smooth, Warnings: l.warnings}, surrogate: s}
	p.Tempered = s.Space.Discrete != nil
	p.HeldOutRuns, _ = job.HeldOut.True.Dims()
	var measured []int // a model's skill at one place of a field says little, so that is judged as a whole
	for _, m := range job.Measurements {
		if m.Curve == "" && m.field == "" {
			measured = append(measured, m.At...)
		}
	}
	if err := s.RequireSkill(slices.Compact(slices.Sorted(slices.Values(measured))), &job.HeldOut); err != nil {
		return nil, err
	}
	if column := job.HeldOut.OtherPrior; column != "" {
		p.warn("the held-out runs draw %s from another prior, under which the model's error may differ", column)
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	target := mcmc.Target{
		Dim: s.Space.Dim() + l.unknowns, Informed: len(l.measured) + l.unknowns, Smooth: s.Space.Smooth,
	}
	evaluators := make([]*evaluator, min(job.Threads, job.Chains))
	for i := range evaluators {
		model, err := s.NewMap(job.Threads / len(evaluators))
		if err != nil {
			return nil, err
		}
		defer model.Close()
		evaluators[i] = l.newEvaluator(ctx, fail, s, model)
		target.Misfits = append(target.Misfits, evaluators[i].misfit)
	}
	chains, err := job.sample(ctx, target, evaluators[0])
	if err != nil {
		return nil, err
	}
	if err := p.summarise(ctx, chains, evaluators); err != nil {
		return nil, err
	}
	if err := p.verify(chains, evaluators[0], job.Settings); err != nil {
		return nil, err
	}
	return p, context.Cause(ctx)
}

func (job Job) sample(ctx context.Context, target mcmc.Target, e *evaluator) ([]mcmc.Chain, error) {
	if space := job.Surrogate.Space; space.Discrete != nil {
		return target.Temper(ctx, cellOf(space), job.Settings, job.Advance)
	}
	starts, err := target.Starts(ctx, job.Settings)
	if err != nil {
		return nil, err
	}
	if err := e.refuseHopeless(starts[0]); err != nil {
		return nil, err
	}
	return target.Sample(ctx, starts, job.Settings, job.Advance)
}
