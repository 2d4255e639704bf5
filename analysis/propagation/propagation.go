// Package propagation pushes a prior through a surrogate, and estimates the distribution of each observable and its
// sensitivity to each parameter. Its intervals cover the error of sampling, the model's own error and the share of the
// prior that lies far from the data. Small probabilities come from subset simulation.
//
// It streams randomised low-discrepancy points in fixed blocks, and keeps only sums and histograms. So the memory does
// not depend on the number of points, nor the result on the number of threads.
package propagation

import (
	"context"
	"fmt"
	"slices"

	"fnmflow/analysis/response"
	"fnmflow/internal/lists"
)

// The purposes of designs.
const (
	forPilot = iota
	forDistribution
	forIndices
	forFarShare
	forModelError
	forSubsets // and those after it
)

// A study is one run, from its settings to its result.
type study struct {
	Settings
	*evaluator
	Rows         []Row
	groups       []response.Group
	exchanges    []exchanges // of each group
	thresholds   []Threshold
	confidence   confidence
	far          farShare
	heavyTailed  []string // the values whose errors on the runs have outliers
	undetermined []string // those with too few pairs for indices
	// bands has one for each value, or none if the map is exact. unbanded names those whose error is unknown.
	bands     []response.Band
	unbanded  []string
	farEvents []string // warnings
}

// Run estimates all that the settings ask for.
func Run(ctx context.Context, surrogate *response.Surrogate, settings Settings) (*Result, error) {
	s, err := newStudy(surrogate, settings)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.findFarShare(ctx); err != nil {
		return nil, err
	}
	p, err := s.runPilot(ctx, s.Seed)
	if err != nil {
		return nil, err
	}
	d, err := s.sampleDistribution(ctx, p)
	if err != nil {
		return nil, err
	}
	if failed := d.points - d.total[0]; failed > s.MostFailed*d.points || failed == d.points {
		return nil, fmt.Errorf("the model fails at %.0f of %d points, and statistics of the rest would be biased; "+
			"narrow the prior, or accept that with --max-failed",
			failed, s.Points)
	}
	var indices jackknife
	if len(s.groups) > 0 {
		if indices, err = s.sampleIndices(ctx, p.scalings, replicates); err != nil {
			return nil, err
		}
	}
	errors, err := s.sampleErrors(ctx)
	if err != nil {
		return nil, err
	}
	for v := range s.chosen {
		first := len(s.Rows)
		s.describe(d, v)
		if err := s.describeEvents(ctx, d, errors, v); err != nil {
			return nil, err
		}
		s.describeDensity(d, v)
		s.describeIndices(indices, d, v)
		s.allowForError(s.Rows[first:], errors, v)
		if s.Runs != nil {
			if err := s.correct(d, v); err != nil {
				return nil, err
			}
		}
	}
	return &Result{s.summary(), s.Rows}, nil
}

func newStudy(surrogate *response.Surrogate, settings Settings) (*study, error) {
	if runs := settings.Runs; runs != nil && runs.OtherPrior != "" {
		return nil, fmt.Errorf("the held-out runs drew %q from another prior, "+
			"so they cannot correct the mean under this one", runs.OtherPrior)
	}
	chosen, thresholds, err := settings.choose(surrogate)
	if err != nil {
		return nil, err
	}
	if err := surrogate.RequireSkill(chosen, settings.Runs); err != nil {
		if len(chosen) > 1 {
			err = fmt.Errorf("%w. To study only the others, name them with --observable", err)
		}
		return nil, err
	}
	groups := groupsOf(surrogate.Space, settings)
	if len(groups)*len(chosen) > mostIndices {
		return nil, fmt.Errorf("%d values and %d parameters make over %d pairs of Sobol indices; "+
			"choose fewer with --observable or --sobol",
			len(chosen), len(groups), mostIndices)
	}
	s := &study{
		Settings:   settings.sized(surrogate.Cost, len(groups)),
		groups:     groups,
		exchanges:  exchangesOf(surrogate.Space, groups),
		thresholds: thresholds,
		confidence: confidence(settings.Confidence),
	}
	s.Quantiles = slices.Compact(slices.Sorted(slices.Values(s.Quantiles)))
	if s.evaluator, err = newEvaluator(surrogate, chosen, s.Threads); err != nil {
		return nil, err
	}
	s.findBands()
	s.advance = func(int) {}
	if s.Progress != nil {
		forPairs := s.SobolPoints * (len(groups) + s.correlatedGroups() + 2)
		s.advance = s.Progress("evaluating", pilotPoints+s.Points+s.errorPoints()+forPairs)
	}
	return s, nil
}

func (s *study) nameOf(v int) string { return s.Names[s.chosen[v]] }

func (s *study) summary() Summary {
	summary := Summary{
		Confidence: s.Confidence, Points: s.Points, SobolPoints: s.SobolPoints,
		Evaluations: int(s.evaluations.Load()), Failed: int(s.failed.Load()), Far: s.far.share,
		ModelError: s.bands != nil && s.unbanded == nil, Warnings: s.farEvents,
	}
	summary.Correlated, summary.Units = s.correlationNote(), s.units()
	warn := func(format string, args ...any) {
		summary.Warnings = append(summary.Warnings, fmt.Sprintf(format, args...))
	}
	if s.far.share >= notableFarShare {
		warn("%s", s.farWarning())
	}
	if s.unbanded != nil {
		warn("the model stores no residuals of %s, so the intervals leave out its error; "+
			"train it again with validation rows, or give --held-out", lists.Quote(s.unbanded))
	}
	if s.Unread != nil {
		warn("%s", s.unreadWarning())
	}
	if summary.Failed > 0 {
		warn("the model failed in %d of %d evaluations; moments and indices leave those out, "+
			"and the intervals of quantiles and probabilities allow for any value there",
			summary.Failed, summary.Evaluations)
	}
	if s.undetermined != nil {
		warn("the Sobol indices of %s are not determined, as rare values carry the variance "+
			"and %d pairs hold too few of them; raise --sobol-n tenfold or more, "+
			"or study an observable with a shorter tail, such as the logarithm",
			lists.Quote(s.undetermined), s.SobolPoints)
	}
	if s.Runs != nil && s.Runs.Failed > 0 {
		warn("%s", failedRunsWarning(s.Runs))
	}
	if s.heavyTailed != nil {
		warn("a few held-out runs dominate the model's error in %s; worse ones may be unseen, "+
			"and the corrected mean's interval too narrow", lists.Quote(s.heavyTailed))
	}
	return summary
}
