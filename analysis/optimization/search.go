// Package optimization finds the parameters at which a surrogate's observable, or a ratio of two, is least or greatest
// within the prior's bounds and under bounds on other observables. It writes them as candidates for the real solver,
// and reads back what the solver made of them.
package optimization

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"fnmflow/analysis/response"
	"fnmflow/fnm"
	"fnmflow/internal/jobs"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Limits on the Settings.
const (
	MaxStarts     = 1000
	MaxCandidates = 1000
)

// Settings say how hard to search. All numbers but Seed are positive.
type Settings struct {
	Starts, Candidates, Threads int
	Seed                        uint64
	// Extrapolate lets the search go far from the data.
	Extrapolate bool
	// Margin is how many standard deviations of the model's error a candidate keeps from each constraint. It may be 0.
	Margin float64
	// Advance is told of each start that has ended.
	Advance func(int)
	// Runs, unless nil, are solver runs that show whether the surrogate beats the mean, and give its error
	// unless it has a variance.
	Runs *response.HeldOut
}

// DefaultStarts is fewer without gradients or with a constraint on a probability, where a start costs many more
// predictions, and for each point of a front.
func DefaultStarts(space *response.Space, goal Goal) int {
	switch {
	case !space.Smooth || goal.HasRisk():
		return 4
	case goal.Others != nil:
		return 8
	}
	return 32
}

// Searches returns how many times a goal takes all the starts, at most.
func (s Settings) Searches(goal Goal) int {
	if goal.Others == nil {
		return 1
	}
	return len(goal.Others)*s.Candidates + len(goal.Objectives())
}

// A Result holds distinct candidates, best first, that the surrogate says meet the constraints. With several
// objectives they lie on the Pareto front, and the best is that in the first objective.
type Result struct {
	Goal       Goal
	Candidates []Candidate
	// Checks has one for each candidate and each constraint on a probability.
	Checks []Check
	// Guard, unless nil, is the search's own bound on a ratio's denominator, which held the best candidate back.
	Guard *Constraint
	// Reserves say how the best candidate meets each constraint.
	Reserves []Reserve
	// Scale is that on which the objective varies over the prior, near its best.
	Scale float64
	// Excess is that of the best candidate, and AtEdge tells that the edge of the data held it back.
	Excess fnm.Excess
	AtEdge bool
	// Ranges are those that the search kept to.
	Ranges []Range
}

// Len returns the number of candidates.
func (r Result) Len() int { return len(r.Candidates) }

// A Candidate is a local optimum, or else a good point near the best one.
type Candidate struct {
	X, Y    []float64
	Optimum bool
}

// A search shares its work out among maps, one for each thread.
type search struct {
	Settings
	*problem
	maps   []response.Map
	draws  quantity.Design
	safety safeMap
	// y has so many observables, then what each constraint is held to, then the margins of the data, up to its width.
	observables, width int
}

// Search screens draws of the prior, searches locally from the better ones, and chooses candidates. The result does
// not depend on the number of threads.
func Search(ctx context.Context, surrogate *response.Surrogate, goal Goal, settings Settings) (Result, error) {
	if err := surrogate.RequireSkill(goal.Positions(), settings.Runs); err != nil {
		return Result{}, err
	}
	s := &search{Settings: settings, observables: len(surrogate.Names)}
	defer s.close()
	if err := s.openMaps(surrogate, goal); err != nil {
		return Result{}, err
	}
	r := NewRegion(surrogate.Space, UsualReach)
	r.fixed = goal.Scatter
	ys, err := s.screen(ctx, r)
	if err != nil {
		return Result{}, err
	}
	if s.problem, err = newProblem(goal, r, ys, s.observables); err != nil {
		return Result{}, err
	}
	s.keepNear(s.firstMargin(), s.width)
	result := Result{Goal: goal, Scale: s.objectives[0].scale, Ranges: r.Ranges()}
	find := s.findOptima
	if goal.Others != nil {
		find = s.traceFront
	}
	chosen, optima, err := find(ctx, ys)
	if err != nil {
		return Result{}, err
	}
	for _, p := range chosen {
		x := make([]float64, len(p.v))
		s.parameters(x, make([]float64, len(x)), p.v)
		isOptimum := slices.ContainsFunc(optima, func(end point) bool { return slices.Equal(end.v, p.v) })
		result.Candidates = append(result.Candidates, Candidate{X: x, Y: p.y[:s.observables], Optimum: isOptimum})
	}
	best := result.Candidates[0].X
	result.Excess = s.maps[0].Excess(best)
	result.AtEdge = s.beyondEdge(optima[0], -2*margin)
	result.Guard = s.guardAt(optima[0], s.observables)
	if result.Checks, err = s.safety.checks(result.Candidates); err != nil {
		return result, err
	}
	result.Reserves, err = s.safety.reserves(best)
	return result, cmp.Or(err, s.safety.checkRisks(best))
}

// openMaps starts one for each thread.
func (s *search) openMaps(surrogate *response.Surrogate, goal Goal) error {
	shared, err := newSafety(surrogate, goal, s.Settings)
	if err != nil {
		return err
	}
	for range min(s.Threads, max(s.Starts, s.Candidates)) {
		m, err := surrogate.NewMap(1)
		if err != nil {
			return err
		}
		s.safety = safeMap{m, shared}
		s.width = s.firstMargin()
		if len(goal.Constraints) > 0 {
			m = s.safety
		}
		if !s.Extrapolate && surrogate.Limits > 0 {
			s.width += surrogate.Limits
			m = nearMap{m, surrogate.Space.Dim(), s.firstMargin(), surrogate.Limits}
		}
		s.maps = append(s.maps, m)
	}
	return nil
}

func (s *search) close() {
	for _, m := range s.maps {
		m.Close()
	}
}

func (s *search) draw(r *Region, i int) []float64 {
	v := make([]float64, r.space.Dim())
	s.draws(v, i)
	r.fromQuantiles(v)
	return v
}

// screen returns the observables of many draws of the prior, which it predicts in batches.
func (s *search) screen(ctx context.Context, r *Region) (ys [][]float64, err error) {
	const batch = 32
	dim, batches := r.space.Dim(), max(32, s.Starts)
	if s.safety.scatter != nil { // each draw then takes thousands of predictions
		batches = s.Starts
	}
	seed := ^s.Seed // so that the draws are not those of sample-params
	if s.draws, err = quantity.NewDesign(quantity.Random, batch*batches, dim, seed); err != nil {
		return nil, err
	}
	values := make([]float64, batch*batches*s.width)
	err = jobs.Share(ctx, s.maps, batches, func(m response.Map, b int) error {
		x, u := make([]float64, batch*dim), make([]float64, dim)
		for row := range batch {
			r.parameters(x[row*dim:][:dim], u, s.draw(r, b*batch+row))
		}
		return m.Values(values[b*batch*s.width:][:batch*s.width], x)
	})
	return slices.Collect(slices.Chunk(values, s.width)), err
}

// multistart returns where the starts end, best first. The starts are the best draws, which may all lie in one basin,
// and then ever sparser ones down to the median. It is an error if none ends within the limits.
func (s *search) multistart(ctx context.Context, ys [][]float64) (ends []point, err error) {
	order := lists.Order(ys, func(a, b []float64) int { return comparePoints(s.pointAt(nil, a), s.pointAt(nil, b)) })
	ends = make([]point, s.Starts)
	err = jobs.Share(ctx, s.maps, s.Starts, func(m response.Map, k int) (err error) {
		defer s.Advance(1)
		skipped := int(float64(len(ys)/2) * math.Pow(float64(k)/float64(s.Starts), 3))
		start := s.draw(s.Region, order[k+skipped])
		ends[k], err = s.searchBox(ctx, m, s.width, start, boxAround(start, 1), false, s.Seed<<16+uint64(k))
		return err
	})
	slices.SortStableFunc(ends, comparePoints)
	if err == nil && ends[0].violation > 0 {
		err = s.infeasible(ends[0])
	}
	return ends, err
}

// infeasible says how near the search came.
func (s *search) infeasible(nearest point) error {
	var misses []string
	if nearest.y != nil {
		reserves, _ := s.safety.reserves(s.Parameters(nearest.v)) // the search has been there
		for _, r := range reserves {
			if r.excess(r.Value)+r.Margin > 0 {
				misses = append(misses, r.miss())
			}
		}
	}
	if guard := s.guardAt(nearest, s.observables); guard != nil {
		misses = append(misses, fmt.Sprintf("%v keeps the search from a pole unless a constraint replaces it", guard))
	}
	if s.beyondEdge(nearest, 0) {
		misses = append(misses, s.farMiss(nearest))
	}
	return fmt.Errorf("none of %d starts led to a point that meets the constraints; the nearest has %s",
		s.Starts, strings.Join(misses, ", and "))
}
