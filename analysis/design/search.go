// Package design finds the parameters at which a surrogate's observable, or a ratio of two, is least or greatest within
// the prior's bounds and under bounds on other observables. It writes them as candidates for the real solver, and reads
// back what the solver made of them.
package design

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"fnmflow/analysis/response"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// MaxStarts and MaxCandidates bound the Settings.
const MaxStarts, MaxCandidates = 1000, 1000

// Settings say how hard to search. All but Seed are positive.
type Settings struct {
	Starts, Candidates, Threads int
	Seed                        uint64
	// Advance is told of each start that has ended.
	Advance func(int)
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
	// Guard, unless nil, is a bound that the search put on a ratio's denominator, and that the best candidate rests on.
	Guard *Constraint
	// Excess is that of the best candidate.
	Excess fnm.Excess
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
	width int // of y
}

// Search screens draws of the prior, climbs from the better ones, and chooses candidates. The result does not depend
// on the number of threads.
func Search(ctx context.Context, surrogate *response.Surrogate, goal Goal, settings Settings) (Result, error) {
	s := &search{Settings: settings, width: len(surrogate.Names)}
	for range min(s.Threads, max(s.Starts, s.Candidates)) {
		m, err := surrogate.NewMap(1)
		if err != nil {
			return Result{}, err
		}
		defer m.Close()
		s.maps = append(s.maps, m)
	}
	starts, err := s.screen(ctx, goal, newRegion(surrogate.Space))
	if err != nil {
		return Result{}, err
	}
	ends := make([]point, len(starts))
	err = s.each(ctx, len(starts), func(m response.Map, i int) (err error) {
		defer s.Advance(1)
		ends[i], err = s.climb(ctx, m, s.width, starts[i], boxAround(starts[i], 1), false, s.Seed<<16+uint64(i))
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if slices.SortStableFunc(ends, comparePoints); ends[0].violation > 0 {
		return Result{}, s.infeasible(ends[0])
	}
	return s.choose(ctx, ends)
}

// each does jobs 0 to n − 1, in any order.
func (s *search) each(ctx context.Context, n int, job func(m response.Map, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for _, m := range s.maps {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				if err := job(m, i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// screen predicts draws of the prior in batches, scales the problem by them, and returns the starts: the best draws,
// which may all lie in one basin, and then ever sparser ones down to the median.
func (s *search) screen(ctx context.Context, goal Goal, r *region) ([][]float64, error) {
	const batch = 32
	dim, batches := r.space.Dim(), max(32, s.Starts)
	draws, err := quantity.NewDesign(quantity.Random, batch*batches, dim, ^s.Seed) // not those of sample-params
	if err != nil {
		return nil, err
	}
	draw := func(i int) []float64 {
		v := make([]float64, dim)
		draws(v, i)
		r.fromQuantiles(v)
		return v
	}
	values := make([]float64, batch*batches*s.width)
	err = s.each(ctx, batches, func(m response.Map, b int) error {
		x, u := make([]float64, batch*dim), make([]float64, dim)
		for row := range batch {
			r.parameters(x[row*dim:][:dim], u, draw(b*batch+row))
		}
		return m.Values(values[b*batch*s.width:][:batch*s.width], x)
	})
	if err != nil {
		return nil, err
	}
	ys := slices.Collect(slices.Chunk(values, s.width))
	if s.problem, err = newProblem(goal, r, ys); err != nil {
		return nil, err
	}
	order := make([]int, len(ys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return comparePoints(s.judge(nil, ys[a]), s.judge(nil, ys[b])) })
	starts := make([][]float64, s.Starts)
	for k := range starts {
		starts[k] = draw(order[k+int(float64(len(ys)/2)*math.Pow(float64(k)/float64(s.Starts), 3))])
	}
	return starts, nil
}

// infeasible says how near the search came.
func (s *search) infeasible(nearest point) error {
	var misses []string
	for _, l := range s.limits {
		if nearest.y != nil && l.excess(nearest.y[l.At]) > 0 {
			misses = append(misses, fmt.Sprintf("%s = %.6g, not %v", l.Name, nearest.y[l.At], l.Constraint))
		}
	}
	return fmt.Errorf("none of %d starts led to a point that meets the constraints; the nearest has %s", s.Starts, strings.Join(misses, ", and "))
}
