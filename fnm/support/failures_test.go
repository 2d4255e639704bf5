package support

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// bestWithin returns the 8 best of some points that keep the margins and lie apart, as a search would find them.
func bestWithin(s *Support, points [][]float64, goal func(x []float64) float64) (chosen [][]float64) {
	slices.SortFunc(points, func(a, b []float64) int { return cmp.Compare(goal(b), goal(a)) })
	margins := make([]float64, s.Limits())
	for _, x := range points {
		s.Margins(margins, [][]float64{x})
		isBeside := func(other []float64) bool { return floats.Distance(x, other, math.Inf(1)) < 0.06 }
		if slices.Max(margins) <= 0 && !slices.ContainsFunc(chosen, isBeside) {
			chosen = append(chosen, x)
		}
		if len(chosen) == 8 {
			break
		}
	}
	return chosen
}

func TestASearchThatPressesOnAFailedRegionSeldomFails(t *testing.T) {
	const seeds = 8
	product := func(x []float64) float64 { return x[0] * x[1] }
	corner := func(x []float64) bool { return min(x[0], x[1]) > 0.6 }
	toCentre := func(x []float64) float64 { return -math.Hypot(x[0]-0.5, x[1]-0.5) }
	offCentres := func(x []float64) float64 { return -math.Hypot(math.Abs(x[0]-0.5)-0.3, math.Abs(x[1]-x[0])) }
	for _, c := range []struct {
		name  string
		dim   int
		fails func([]float64) bool
		goal  func([]float64) float64
		least float64 // of the best solved candidate, on average
	}{
		{"corner", 2, corner, product, 0.5},
		{"corner among many", 10, corner, product, 0.5},
		{"away from a corner", 2, corner, func(x []float64) float64 { return -x[0] - x[1] }, -0.05},
		{"corner of three", 3, func(x []float64) bool { return slices.Min(x) > 0.55 }, floats.Prod, 0.4},
		{"plane", 4, func(x []float64) bool { return floats.Sum(x) > 2.6 }, floats.Sum, 2.45},
		{"island", 2, func(x []float64) bool { return toCentre(x) > -0.2 }, toCentre, -0.24},
		{"two islands", 2, func(x []float64) bool { return offCentres(x) > -0.17 }, offCentres, -0.23},
	} {
		var failed, best float64
		for seed := range seeds {
			r := seeded(seed)
			s, points := fitted(vector(c.dim), uniform(c.dim), 200, r, c.fails), make([][]float64, 5000)
			for i := range points {
				points[i] = uniform(c.dim)(r)
			}
			chosen := bestWithin(s, points, c.goal)
			solved := slices.DeleteFunc(slices.Clone(chosen), c.fails)
			failed += (1 - float64(len(solved))/float64(len(chosen))) / seeds
			if len(solved) > 0 {
				best += c.goal(solved[0]) / seeds
			}
		}
		t.Logf("%s: %.0f%% fail, and the best of the others has %.3f", c.name, 100*failed, best)
		if !(failed < 0.1 && best > c.least) {
			t.Errorf("%s: want under 10%%, and over %g", c.name, c.least)
		}
	}
}
