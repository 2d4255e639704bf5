package inference

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
	"fnmflow/internal/expect"
)

// sloped predicts the line whose slope a function gives.
func sloped(slopeOf func(a float64) float64) formula {
	return formula{predict: func(outputs [][]float64, a float64) fnm.Report {
		copy(outputs[0], lineOf(slopeOf(a)))
		return fnm.Report{}
	}}
}

func TestAnEnsembleHasTheMeanAndTheSpreadOfItsMembersObservables(t *testing.T) {
	negative, square := sloped(func(a float64) float64 { return -a }), sloped(func(a float64) float64 { return a * a })
	s, e := setUp(t, negative, offByOne, square)
	// At a = 2 the slopes are −2, 3 and 4. At −3 the second member fails, and at 0 the first has no moments.
	check(t, s.writePredictions(t.Context(), dataOf(t, 1, 2, -3, 0, math.NaN(), 2), e.Job))
	rows, err := open(t, e.Out).Read([]string{"u", "moments", "u_spread", "moments_spread", "square_2"}, nil)
	check(t, err)
	if declared := open(t, e.Out).Observables; declared != nil {
		t.Errorf("the file declares %v, which is untrue of its columns", declared)
	}
	spread := math.Sqrt(31.0 / 3)
	meanMoments := []float64{5.0 / 6, 3 / math.Sqrt(8), 0, -1} // the deviation goes with |slope|
	want := slices.Concat(lineOf(5.0/3), meanMoments, lineOf(spread), []float64{spread / 2, 1 / math.Sqrt(8), 0, 0, 4})
	for _, row := range []int{0, 4} {
		var got []float64
		for column := range rows.Values {
			got = append(got, rows.Sample(column, row)...)
		}
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("row %d = %v, want %v", row, got, want)
		}
	}
	f := rows.Failures
	if f[1] != "model 2: too steep" || f[3] != "diverged" ||
		!strings.HasPrefix(f[2], "model 1: the prediction has no moments") {
		t.Errorf("failures = %q", f)
	}
}

func TestMembersMayListTheirOutputsInAnyOrder(t *testing.T) {
	data := dataOf(t, 3, 1, 2, 3, 6)
	job := Job{Data: data.Path, Out: data.Path + ".out", Progress: func(string, int) func(int) { return func(int) {} }}
	for _, outputs := range [][]string{{"u", "moments"}, {"moments", "u"}} {
		settings := fnm.Settings{Kind: fnm.Mean, Inputs: []string{"a"}, Outputs: outputs, Validation: new(0.0)}
		model, _, err := fnm.Train(t.Context(), data, settings)
		check(t, err)
		job.Models = append(job.Models, data.Path+outputs[0])
		check(t, model.Save(data.Path+outputs[0], job.Provenance))
	}
	_, err := Predict(t.Context(), job)
	check(t, err)
	rows, err := open(t, job.Out).Read([]string{"u", "moments"}, []int{1})
	check(t, err)
	if got := slices.Concat(rows.Values...); !floats.EqualApprox(got, slices.Concat(lineOf(3), momentsOf(3)), 1e-6) {
		t.Errorf("the mean is %v", got)
	}
}

func TestMembersNeedOnlyOneResultInCommon(t *testing.T) {
	rows, data := trainedOn(t, 2), dataOf(t, 2, 1, 3)
	exact := formula{predict: func(outputs [][]float64, a float64) fnm.Report {
		copy(outputs[0], momentsOf(a))
		return fnm.Report{}
	}}
	models := ensembleOf(t, rows, []string{"u"}, offByOne)
	models.Members = append(models.Members, ensembleOf(t, rows, []string{"moments"}, exact).Members...)
	r, e := start(t, models, data)
	// The mean of u is a/2. One member misses it by 1/2, and the other not at all.
	if s := scored(t, e, r, data).Scores; len(s) != 1 || !expect.Near(s[0].Components[0].RMSE, 0.25, 1e-12) {
		t.Errorf("scores = %+v", s)
	}
	models.Observables = nil
	_, err := e.newRunner(t.Context(), models, data, nil)
	if err == nil || !strings.Contains(err.Error(), "must predict the same things") {
		t.Errorf("without the observable, the error is %v", err)
	}
}

// A model of slope 2a misses the mean of u by a/2. The held-out a = 1, …, 19 give the half-width 18/2 at 90%.
func TestIntervalsComeFromTheRowsThatSucceed(t *testing.T) {
	s, e := setUp(t, sloped(func(a float64) float64 { return 2 * max(a, 0) }))
	e.Coverage = 0.9
	heldOut := dataOf(t, 3, append(floats.Span(make([]float64, 19), 19, 1), math.NaN(), -50, -60)...)
	check(t, s.calibrate(t.Context(), heldOut, e.Job))

	check(t, s.writePredictions(t.Context(), dataOf(t, 1, 30), e.Job))
	rows, err := open(t, e.Out).Read([]string{"moments_lower", "moments_upper"}, nil)
	check(t, err)
	if got := []float64{rows.Values[0][0], rows.Values[1][0]}; !floats.EqualApprox(got, []float64{21, 39}, 1e-12) {
		t.Errorf("the mean lies in %v, want 30 ± 9", got)
	}

	run := scored(t, e, s, dataOf(t, 2, 0.5, 17.5, math.NaN(), 18.5, 2.5))
	c := run.Metrics().Coverage["moments"]
	if c.RankedRows != 19 || c.Components[0].Achieved != 0.75 || !expect.Near(c.Components[0].Width, 18, 1e-12) {
		t.Errorf("coverage = %+v", c)
	}
	rows, err = open(t, e.Out).Read([]string{"moments_covered"}, []int{1, 3})
	check(t, err)
	if rows.Sample(0, 0)[0] != 1 || rows.Sample(0, 1)[0] != 0 {
		t.Errorf("covered = %v", rows.Values)
	}
}

func TestRowsThatTheModelFailsOnMayLeaveTooFew(t *testing.T) {
	s, e := setUp(t, offByOne)
	e.Coverage = 0.9
	err := s.calibrate(t.Context(), dataOf(t, 2, 1, 2, 3, 4, 5, 6, 7, 8, -9), e.Job)
	want := "failed on 1 of 9 held-out rows: 8 rows are left to rank the errors of u, and coverage 0.9 needs 9"
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}
