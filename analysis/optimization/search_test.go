package optimization

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"fnmflow/analysis/response"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func values(y ...float64) []float64 { return y }

func square(v float64) float64 { return v * v }

func TestKnownOptima(t *testing.T) {
	normal := func(dim int) quantity.Prior { return quantity.Prior{Kind: quantity.Normal, Dim: dim, Mean: 10, Std: 2} }
	ball := math.Sqrt(-2 * math.Log(math.Erfc(3/math.Sqrt2))) // χ² with two degrees has the tail exp(−r²/2)
	for _, c := range []struct {
		name        string
		prior       quantity.Prior
		f           func(x []float64) []float64
		objective   string
		constraints []string
		want        []float64
		tolerance   float64
	}{
		{"Rosenbrock", uniform(6, -2, 2), func(x []float64) (y []float64) {
			y = values(0)
			for j := range 5 {
				y[0] += 100*square(x[j+1]-x[j]*x[j]) + square(1-x[j])
			}
			return y
		}, "min a", nil, slices.Repeat(values(1), 6), 2e-3},
		{"Rastrigin", uniform(2, -5.12, 4), func(x []float64) []float64 {
			return values(20 + x[0]*x[0] + x[1]*x[1] - 10*math.Cos(2*math.Pi*x[0]) - 10*math.Cos(2*math.Pi*x[1]))
		}, "min a", nil, values(0, 0), 1e-4},
		{"Hock-Schittkowski 71, its equality a band", uniform(4, 1, 5), func(x []float64) []float64 {
			return values(x[0]*x[3]*(x[0]+x[1]+x[2])+x[2], floats.Prod(x), floats.Dot(x, x))
		}, "min a", []string{"b>=25", "c<=40", "c>=39.99"}, values(1, 4.7429994, 3.8211503, 1.3794082), 5e-3},
		{"a feasible set that no draw hits", uniform(8, -1, 1), func(x []float64) []float64 {
			return values(floats.Sum(x), floats.Dot(x, x))
		}, "max a", []string{"b<=0.02"}, slices.Repeat(values(0.05), 8), 1e-3},
		{"a corner of a log-uniform prior", quantity.Prior{Kind: quantity.LogUniform, Dim: 3, Low: 0.3, High: 7e2},
			func(x []float64) []float64 { return values(math.Log(x[0]) - math.Log(x[1]) + 1e-2*math.Log(x[2])) },
			"max a", nil, values(7e2, 0.3, 7e2), 0},
		{"a constraint in the lowest of twelve decades",
			quantity.Prior{Kind: quantity.LogUniform, Dim: 1, Low: 1e-6, High: 1e6},
			func(x []float64) []float64 { return values(math.Log(x[0]), x[0]) },
			"max a", []string{"b<=3e-6"}, values(3e-6), 3e-8},
		{"a ratio", uniform(1, 0, 2), func(x []float64) []float64 { return values(x[0], 0.25+x[0]*x[0]) },
			"max a/b", nil, values(0.5), 1e-3},
		{"a ratio at its least denominator", uniform(2, 0.1, 0.7),
			func(x []float64) []float64 { return values(x[0], -x[1]) },
			"min a/b", nil, values(0.7, 0.1), 0},
		{"a ratio kept from its pole", uniform(1, -1, 1), func(x []float64) []float64 { return values(1, x[0]) },
			"max a/b", []string{"b>=0.2"}, values(0.2), 1e-4},
		{"one normal parameter", normal(1), func(x []float64) []float64 { return values(x[0]) },
			"min a", nil, values(4), 0},
		{"the ball of two", normal(2), func(x []float64) []float64 { return values(3*x[0] - 4*x[1]) }, "max a", nil,
			values(10+2*ball*0.6, 10-2*ball*0.8), 5e-3},
		{"the ball and a face", normal(2), func(x []float64) []float64 { return values(10*x[0] + x[1]) }, "max a", nil,
			values(16, 10+2*math.Sqrt(ball*ball-9)), 1e-3},
		{"a region with no prediction", uniform(2, -1, 1), func(x []float64) []float64 {
			return values(square(math.Sqrt(x[0])-0.1) + square(x[1]-0.3))
		}, "min a", nil, values(0.01, 0.3), 1e-4},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := must(seek(t, analytic(c.f, c.prior), c.objective, c.constraints...))(t)
			if got := r.Candidates[0].X; !expect.AllNear(got, c.want, c.tolerance) || r.Guard != nil {
				t.Errorf("best = %v with guard %v, want %v within %g", got, r.Guard, c.want, c.tolerance)
			}
			for i, candidate := range r.Candidates {
				previous := r.Candidates[max(i-1, 0)]
				outOfOrder := r.Goal.Better(r.Goal.Value(candidate.Y), r.Goal.Value(previous.Y))
				if r.Goal.Broken(candidate.Y) != nil || outOfOrder {
					t.Errorf("candidate %d, %v, is infeasible or out of order", i, candidate)
				}
			}
		})
	}
}

// The nearest point to a target in a box and a half-space is the target moved along the normal, and clamped.
func TestProjectionInAnyUnits(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		unit := func(name string) float64 { return math.Pow10(rapid.IntRange(-6, 6).Draw(r, name)) }
		length, cost, load := unit("length"), unit("cost"), unit("load")
		target := rapid.SliceOfN(rapid.Float64Range(0.5, 2.5), 2, 6).Draw(r, "target")
		shift := rapid.Float64Range(0, 0.5).Draw(r, "shift")
		want := make([]float64, len(target))
		for j := range want {
			want[j] = min(max(target[j]-shift, 1), 2)
		}
		if !slices.ContainsFunc(want, func(x float64) bool { return 1.02 < x && x < 1.98 }) {
			r.Skip("the half-space passes through a corner, which rounding may cut off")
		}
		s := analytic(func(x []float64) []float64 {
			x = floats.ScaleTo(make([]float64, len(x)), 1/length, x)
			return values(cost*square(floats.Distance(x, target, 2)), load*floats.Sum(x))
		}, uniform(len(target), length, 2*length))
		bound := fmt.Sprint("b<=", load*floats.Sum(want))
		goal := must(Wish{Minimize: []string{"a"}, Constraints: []string{bound}}.Parse(s))(r)
		settings := Settings{Starts: 2, Candidates: 1, Threads: 1, Advance: func(int) {}}
		best := must(Search(t.Context(), s, goal, settings))(r).Candidates[0]
		for j, x := range best.X {
			pressed := !expect.Near(target[j]-shift, want[j], 0.02)
			if !expect.Near(x/length, want[j], 3e-3) || pressed && x != want[j]*length {
				r.Fatalf("best = %v, want %v times %g", best.X, want, length)
			}
		}
	})
}

func TestManyNormalParametersKeepToTheBall(t *testing.T) {
	sum := func(x []float64) []float64 { return values(floats.Sum(x)) }
	s := analytic(sum, quantity.Prior{Kind: quantity.Normal, Dim: 100, Std: 1})
	r := must(seek(t, s, "max a"))(t)
	const radius = 11.993572 // the root of scipy.stats.chi2.ppf(erf(3/√2), 100)
	if got := r.Candidates[0].Y[0]; !expect.NearRelative(got, 10*radius, 1e-4) {
		t.Errorf("greatest sum = %g, want %g", got, 10*radius)
	}
	for _, c := range r.Candidates {
		if norm := floats.Norm(c.X, 2); !(norm <= radius+1e-5) {
			t.Errorf("a candidate lies %g from the mean", norm)
		}
	}
}

func TestCandidatesAreTheOptimaAndThenNeighbours(t *testing.T) {
	himmelblau := func(x []float64) []float64 { return values(square(x[0]*x[0]+x[1]-11) + square(x[0]+x[1]*x[1]-7)) }
	r := must(seek(t, analytic(himmelblau, uniform(2, -5, 5)), "min a"))(t)
	for _, want := range [][]float64{{3, 2}, {-2.805118, 3.131312}, {-3.779310, -3.283186}, {3.584428, -1.848126}} {
		isWanted := func(c Candidate) bool { return c.Optimum && floats.Distance(c.X, want, 2) < 1e-3 }
		if !slices.ContainsFunc(r.Candidates[:4], isWanted) {
			t.Errorf("the minimum at %v is not among %v", want, r.Candidates)
		}
	}
	// The starts agree on the bowl's one minimum, wherever they leave the sixth parameter.
	bowl := func(x []float64) []float64 { return values(floats.Dot(x[:5], x[:5])) }
	r = must(seek(t, analytic(bowl, uniform(6, -1, 1)), "min a"))(t)
	if len(r.Candidates) != 8 {
		t.Fatalf("%d candidates, want 8", len(r.Candidates))
	}
	for i, c := range r.Candidates {
		// One draw in a hundred has less than 0.33.
		if c.Optimum != (i == 0) || !(c.Y[0] <= 0.33) {
			t.Errorf("candidate %d is %+v", i, c)
		}
		for _, other := range r.Candidates[:i] {
			if !(expect.MaxDifference(c.X, other.X) >= 2*separation) {
				t.Errorf("%v and %v are not distinct", c.X, other.X)
			}
		}
	}
}

func TestPoles(t *testing.T) {
	// The true denominator is 0.1 + x, whose lowest decile is 0.2, and the model errs below zero near x = 0.
	s := analytic(func(x []float64) []float64 { return values(1, 0.1+x[0]-0.15*math.Exp(-50*x[0])) }, uniform(1, 0, 1))
	r := must(seek(t, s, "max a/b"))(t)
	best := r.Goal.Value(r.Candidates[0].Y)
	if r.Guard == nil || !expect.Near(r.Guard.Bound, 0.04, 0.006) || !expect.Near(best*r.Guard.Bound, 1, 1e-3) {
		t.Errorf("best = %g with guard %v, want one over a guard near 0.04", best, r.Guard)
	}
	_, err := seek(t, analytic(func(x []float64) []float64 { return values(1, x[0]) }, uniform(1, -1, 2)), "max a/b")
	if err == nil || !strings.Contains(err.Error(), "a/b has a pole") {
		t.Errorf("a denominator of both signs gives %v", err)
	}
}

func TestInfeasibleSaysHowNear(t *testing.T) {
	s := analytic(func(x []float64) []float64 { return values(x[0], x[0]+x[1]) }, uniform(2, 0, 1))
	_, err := seek(t, s, "min a", "b>=2.5", "a<=7")
	if err == nil || !strings.HasSuffix(err.Error(), "the nearest has b = 2, not b >= 2.5") {
		t.Errorf("error = %v", err)
	}
}

// voronoi has five sites, and values that jump as a site crosses a pixel. The greatest a is 100, with the largest
// eigenvalues, and site 1 at (0.3, 0.8). Under b ≤ 0.2 it is 99.
func voronoi() *response.Surrogate {
	return analytic(func(x []float64) []float64 {
		trace := 0.0
		for a := range slices.Chunk(x[10:], 3) {
			trace += a[0] + a[2]
		}
		across, up := math.Round(100*x[0])/100, math.Round(100*x[1])/100
		return values(trace-100*(square(across-0.3)+square(up-0.8)), across)
	}, quantity.Prior{Kind: quantity.Voronoi, Dim: 25, Low: 1, High: 10})
}

func TestWithoutGradients(t *testing.T) {
	for want, constraints := range map[float64][]string{100: nil, 99: {"b<=0.201"}} {
		r := must(seek(t, voronoi(), "max a", constraints...))(t)
		if got := r.Candidates[0].Y[0]; !expect.Near(got, want, 1e-4) || len(r.Candidates) != 8 {
			t.Errorf("greatest = %g among %d candidates, want %g", got, len(r.Candidates), want)
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	f := func(x []float64) []float64 { return values(math.Sin(9*x[0])*math.Cos(7*x[1]), x[0]+x[2]) }
	waves := analytic(f, uniform(3, 0, 1))
	for _, s := range []*response.Surrogate{waves, voronoi()} {
		goal := must(Wish{Maximize: []string{"a"}, Constraints: []string{"b<=0.6"}}.Parse(s))(t)
		on := func(threads int, seed uint64) Result {
			settings := Settings{Starts: 3, Candidates: 5, Threads: threads, Seed: seed, Advance: func(int) {}}
			return must(Search(t.Context(), s, goal, settings))(t)
		}
		if one := on(1, 1); !reflect.DeepEqual(one, on(3, 1)) || reflect.DeepEqual(one, on(1, 2)) {
			t.Errorf("the result depends on the threads, or not on the seed")
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := analytic(func(x []float64) []float64 { return values(x[0]) }, uniform(1, 0, 1))
	_, err := Search(ctx, s, Goal{}, Settings{Starts: 9, Candidates: 1, Threads: 2, Advance: func(int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
