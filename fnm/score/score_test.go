package score

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/quantity"
)

// ofNumbers scores a plain number.
func ofNumbers(truth, predictions, mean []float64) Component {
	tally := NewTally(quantity.Quantity{Name: "y"})
	for i := range truth {
		tally.Add(truth[i:i+1], predictions[i:i+1], mean)
	}
	return tally.Components()[0]
}

func normals(random *rand.Rand, n int, std float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = std * random.NormFloat64()
	}
	return values
}

func TestScoresMatchGonumsInAnyUnits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	truth, predictions := normals(random, 50, 1), normals(random, 50, 0.3)
	truth[0] = 1e-16
	floats.Add(predictions, truth)
	rms := func(values []float64) float64 { return floats.Distance(values, truth, 2) / math.Sqrt(50) }
	want := []float64{
		rms(predictions), rms(slices.Repeat([]float64{0.2}, 50)), stat.RSquaredFrom(predictions, truth, nil),
	}
	for _, u := range []struct{ unit, origin float64 }{{1, 0}, {1e-30, 0}, {2e8, 0}, {1e-3, 273.15}} {
		convert := func(values ...float64) []float64 {
			converted := slices.Repeat([]float64{u.origin}, len(values))
			floats.AddScaled(converted, u.unit, values)
			return converted
		}
		c := ofNumbers(convert(truth...), convert(predictions...), convert(0.2))
		got := []float64{c.RMSE / u.unit, c.MeanRMSE / u.unit, c.R2()}
		if !floats.EqualApprox(got, want, 1e-9) || c.Fails() {
			t.Errorf("in %v, RMSE, the mean's and R² are %v, want %v", u, got, want)
		}
	}
}

// The truth is ±x in the first channel and 7 in the second, on [0, 2]. The mean of x² there is 4/3.
func TestAFieldIsScoredByChannelOverItsDomain(t *testing.T) {
	x := quantity.GaussAxis("x", 3, 0, 2)
	tally := NewTally(quantity.Quantity{Name: "u", Axes: []quantity.Axis{x}, Components: []int{2}})
	sample := func(slope, constant float64) (values []float64) {
		for _, at := range x.Coordinates {
			values = append(values, slope*at, constant)
		}
		return values
	}
	tally.Add(sample(1, 7), sample(1.1, 7), sample(1, 7))
	tally.Add(sample(-1, 7+1e-15), sample(-0.9, 7), sample(1, 7))
	all, size := tally.Components(), math.Sqrt(4.0/3)
	got := []float64{all[0].RMSE, all[0].MeanRMSE, all[0].Spread, all.NRMSE()}
	if want := []float64{size / 10, size * math.Sqrt2, size, 0.1}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("scores = %v, want %v", got, want)
	}
	text, err := json.Marshal(all[1])
	if !all[1].IsConstant() || all[1].Fails() || all[1].Name != "u[1]" || err != nil {
		t.Errorf("the constant channel is %s, %v", text, err)
	}
}

func TestRowsThatDifferByRoundingAreMeasuredAgainstTheMeansError(t *testing.T) {
	c := ofNumbers([]float64{1e-16, -2e-16}, []float64{0.01, -0.01}, []float64{0.5})
	if !(math.Abs(c.NRMSE()-0.02) < 1e-12) || !math.IsNaN(c.R2()) || c.Fails() {
		t.Errorf("score = %+v", c)
	}
}

func TestWithoutATrainingMeanEachRowIsPredictedByTheOthers(t *testing.T) {
	c := ofNumbers([]float64{0, 3, 6}, []float64{0, 0, 0}, nil)
	if want := math.Sqrt((4.5*4.5 + 0 + 4.5*4.5) / 3); !(math.Abs(c.MeanRMSE-want) < 1e-12) {
		t.Errorf("the mean's RMSE is %v, want %v", c.MeanRMSE, want)
	}
}

func TestChanceSeldomBeatsTheMeanAndAGoodModelSeldomFails(t *testing.T) {
	const trials = 2000
	random := rand.New(rand.NewPCG(3, 4))
	for _, rows := range []int{5, 12, 100} {
		for _, wiggle := range []float64{0.01, 0.2, 0.5, 1} {
			var lucky, unlucky float64
			for range trials {
				truth, good := normals(random, rows, 1), normals(random, rows, 0.2)
				floats.Add(good, truth)
				if !ofNumbers(truth, normals(random, rows, wiggle), []float64{0}).Fails() {
					lucky++
				}
				if ofNumbers(truth, good, []float64{0}).Fails() {
					unlucky++
				}
			}
			if !(lucky <= 0.1*trials && unlucky <= 0.01*trials) {
				t.Errorf("on %d rows, noise of size %g passed %g times and an R² of 0.96 failed %g times",
					rows, wiggle, lucky, unlucky)
			}
		}
	}
	if !(Component{Rows: 9, RMSE: math.NaN(), MeanRMSE: 1}).Fails() {
		t.Error("NaN beats the mean")
	}
}

func TestFormatR2(t *testing.T) {
	for want, r2 := range map[string]float64{
		"0.50": 0.5, "0.99912": 0.999123, "0.999999": 1 - 1e-12, "-3.25": -3.25, "-2e+05": -2e5,
	} {
		if got := FormatR2(r2); got != want {
			t.Errorf("FormatR2(%v) = %s, want %s", r2, got, want)
		}
	}
}
