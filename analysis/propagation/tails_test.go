package propagation

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/internal/expect"
)

func hinge(at float64) func(x []float64) float64 {
	return func(x []float64) float64 { return max(x[0]-at, 0) }
}

// withShare adds a multiple of x[1] to the hinge, which leaves it that share of the variance.
func withShare(at, share float64) func(x []float64) float64 {
	tail, density := distuv.UnitNormal.Survival(at), distuv.UnitNormal.Prob(at)
	variance := (1+at*at)*tail - at*density - (density-at*tail)*(density-at*tail)
	slope := math.Sqrt(variance * (1 - share) / share)
	return func(x []float64) float64 { return max(x[0]-at, 0) + slope*x[1] }
}

func TestIndicesThatRareValuesCarryAreNotDetermined(t *testing.T) {
	for _, pairs := range []int{64, 1 << 15} { // the first all miss the event
		s := settingsOf(1 << 19)
		s.SobolPoints = pairs
		result, err := Run(t.Context(), surrogateOf(hinge(4), normal(2)), s)
		if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "raise --sobol-n") {
			t.Fatalf("got %v, %v", result, err)
		}
		for _, row := range Rows(result.Rows).Of(SobolFirst, SobolTotal) {
			if row.Note != NoteFewPairs || row.String() != "not determined" || row.Low != 0 || row.High != 1 {
				t.Errorf("%d pairs: %#v", pairs, row)
			}
		}
	}
}

func TestIndicesOfLongTailsAreCovered(t *testing.T) {
	for title, c := range map[string]struct {
		f     func(x []float64) float64
		exact float64
	}{
		"exp(2x)": {func(x []float64) float64 { return math.Exp(2 * x[0]) }, 1}, "hinge at 2.5": {hinge(2.5), 1},
		"half from a hinge at 2": {withShare(2, 0.5), 0.5}, "a tenth from a hinge at 3": {withShare(3, 0.1), 0.1},
	} {
		covered, determined, s := 0.0, 0, settingsOf(1<<14)
		s.SobolPoints, s.Quantiles = 256, nil
		for seed := range uint64(*repetitions) {
			s.Seed = seed
			row := run(t, surrogateOf(c.f, normal(2)), s).Of(SobolFirst)[0]
			if row.Low <= c.exact && c.exact <= row.High+1e-9 {
				covered += 1 / float64(*repetitions)
			}
			if row.Note == "" {
				determined++
			}
		}
		t.Logf("%s: %.3f, and %d determined", title, covered, determined)
		mustBeDetermined := c.exact < 1
		if !(covered >= leastCoverage(min(*repetitions, 100))) || mustBeDetermined && determined < *repetitions/2 {
			t.Errorf("%s: covered in %.3f of the repetitions, of which %d were determined", title, covered, determined)
		}
	}
}

// exactRuns returns the runs of an exact model at the given points.
func exactRuns(f func(x []float64) float64, points []float64, failed int) *response.HeldOut {
	y := mat.NewDense(len(points), 1, nil)
	y.Apply(func(i, _ int, _ float64) float64 { return f(points[i:]) }, y)
	return &response.HeldOut{True: y, Predicted: y, Failed: failed}
}

func normalPoints(n int, deviation float64) []float64 {
	random, points := rand.New(rand.NewPCG(1, 1)), make([]float64, n)
	for i := range points {
		points[i] = deviation * random.NormFloat64()
	}
	return points
}

func TestOnlyRunsThatAreNotRandomAreRefused(t *testing.T) {
	s := settingsOf(2048)
	s.Indices, s.Quantiles = NoIndices, nil
	for points := range slices.Chunk(normalPoints(30*500, 1), 30) {
		longTail := func(x []float64) float64 { return -math.Exp(2 * x[0]) }
		for _, f := range []func(x []float64) float64{hinge(2.5), longTail} {
			s.Runs = exactRuns(f, points, 0)
			run(t, surrogateOf(f, normal(1)), s)
		}
	}
	s.Runs = exactRuns(firstParameter, normalPoints(400, 0.2), 3) // of the right mean
	_, err := Run(t.Context(), surrogateOf(firstParameter, normal(1)), s)
	if err == nil || !strings.Contains(err.Error(), "no random sample") {
		t.Errorf("got %v", err)
	}
}

func TestFailedRunsWidenTheCorrectionOrLeaveItOut(t *testing.T) {
	model, s := surrogateOf(firstParameter, normal(1)), settingsOf(1<<14)
	s.Indices = NoIndices
	solved := slices.DeleteFunc(normalPoints(1000, 1), func(x float64) bool { return x > 0.8 })
	s.Runs = exactRuns(firstParameter, solved, 1000-len(solved))
	result, err := Run(t.Context(), model, s)
	if err != nil || len(result.Warnings) != 1 ||
		!strings.Contains(result.Warnings[0], "does not hold for the whole prior") {
		t.Fatalf("got %v, %v", result, err)
	}
	for _, row := range Rows(result.Rows).Of(CorrectedMean, RunsMean) {
		if !math.IsNaN(row.Value) || row.Note != NoteUnsolved {
			t.Errorf("%#v", row)
		}
	}

	// The errors are nearly ±1, and so 10 failed runs in 1000 add a hundredth.
	s.Runs = runsOf(rand.New(rand.NewPCG(1, 2)), 1000, 0, func(x float64) float64 { return math.Copysign(1, x) })
	before := run(t, model, s).Of(CorrectedMean)[0]
	s.Runs.Failed = 10
	after := run(t, model, s).Of(CorrectedMean)[0]
	if !expect.Near(after.Margin()-before.Margin(), 0.01, 0.001) || after.Note != NoteFailures {
		t.Errorf("%v became %v", before, after)
	}
}

func TestALopsidedIndexShowsBothEnds(t *testing.T) {
	got := (Row{Statistic: SobolTotal, Estimate: Estimate{0.1342, 0.0695, 0.3239}}).String()
	if got != "0.134 [0.069, 0.324]" {
		t.Errorf("got %s", got)
	}
}
