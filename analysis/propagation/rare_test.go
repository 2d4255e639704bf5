package propagation

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// standardSum is standard normal if its arguments are.
func standardSum(x []float64) float64 { return floats.Sum(x) / math.Sqrt(float64(len(x))) }

func eventSettings(points int, b response.Bound) Settings {
	s := settingsOf(points)
	b.Name, s.Indices = "y", NoIndices
	s.Thresholds = []Threshold{{Bound: b}}
	return s
}

func holds(e Estimate, truth float64) bool { return e.Low <= truth && truth <= e.High }

func TestOneInAMillionIsFound(t *testing.T) {
	const p = 1e-6
	level := distuv.UnitNormal.Quantile(p)
	for name, c := range map[string]struct {
		surrogate *response.Surrogate
		bound     response.Bound
	}{
		"a plane": {surrogateOf(standardSum, normal(10)), response.Bound{Level: level, Below: true}},
		"all directions": {
			surrogateOf(func(x []float64) float64 { return floats.Dot(x, x) }, normal(2)),
			response.Bound{Level: -2 * math.Log(p)},
		},
		"a corner": {surrogateOf(floats.Sum, uniform(3, 0, 1)), response.Bound{Level: 3 - math.Cbrt(6*p)}},
	} {
		row := run(t, c.surrogate, eventSettings(1<<18, c.bound)).Of(Events...)[0]
		if !expect.NearRelative(row.Value, p, 0.25) || !(row.High < 1.6*row.Low) || row.Note != NoteRare {
			t.Errorf("%s: got %v (%s), want %g", name, row, row.Note, p)
		}
	}
}

func TestIntervalsOfRareEventsCoverOnAnyThreads(t *testing.T) {
	const trials, level = 40, 4
	surrogate, s := surrogateOf(standardSum, normal(2)), eventSettings(1024, response.Bound{Level: level})
	var rows Rows
	covered := 0.0
	for s.Seed = range trials {
		if rows = run(t, surrogate, s).Of(Events...); holds(rows[0].Estimate, distuv.UnitNormal.Survival(level)) {
			covered++
		}
	}
	if !(covered/trials >= leastCoverage(trials)) {
		t.Errorf("%v of %d intervals cover", covered, trials)
	}
	s.Threads = 3
	if again := run(t, surrogate, s).Of(Events...); !reflect.DeepEqual(again, rows) {
		t.Errorf("three threads give %v, and one %v", again, rows)
	}
}

// uncertain is the model y = x of a standard normal x, whose error has a standard deviation.
func uncertain(deviation float64) *response.Surrogate {
	formula := responsetest.Formula{Value: func(y, x []float64) { y[0] = x[0] }, Deviation: deviation}
	return formula.Surrogate([]quantity.Quantity{{Name: "y"}}, normal(1))
}

func TestIntervalsReachTheEdgesOfTheModelsBand(t *testing.T) {
	const deviation, shift = 0.1, 0.1 * 1.959964
	for _, level := range []float64{1, 4} {
		rows := run(t, uncertain(deviation), eventSettings(1<<18, response.Bound{Level: level}))
		mean, median, event := rows.Of(Mean)[0], rows.Of(Quantile)[0], rows.Of(Above)[0]
		margins := []float64{-mean.Low, mean.High, -median.Low, median.High}
		if !expect.AllNear(margins, []float64{shift, shift, shift, shift}, 0.01) {
			t.Errorf("the mean is %v and the median %v, want 0 ± %v", mean, median, shift)
		}
		low, high := distuv.UnitNormal.Survival(level+shift), distuv.UnitNormal.Survival(level-shift)
		if !expect.NearRelative(event.Low, low, 0.3) || !expect.NearRelative(event.High, high, 0.3) {
			t.Errorf("P(y > %v) is %v, want [%.2g, %.2g]", level, event, low, high)
		}
	}
}

// The model says that y is x, and the solver adds three times as much noise.
func TestNoiseThatTheModelLacksIsAllowedFor(t *testing.T) {
	const noise, level = 3, 12
	spread := math.Hypot(1, noise)
	rows := run(t, uncertain(noise), eventSettings(1<<14, response.Bound{Level: level})).Of(Std, Above)
	if !holds(rows[0].Estimate, spread) || !holds(rows[1].Estimate, distuv.UnitNormal.Survival(level/spread)) {
		t.Errorf("got %v, want %.3g and %.3g", rows, spread, distuv.UnitNormal.Survival(level/spread))
	}
}

func TestRunsCorrectAProbabilityAndSizeTheBand(t *testing.T) {
	const bias = 0.5
	s, want := eventSettings(1<<12, response.Bound{Level: 1}), distuv.UnitNormal.Survival(1-bias)
	s.Runs = runsOf(rand.New(rand.NewPCG(1, 1)), 2000, 0, func(float64) float64 { return bias })
	s.Runs.Deviations = mat.NewDense(2000, 1, slices.Repeat([]float64{1e-9}, 2000))
	rows := run(t, uncertain(1e-9), s).Of(Above, Corrected+Above)
	if !holds(rows[0].Estimate, want) || !holds(rows[1].Estimate, want) || !(rows[1].Margin() < 0.03) {
		t.Errorf("got %v, want %.3g in both", rows, want)
	}
}
