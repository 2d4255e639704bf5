// Package optimization finds the parameters at which a surrogate's observable, or a ratio of two, is least or greatest
// within the prior's bounds and under bounds on other observables. It writes them as candidates for the real solver,
// and reads back what the solver made of them.
package optimization

import (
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
	// Advance is told of each start that has ended.
	Advance func(int)
	// Runs, unless nil, are solver runs that show whether the surrogate beats the mean.
	Runs *response.HeldOut
}

// DefaultStarts is fewer without gradients, where a start costs many more predictions.
func DefaultStarts(space *response.Space) int {
	if space.Smooth {
		return 32
	}
	return 4
}

// A Result holds distinct candidates, best first, that the surrogate says meet the constraints.
type Result struct {
	Goal       Goal
	Candidates []Candidate
	// Guard, unless nil, is the search's own bound on a ratio's denominator, which held the best candidate back.
	Guard *Constraint
	// Scale is that on which the objective varies over the prior, near its best.
	Scale float64
	// Excess is that of the best candidate, and AtEdge tells that the edge of the data held it back.
	Excess fnm.Excess
	AtEdge bool
	// Ranges are those that the search kept to.
	Ranges []Range
}

// A Candidate is a local optimum, or else a good point near the best one.
type Candidate struct {
	X, Y    []float64
	Optimum bool
}

// A search shares its work out among maps, one for each thread.
type search struct {
	Settings
	*problem
	maps  []response.Map
	draws quantity.Design
	// y has so many observables, and then the margins of the data, up to its width.
	observables, width int
}

// Search screens draws of the prior, searches locally from the better ones, and chooses candidates. The result does
// not depend on the number of threads.
func Search(ctx context.Context, surrogate *response.Surrogate, goal Goal, settings Settings) (Result, error) {
	if err := surrogate.RequireSkill(goal.Positions(), settings.Runs); err != nil {
		return Result{}, err
	}
	s := &search{Settings: settings, observables: len(surrogate.Names), width: len(surrogate.Names)}
	if !s.Extrapolate {
		s.width += surrogate.Limits
	}
	for range min(s.Threads, max(s.Starts, s.Candidates)) {
		m, err := surrogate.NewMap(1)
		if err != nil {
			return Result{}, err
		}
		defer m.Close()
		if s.width > s.observables {
			m = nearMap{m, surrogate.Space.Dim(), s.observables, surrogate.Limits}
		}
		s.maps = append(s.maps, m)
	}
	r := newRegion(surrogate.Space)
	ys, err := s.screen(ctx, r)
	if err != nil {
		return Result{}, err
	}
	if s.problem, err = newProblem(goal, r, ys); err != nil {
		return Result{}, err
	}
	s.keepNear(s.observables, s.width)
	ends, err := s.multistart(ctx, ys)
	if err != nil {
		return Result{}, err
	}
	if ends[0].violation > 0 {
		return Result{}, s.infeasible(ends[0])
	}
	candidates, err := s.choose(ctx, ends)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Goal:       goal,
		Candidates: candidates,
		Scale:      s.scale,
		Excess:     s.maps[0].Excess(candidates[0].X),
		AtEdge:     s.beyondEdge(ends[0], -2*margin),
		Ranges:     r.ranges(),
	}
	if s.meetsGuard(ends[0]) {
		result.Guard = s.guard
	}
	return result, nil
}

func (s *search) draw(r *region, i int) []float64 {
	v := make([]float64, r.space.Dim())
	s.draws(v, i)
	r.fromQuantiles(v)
	return v
}

// screen returns the observables of many draws of the prior, which it predicts in batches.
func (s *search) screen(ctx context.Context, r *region) (ys [][]float64, err error) {
	const batch = 32
	dim, batches := r.space.Dim(), max(32, s.Starts)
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
// and then ever sparser ones down to the median.
func (s *search) multistart(ctx context.Context, ys [][]float64) (ends []point, err error) {
	order := lists.Order(ys, func(a, b []float64) int { return comparePoints(s.pointAt(nil, a), s.pointAt(nil, b)) })
	ends = make([]point, s.Starts)
	err = jobs.Share(ctx, s.maps, s.Starts, func(m response.Map, k int) (err error) {
		defer s.Advance(1)
		skipped := int(float64(len(ys)/2) * math.Pow(float64(k)/float64(s.Starts), 3))
		start := s.draw(s.region, order[k+skipped])
		ends[k], err = s.searchBox(ctx, m, s.width, start, boxAround(start, 1), false, s.Seed<<16+uint64(k))
		return err
	})
	slices.SortStableFunc(ends, comparePoints)
	return ends, err
}

// infeasible says how near the search came.
func (s *search) infeasible(nearest point) error {
	var misses []string
	for _, l := range s.limits {
		if nearest.y != nil && l.At < s.observables && l.excess(nearest.y[l.At]) > 0 {
			value := nearest.y[l.At]
			text := Apart(0, value, l.Bound)
			misses = append(misses, fmt.Sprintf("%s = %s, not %v", l.Name, text(value), l.Constraint))
		}
	}
	if s.meetsGuard(nearest) {
		misses = append(misses, fmt.Sprintf("%v keeps the search from a pole unless a constraint replaces it", s.guard))
	}
	if s.beyondEdge(nearest, 0) {
		misses = append(misses, s.farMiss(nearest))
	}
	return fmt.Errorf("none of %d starts led to a point that meets the constraints; the nearest has %s",
		s.Starts, strings.Join(misses, ", and "))
}
