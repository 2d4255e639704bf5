package conformal

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestRankAndRowsNeededMatchIntegerArithmetic(t *testing.T) {
	for permille := 1; permille < 1000; permille++ {
		coverage := float64(permille) / 1000
		needed := RowsNeeded(coverage)
		if Rank(needed, coverage) > needed || Rank(needed-1, coverage) <= needed-1 {
			t.Fatalf("%d is not the fewest rows for coverage %v", needed, coverage)
		}
		for _, n := range []int{9, 19, 24, 99, 100, 199, 999} {
			if got, want := Rank(n, coverage), ((n+1)*permille+999)/1000; got != want {
				t.Fatalf("Rank(%d, %v) = %d, want %d", n, coverage, got, want)
			}
		}
	}
}

// With errors uniform on [0, 1], an interval's half-width is its probability of coverage.
func TestCoverageFollowsItsBetaLaw(t *testing.T) {
	const n, k, tests, trials = 19, 18, 30, 4000
	random, zero := rand.New(rand.NewPCG(1, 1)), Estimate{Values: []float64{0}}
	halves, shares := make([]float64, trials), make([]float64, trials)
	for trial := range trials {
		b := NewBars(quantity.Quantity{Name: "y"}, false)
		for range n {
			b.Rank([]float64{2*random.Float64() - 1}, zero)
		}
		if err := b.Finish(0.9); err != nil {
			t.Fatal(err)
		}
		check := NewCheck(b)
		for range tests {
			covered, widths := check.Row([]float64{2*random.Float64() - 1}, zero)
			halves[trial], shares[trial] = widths[0]/2, shares[trial]+covered[0]/tests
		}
	}
	slices.Sort(halves)
	law, distance := distuv.Beta{Alpha: k, Beta: n + 1 - k}, 0.0
	for i, half := range halves {
		distance = max(distance, math.Abs(law.CDF(half)-(float64(i)+0.5)/trials))
	}
	if critical := 1.63 / math.Sqrt(trials); !(distance <= critical) {
		t.Errorf("Kolmogorov distance from Beta(18, 2) = %.3f, above the 1%% point %.3f", distance, critical)
	}
	mean, deviation := stat.MeanStdDev(shares, nil)
	wantMean, want := Expected(n, tests, 0.9)
	if !expect.Near(mean, wantMean, 3*want/math.Sqrt(trials)) || !expect.NearRelative(deviation, want, 0.05) {
		t.Errorf("share covered = %.4f ± %.4f, want %.4f ± %.4f", mean, deviation, wantMean, want)
	}
}

func TestSplitUsesEachRowOnceAndLeavesEnoughToRank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		coverage := rapid.Float64Range(0.01, 0.99).Draw(t, "coverage")
		rows := make([]int, RowsNeeded(coverage)+rapid.IntRange(0, 200).Draw(t, "spare"))
		for i := range rows {
			rows[i] = 3 * i
		}
		shaping, ranking := Split(rows, coverage, rapid.Uint64().Draw(t, "seed"))
		all := slices.Sorted(slices.Values(slices.Concat(shaping, ranking)))
		inOrder := slices.IsSorted(shaping) && slices.IsSorted(ranking)
		if !slices.Equal(all, rows) || !inOrder || Rank(len(ranking), coverage) > len(ranking) {
			t.Fatalf("%d rows split into %v and %v", len(rows), shaping, ranking)
		}
	})
}
