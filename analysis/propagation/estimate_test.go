package propagation

import (
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/response"
)

var (
	repetitions = flag.Int("repetitions", 100, "of the tests of coverage")
	points      = flag.Int("points", 1024, "of each repetition")
)

func TestEstimatesMatchFormulas(t *testing.T) {
	for title, p := range map[string]problem{
		"Ishigami": ishigami(), "g": sobolG(8), "Voronoi": voronoi(),
		"large mean": gaussian(1e9, 1), "tiny": gaussian(0, 1e-150), "huge": gaussian(-1e150, 1e150),
	} {
		p.compare(t, settingsOf(1<<16), func(name string, row Row, exact float64) {
			unit := cmp.Or(map[string]float64{Mean: 1, Std: 1, Quantile: 10}[row.Statistic]*p.exact[Std][0], 2)
			if row.Statistic == Kurtosis {
				unit = 10
			}
			if !(math.Abs(row.Value-exact) < 0.002*unit && row.Margin() < 0.005*unit) {
				t.Errorf("%s, %s: %v, want %g", title, name, row, exact)
			}
		})
	}
}

// leastCoverage is three standard errors below 95%.
func leastCoverage(trials int) float64 { return 0.95 - 3*math.Sqrt(0.95*0.05/float64(trials)) }

func TestIntervalsCover(t *testing.T) {
	for title, p := range map[string]problem{
		"Ishigami": ishigami(), "g": sobolG(8), "Voronoi": voronoi(), "normal": gaussian(1e9, 1),
	} {
		covered, s := map[string]float64{}, settingsOf(*points)
		for seed := range uint64(*repetitions) {
			s.Seed = seed
			p.compare(t, s, func(name string, row Row, exact float64) {
				covered[name] += 0 // so that a statistic that is never covered is checked too
				if row.Low <= exact && exact <= row.High {
					covered[name]++
				}
			})
		}
		for name, count := range covered {
			share := count / float64(*repetitions)
			t.Logf("%s, %s: %.3f", title, name, share)
			if !(share >= leastCoverage(min(*repetitions, 100))) {
				t.Errorf("%s, %s: the interval covered in %.3f of the repetitions", title, name, share)
			}
		}
	}
}

func TestTheDesignBeatsIndependentPoints(t *testing.T) {
	const n = 1 << 16
	for title, p := range map[string]problem{"Ishigami": ishigami(), "g, 8": sobolG(8), "g, 100": sobolG(100)} {
		s := settingsOf(n)
		s.Indices = NoIndices
		gain := 1.96 * p.exact[Std][0] / math.Sqrt(n) / run(t, p.Surrogate, s).Of(Mean)[0].Margin()
		t.Logf("%s: %.0f times as narrow", title, gain)
		if !(gain >= 10) {
			t.Errorf("%s: the mean's interval is only %.1f times as narrow", title, gain)
		}
	}
}

// runsOf returns runs of the solver y = x + error(x), and of the model x, for normal x with the given mean.
func runsOf(random *rand.Rand, n int, mean float64, modelError func(x float64) float64) *response.HeldOut {
	runs := &response.HeldOut{True: mat.NewDense(n, 1, nil), Predicted: mat.NewDense(n, 1, nil)}
	for i := range n {
		x := mean + random.NormFloat64()
		runs.True.Set(i, 0, x+modelError(x))
		runs.Predicted.Set(i, 0, x)
	}
	return runs
}

func TestRunsCorrectABiasedModel(t *testing.T) {
	const bias = 0.05 // the mean of the skewed error 0.05·x²
	model, s := surrogateOf(func(x []float64) float64 { return x[0] }, normal(1)), settingsOf(4096)
	s.Indices, s.Quantiles = NoIndices, nil
	random, covered, trials := rand.New(rand.NewPCG(1, 2)), 0.0, 4**repetitions
	for seed := range uint64(trials) {
		s.Seed, s.Runs = seed, runsOf(random, 50, 0, func(x float64) float64 { return bias * x * x })
		means := run(t, model, s).Of(Mean, CorrectedMean, RunsMean)
		if means[1].Low <= bias && bias <= means[1].High {
			covered++
		}
		if !(means[0].High <= bias) || !(means[1].Margin() <= means[2].Margin()) {
			t.Fatalf("the model's mean, the corrected one and the runs' are %v", means)
		}
	}
	t.Logf("covered %.3f", covered/float64(trials))
	if !(covered >= leastCoverage(trials)*float64(trials)) {
		t.Errorf("the interval covered %g times in %d", covered, trials)
	}

	rare := func(x float64) float64 { return min(math.Exp(4*x)/2e3, 5) }
	for note, modelError := range map[string]func(float64) float64{"": math.Sin, NoteOutliers: rare} {
		s.Runs = runsOf(rand.New(rand.NewPCG(3, 4)), 200, 0, modelError)
		if got := run(t, model, s).Of(CorrectedMean)[0].Note; got != note {
			t.Errorf("the note is %q, want %q", got, note)
		}
	}

	unrelated := func(x float64) float64 { return random.NormFloat64() - x }
	for want, runs := range map[string]*response.HeldOut{
		"no random sample of the prior":                  runsOf(random, 50, 2, math.Sin),
		`drew "x" from another prior`:                    {OtherPrior: "x"},
		`does not clearly beat the training mean in "y"`: runsOf(random, 50, 0, unrelated),
	} {
		s.Runs = runs
		if _, err := Run(t.Context(), model, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
