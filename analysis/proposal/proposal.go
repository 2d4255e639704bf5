// Package proposal chooses the next runs of a solver from a surrogate: those that lower its error everywhere, promise
// the greatest improvement of a goal, or settle where a limit is passed.
//
// It needs only a prediction and its standard deviation, so any model serves. What one run of a batch makes known
// about another comes from a Gaussian process of its own, which is fitted to the surrogate. A single objective gets a
// second one, of the runs around the best.
package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/response"
)

// MaxRuns limits a batch, and the runs in progress.
const MaxRuns = 256

// A Purpose says what the runs are for. With neither part, they are to lower the error everywhere.
type Purpose struct {
	// Goal, unless nil, is to be reached.
	Goal *optimization.Goal `json:"goal,omitempty"`
	// Limits are bounds, and the runs are to show where each is passed.
	Limits []optimization.Constraint `json:"limits,omitempty"`
}

// String describes the purpose, to follow "runs for".
func (p Purpose) String() string {
	if p.Goal != nil {
		return "the " + p.Goal.String()
	}
	var limits []string
	for _, l := range p.Limits {
		limits = append(limits, l.String())
	}
	if limits != nil {
		return "the probability of " + strings.Join(limits, " and of ")
	}
	return "the least error everywhere"
}

// Measure says what the Remaining of a batch is.
func (p Purpose) Measure() string {
	switch {
	case p.Goal != nil:
		return "expected improvement over the objective's spread"
	case p.Limits != nil:
		return "share of the probability that is in doubt"
	}
	return "expected error over the output's spread"
}

// positions lists the values of y that matter, out of so many.
func (p Purpose) positions(width int) (positions []int) {
	if p.Goal != nil {
		return p.Goal.Positions()
	}
	for _, l := range p.Limits {
		positions = append(positions, l.At)
	}
	for at := 0; p.Limits == nil && at < width; at++ {
		positions = append(positions, at)
	}
	return positions
}

// Settings say how many runs to choose, and beside which others.
type Settings struct {
	// N is from 1 to MaxRuns, and Threads is positive.
	N, Threads int
	Seed       uint64
	// Tolerance is the Remaining below which no run is needed.
	Tolerance float64
	// Runs are those that have ended, and Running the parameters of those in progress.
	Runs    response.Runs
	Running [][]float64
}

// A Batch holds the runs to make, the most useful first. It has none if the tolerance is met.
type Batch struct {
	Purpose
	// X has the parameters of each, and Y its predicted observables.
	X, Y [][]float64
	// Remaining is how much is left to gain, before these runs. It has no unit: see [Purpose.Measure].
	Remaining float64
	// Ranges are those that the search kept to.
	Ranges []optimization.Range
}

// Len returns the number of runs.
func (b Batch) Len() int { return len(b.X) }

// A strategy chooses runs one at a time.
type strategy interface {
	// next returns the most useful run, or nil if no point will do.
	next(ctx context.Context) (*point, error)
	// expect takes it that a run will be made, and will give what is predicted.
	expect(run *point)
	// remaining may be asked once next has been.
	remaining() float64
}

// Choose returns the next runs. They do not depend on the number of threads.
func Choose(ctx context.Context, surrogate *response.Surrogate, purpose Purpose, settings Settings) (Batch, error) {
	if len(settings.Running) > MaxRuns {
		return Batch{}, fmt.Errorf("%d runs are in progress, and the limit is %d", len(settings.Running), MaxRuns)
	}
	s, err := newSurvey(surrogate, purpose, settings)
	if err != nil {
		return Batch{}, err
	}
	defer s.close()
	if err := s.fill(ctx); err != nil {
		return Batch{}, err
	}
	chooser, err := s.newStrategy(ctx)
	if err != nil {
		return Batch{}, err
	}
	for _, run := range s.running {
		s.expect(chooser, run)
	}
	b := Batch{Purpose: purpose, Ranges: s.region.Ranges()}
	for len(b.X) < settings.N {
		run, err := chooser.next(ctx)
		if err != nil {
			return Batch{}, err
		}
		if run == nil {
			break
		}
		if b.X == nil {
			b.Remaining = chooser.remaining()
			// A model that has learned nothing may well expect nothing.
			if b.Remaining < settings.Tolerance && surrogate.RequireSkill(s.positions, nil) == nil {
				return b, nil
			}
		}
		b.X = append(b.X, run.x)
		b.Y = append(b.Y, run.mean)
		s.expect(chooser, run)
	}
	if b.X == nil {
		return Batch{}, errors.New("every point that the search met has been run, or lies where the solver fails")
	}
	return b, nil
}

func (s *survey) newStrategy(ctx context.Context) (strategy, error) {
	switch {
	case s.Goal != nil:
		criterion := newImprovement(s)
		nearBest, err := s.around(ctx, criterion.bestRuns())
		if err != nil {
			return nil, err
		}
		criterion.chooseLeader(nearBest)
		return &ascent{survey: s, criterion: criterion, groups: [][]*point{slices.Clone(s.pool), nearBest}}, nil
	case s.Limits != nil:
		return &ascent{survey: s, criterion: newContour(s), groups: [][]*point{slices.Clone(s.pool)}}, nil
	}
	return newExploration(s), nil
}

// expect tells the strategy, and then the survey, of a run that is to be made.
func (s *survey) expect(chooser strategy, run *point) {
	chooser.expect(run)
	s.process.add(run.z)
	s.taken = append(s.taken, run)
}
