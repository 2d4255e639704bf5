package optimization

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
	"fnmflow/internal/jobs"
)

// separation is the least by which two candidates differ in some parameter, as a share of its range.
const separation = 0.02

// findOptima chooses the best distinct ends of the starts, for half the candidates, and good neighbours of the best for
// the others: those stand in for it if the model is a little wrong there, and teach the next model its surroundings.
// Either kind makes up for a lack of the other.
func (s *search) findOptima(ctx context.Context, ys [][]float64) (chosen, optima []point, err error) {
	ends, err := s.multistart(ctx, ys)
	if err != nil {
		return nil, nil, err
	}
	if optima, err = s.onePerBasin(ends); err != nil {
		return nil, nil, err
	}
	chosen = addDistinct(nil, optima, (s.Candidates+1)/2)
	neighbours, err := s.neighbours(ctx, optima[0], 2*(s.Candidates-len(chosen)))
	chosen = addDistinct(chosen, neighbours, s.Candidates)
	chosen = addDistinct(chosen, optima, s.Candidates)
	slices.SortStableFunc(chosen, comparePoints)
	return chosen, optima, err
}

// onePerBasin keeps the feasible ends that a ridge separates from each better one. Distance cannot tell that: starts
// that agree on an optimum still end far apart in the parameters that hardly matter.
func (s *search) onePerBasin(ends []point) (optima []point, err error) {
	const between, leastRidge = 0.382, 0.01 // off the middle, where a symmetric map may have a third optimum
	dim := len(ends[0].v)
	v, u, x := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	y := make([]float64, s.width)
	for _, end := range ends {
		joins := func(better point) bool {
			floats.AddScaledTo(v, end.v, between, floats.SubTo(v, better.v, end.v))
			s.parameters(x, u, v)
			err = cmp.Or(err, s.maps[0].Values(y, x))
			at := s.pointAt(v, y)
			return s.sameChoices(end, better) && at.cost < end.cost+leastRidge && at.violation < leastRidge
		}
		if len(optima) < s.Candidates && end.violation == 0 && !slices.ContainsFunc(optima, joins) {
			optima = append(optima, end)
		}
	}
	return optima, err
}

// addDistinct appends feasible points that differ from all those chosen, in their order, until there are n.
func addDistinct(chosen, points []point, n int) []point {
	for _, p := range points {
		near := func(other point) bool { return floats.Distance(p.v, other.v, math.Inf(1)) < separation }
		if len(chosen) < n && p.violation == 0 && !slices.ContainsFunc(chosen, near) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

// neighbours returns, best first, the best points of n small boxes around a point, at 10 to 50% of the ranges.
func (s *search) neighbours(ctx context.Context, of point, n int) ([]point, error) {
	points := make([]point, n)
	err := jobs.Share(ctx, s.maps, n, func(m response.Map, i int) (err error) {
		random := rand.New(rand.NewPCG(s.Seed, uint64(i)))
		reach := 0.1 + 0.4*float64(i)/float64(n)
		centre := slices.Clone(of.v)
		for j, v := range centre {
			moved := v + reach*(2*random.Float64()-1)
			centre[j] = min(math.Abs(moved), 2-moved) // mirrored in the cube's faces
		}
		s.shrink(centre)
		points[i], err = s.searchBox(ctx, m, s.width, centre, boxAround(centre, reach/2), true, random.Uint64())
		return err
	})
	slices.SortStableFunc(points, comparePoints)
	return points, err
}
