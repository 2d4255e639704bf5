package optimization

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/lists"
)

// Covers reports whether the costs a are nowhere greater than b.
func Covers(a, b []float64) bool {
	for k := range a {
		if !(a[k] <= b[k]) {
			return false
		}
	}
	return true
}

// NonDominated returns the Pareto front of some items, in the order of their costs. Of equal ones it keeps the first.
func NonDominated[T any](items []T, costsOf func(T) []float64) (front []T) {
	var all, kept [][]float64
	for _, item := range items {
		all = append(all, costsOf(item))
	}
	for _, i := range lists.Order(all, slices.Compare) {
		if !slices.ContainsFunc(kept, func(costs []float64) bool { return Covers(costs, all[i]) }) {
			front, kept = append(front, items[i]), append(kept, all[i])
		}
	}
	return front
}

// traceFront finds the best point for each objective. It then spreads targets over the front's extent, and finds for
// each the point that beats it by most in its worst objective. Unlike weighted sums, that reaches a concave front too.
func (s *search) traceFront(ctx context.Context, ys [][]float64) (front, optima []point, err error) {
	const tieBreak = 1e-3 // the weight of the other objectives
	count := len(s.objectives)
	for k := 0; k < count && err == nil; k++ {
		s.weights = slices.Repeat([]float64{tieBreak}, count)
		s.weights[k] = 1
		front, err = s.addBest(ctx, front, ys)
	}
	s.weights = nil
	targets := spreadOverSimplex(count, s.Candidates)[count:]
	var draws []point
	if count > 2 { // those points need not show its extent, and some targets lead to the same point
		targets = spreadOverSimplex(count, 2*s.Candidates)
		for _, y := range ys {
			if p := s.pointAt(nil, y); p.violation == 0 {
				draws = append(draws, p)
			}
		}
	}
	for i := 0; i < len(targets) && len(front) < s.Candidates && err == nil; i++ {
		s.aimAt(targets[i], NonDominated(slices.Concat(front, draws), s.costsAt))
		front, err = s.addBest(ctx, front, ys)
	}
	front = front[:min(len(front), s.Candidates)]
	return front, front, err
}

func (s *search) costsAt(p point) []float64 { return s.Costs(p.y) }

// aimAt measures each cost from a target, which lies at some share of its range over the points.
func (s *search) aimAt(shares []float64, points []point) {
	for k := range s.objectives {
		o, least, greatest := &s.objectives[k], math.Inf(1), math.Inf(-1)
		for _, p := range points {
			least, greatest = min(least, s.costsAt(p)[k]), max(greatest, s.costsAt(p)[k])
		}
		o.scale = cmp.Or(greatest-least, o.scale)
		o.best = least + shares[k]*o.scale
	}
}

// addBest adds the best end of the starts to a front, unless that has it already.
func (s *search) addBest(ctx context.Context, front []point, ys [][]float64) ([]point, error) {
	ends, err := s.multistart(ctx, ys)
	if err != nil {
		return nil, err
	}
	return NonDominated(addDistinct(front, ends[:1], len(front)+1), s.costsAt), nil
}

// spreadOverSimplex returns the corners of the simplex of two or three shares, and then points up to n in all. Each is
// the farthest from those before it on a lattice, which for two shares has just n points.
func spreadOverSimplex(shares, n int) (points [][]float64) {
	steps := max(n-1, 1)
	if shares == 3 {
		steps = 6 * int(math.Ceil(math.Sqrt(float64(n))/3))
	}
	var lattice [][]float64
	for i := range steps + 1 {
		for j := 0; j <= (steps-i)*(shares-2); j++ {
			point := []float64{float64(steps - i - j), float64(i), float64(j)}[:shares]
			floats.Scale(1/float64(steps), point)
			lattice = append(lattice, point)
		}
	}
	gaps := slices.Repeat([]float64{math.Inf(1)}, len(lattice))
	for k := range max(n, shares) {
		next := lattice[floats.MaxIdx(gaps)]
		if k < shares {
			next = make([]float64, shares)
			next[k] = 1
		}
		points = append(points, next)
		for i, point := range lattice {
			gaps[i] = min(gaps[i], floats.Distance(point, next, 2))
		}
	}
	return points
}
