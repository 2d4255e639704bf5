package inference

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis"
	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/score"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// In these tests the truth is u = a·x on three points, whose moments under the trapezoid rule are known.
var (
	slope    = quantity.Quantity{Name: "a"}
	line     = quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", 3, 0, 1)}}
	moments  = quantity.Quantity{Name: "moments", Components: []int{4}}
	declared = []quantity.Observable{
		{Kind: quantity.Moments, Column: "moments", Fields: []string{"u"}},
	}
)

func lineOf(a float64) []float64    { return []float64{0, a / 2, a} }
func momentsOf(a float64) []float64 { return []float64{a / 2, a / math.Sqrt(8), 0, -1} }

// A formula stands in for a model's predictor. It fills the outputs of one row, and returns its report.
type formula struct {
	surrogate.Predictor
	diagnostics []string
	predict     func(outputs [][]float64, a float64) fnm.Report
}

func (f formula) Diagnostics() []string { return f.diagnostics }

func (formula) Close() {}

func (f formula) PredictAndReport(outputs, inputs [][]float64) (reports []fnm.Report, _ error) {
	for row, a := range inputs[0] {
		var own [][]float64
		for _, values := range outputs {
			size := len(values) / len(inputs[0])
			own = append(own, values[row*size:][:size])
		}
		reports = append(reports, f.predict(own, a))
	}
	return reports, nil
}

// offByOne predicts the line of slope a + 1 and, if asked, exact moments. It reports a², and fails below a = −1.
var offByOne = formula{diagnostics: []string{"square"}, predict: func(outputs [][]float64, a float64) fnm.Report {
	report := fnm.Report{Values: []float64{a * a}}
	if a < -1 {
		report.Failure = "too steep"
	}
	copy(outputs[0], lineOf(a+1))
	if len(outputs) > 1 {
		copy(outputs[1], momentsOf(a))
	}
	return report
}}

// ensembleOf returns members that predict by the formulas, and remember what a model of the rows does, but for the
// means of observables.
func ensembleOf(t *testing.T, rows *artifacts.Dataset, outputs []string, formulas ...formula) *surrogate.Ensemble {
	t.Helper()
	settings := fnm.Settings{Kind: fnm.Mean, Inputs: []string{"a"}, Outputs: outputs, Validation: new(0.0)}
	model, _, err := fnm.Train(t.Context(), rows, settings)
	check(t, err)
	path := filepath.Join(t.TempDir(), "model.arrow")
	check(t, model.Save(path, artifacts.Provenance{}))
	models, err := surrogate.Load(slices.Repeat([]string{path}, len(formulas)), false)
	check(t, err)
	for k, m := range models.Members {
		m.Training.ObservableMeans = nil
		m.Start = func(fnm.Options) (surrogate.Predictor, []quantity.Quantity, error) {
			return formulas[k], m.Outputs, nil
		}
	}
	return models
}

// trainedOn returns rows of a = 100 and 101, whose lines have the slopes mean ∓ 1.
func trainedOn(t *testing.T, mean float64) *artifacts.Dataset {
	return written(t, artifacts.Header{Columns: artifacts.ColumnsOf(slope, line, moments), Observables: declared},
		artifacts.Row{Values: [][]float64{{100}, lineOf(mean - 1), momentsOf(mean - 1)}},
		artifacts.Row{Values: [][]float64{{101}, lineOf(mean + 1), momentsOf(mean + 1)}})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *artifacts.Dataset {
	t.Helper()
	data, err := artifacts.Open(path)
	check(t, err)
	t.Cleanup(data.Close)
	return data
}

func written(t *testing.T, header artifacts.Header, rows ...artifacts.Row) *artifacts.Dataset {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.parquet")
	w, err := artifacts.Create(path, header)
	check(t, err)
	for _, row := range rows {
		check(t, w.Append(row))
	}
	check(t, w.Commit())
	return open(t, path)
}

// dataOf writes the first of the columns a, u and moments, with ids from 10. A slope of NaN is a failed row.
func dataOf(t *testing.T, columns int, slopes ...float64) *artifacts.Dataset {
	t.Helper()
	rows := make([]artifacts.Row, len(slopes))
	for i, a := range slopes {
		rows[i] = artifacts.Row{ID: int64(10 + i), Values: [][]float64{{a}, lineOf(a), momentsOf(a)}[:columns]}
		if math.IsNaN(a) {
			rows[i].Failure = "diverged"
		}
	}
	return written(t, artifacts.Header{Columns: artifacts.ColumnsOf(slope, line, moments)[:columns]}, rows...)
}

func start(t *testing.T, models *surrogate.Ensemble, data *artifacts.Dataset) (*runner, Evaluation) {
	t.Helper()
	job := Job{
		Models: []string{models.Members[0].Path}, Out: filepath.Join(t.TempDir(), "out.parquet"),
		Progress: func(string, int) func(int) { return func(int) {} },
	}
	r, err := job.newRunner(t.Context(), models, data, nil)
	check(t, err)
	return r, Evaluation{Job: job}
}

// setUp starts formulas that predict u.
func setUp(t *testing.T, formulas ...formula) (*runner, Evaluation) {
	t.Helper()
	rows := trainedOn(t, 2)
	return start(t, ensembleOf(t, rows, []string{"u"}, formulas...), rows)
}

// evaluated scores offByOne, trained on lines of that mean slope.
func evaluated(t *testing.T, mean float64, data *artifacts.Dataset, outputs ...string) (analysis.Run, string) {
	t.Helper()
	r, e := start(t, ensembleOf(t, trainedOn(t, mean), outputs, offByOne), data)
	e.AllowTrainingRows = true
	return scored(t, e, r, data), e.Out
}

func scored(t *testing.T, e Evaluation, r *runner, data *artifacts.Dataset) analysis.Run {
	t.Helper()
	e.Data = data.Path
	_, err := e.evaluate(t.Context(), r, data, analysis.Run{})
	check(t, err)
	run, err := analysis.ReadRun(e.Out)
	check(t, err)
	return run
}

func TestEvaluateMatchesClosedForms(t *testing.T) {
	for _, columns := range []int{2, 3} { // with the true moments computed, and stored
		run, path := evaluated(t, 2, dataOf(t, columns, 4, math.NaN(), 1, 2), "u")
		field, qoi := run.Scores[0], run.Scores[1]
		size := math.Sqrt(3.0 / 8) // of x, and of the first two moments of x
		relative := func(a float64) float64 { return size / math.Hypot(a*size, 1) }
		got := []float64{
			field.Relative, field.Absolute, field.Baseline.Relative, qoi.Relative, qoi.Absolute, qoi.Baseline.Absolute,
		}
		want := []float64{1.75 / 3, size, 0.5, (relative(4) + relative(1) + relative(2)) / 3, size, size}
		if !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("errors = %v, want %v", got, want)
		}
		if field.Typical.ID != 13 || field.Worst.ID != 12 || field.Worst.Error != 1 ||
			!slices.Equal(field.Typical.Truth, lineOf(2)) ||
			!floats.EqualApprox(qoi.Worst.Prediction, momentsOf(2), 1e-14) {
			t.Errorf("examples are wrong in %+v", run.Scores)
		}
		if want := (analysis.Counts{TestRows: 3, FailedRows: 1}); run.Counts != want {
			t.Errorf("counts = %+v, want %+v", run.Counts, want)
		}
		rows, err := open(t, path).Read([]string{"u_error"}, nil)
		check(t, err)
		if !floats.Same(rows.Values[0], []float64{0.25, math.NaN(), 1, 0.5}) || rows.Failures[1] != "diverged" {
			t.Errorf("rows = %+v", rows)
		}
	}
}

func TestEvaluateScoresAnObservableBothWays(t *testing.T) {
	run, _ := evaluated(t, 0, dataOf(t, 3, 1, 100), "u", "moments")
	direct, _ := run.Score("moments")
	computed, _ := run.Score("moments_from_u")
	if len(run.Scores) != 3 || direct.Relative != 0 ||
		!expect.Near(computed.Absolute, math.Sqrt(3.0/8), 1e-12) || run.TrainingRows != 1 {
		t.Errorf("run = %+v", run)
	}
	if direct.Baseline == nil || computed.Baseline == nil || *direct.Baseline != *computed.Baseline {
		t.Errorf("baselines = %v, %v; one column has one training mean", direct.Baseline, computed.Baseline)
	}
	if run, _ := evaluated(t, 0, dataOf(t, 3, 1, 2), "u"); run.Scores[1].Baseline != nil {
		t.Errorf("baseline = %v; a constant mean field has no moments", run.Scores[1].Baseline)
	}
}

func TestEvaluateRefuses(t *testing.T) {
	for want, slopes := range map[string][]float64{
		"trained on the row with id 11":                     {1, 100},
		"no row to test on":                                 {math.NaN()},
		"id 10: the prediction has no moments: the field i": {-1},
		"id 10: the truth has no moments":                   {0},
	} {
		s, e := setUp(t, offByOne)
		_, err := e.evaluate(t.Context(), s, dataOf(t, 2, slopes...), analysis.Run{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestPredictKeepsRowsInPlaceAcrossBatchesAndFailures(t *testing.T) {
	slopes := floats.Span(make([]float64, 2500), -1, 2498) // the first prediction is constant
	for _, failed := range []int{1, 2, 1023, 2048, 2499} {
		slopes[failed] = math.NaN()
	}
	s, e := setUp(t, offByOne)
	check(t, s.writePredictions(t.Context(), dataOf(t, 1, slopes...), e.Job))
	rows, err := open(t, e.Out).Read([]string{"u", "moments"}, nil)
	check(t, err)
	if rows.Len() != len(slopes) || !strings.Contains(rows.Failures[0], "constant") {
		t.Fatalf("%d rows, the first with status %q", rows.Len(), rows.Failures[0])
	}
	for i := 1; i < len(slopes); i++ {
		a := slopes[i]
		right := slices.Equal(rows.Sample(0, i), lineOf(a+1)) &&
			floats.EqualApprox(rows.Sample(1, i), momentsOf(a+1), 1e-12)
		if rows.IDs[i] != int64(10+i) || right == math.IsNaN(a) || (rows.Failures[i] == "diverged") != math.IsNaN(a) {
			t.Fatalf("row %d: id %d, status %q, u = %v for a = %v",
				i, rows.IDs[i], rows.Failures[i], rows.Sample(0, i), a)
		}
	}
}

func TestARowThatTheModelFailsOnKeepsItsPlaceAndDiagnostics(t *testing.T) {
	data := dataOf(t, 2, 2, -3, math.NaN())
	s, e := setUp(t, offByOne)
	check(t, s.writePredictions(t.Context(), data, e.Job))
	rows, err := open(t, e.Out).Read([]string{"square", "u"}, nil)
	check(t, err)
	if !floats.Same(rows.Values[0], []float64{4, 9, math.NaN()}) ||
		!slices.Equal(rows.Failures, []string{"", "too steep", "diverged"}) || !math.IsNaN(rows.Sample(1, 1)[0]) {
		t.Errorf("rows = %+v", rows)
	}
	run, _ := evaluated(t, 2, data, "u")
	if run.Counts != (analysis.Counts{TestRows: 1, FailedRows: 2}) || run.Scores[0].Relative != 0.5 {
		t.Errorf("run = %+v", run)
	}
}

func TestAFieldBeyondSinglePrecisionFailsOnlyItsRow(t *testing.T) {
	steep := formula{predict: func(outputs [][]float64, a float64) fnm.Report {
		copy(outputs[0], lineOf(math.Exp(a)))
		return fnm.Report{}
	}}
	s, e := setUp(t, steep)
	check(t, s.writePredictions(t.Context(), dataOf(t, 2, 100, 0), e.Job))
	rows, err := open(t, e.Out).Read([]string{"u"}, nil)
	check(t, err)
	if !strings.Contains(rows.Failures[0], "not a finite float32") || !slices.Equal(rows.Sample(0, 1), lineOf(1)) {
		t.Errorf("rows = %+v", rows)
	}
}

func TestPointsReplaceTheGridOfFields(t *testing.T) {
	path := filepath.Join(t.TempDir(), "points.csv")
	for content, want := range map[string]string{
		"unused, x\n7, 0.25\n8, 0.125\n": "[u [2] over point moments [4]] map[x:[0.25 0.125]]",
		"y\n1\n":                         `no column "x"`, "x\n": "no rows", "": "no rows", "x,x\n1,2\n": "two columns",
		"x\n1\nnan\n": `line 3, column "x" holds "nan"`, "x\n1,2\n": "line 2",
	} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		outputs, err := atPoints(t.Context(), []quantity.Quantity{line, moments}, path)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(outputs, " ", outputs[0].Positions())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", content, got, want)
		}
	}
}

func TestPredictStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s, e := setUp(t, offByOne)
	if err := s.writePredictions(ctx, dataOf(t, 1, 1), e.Job); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(e.Out), "*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAPlainFileKeepsTheGridThatItStates(t *testing.T) {
	data := dataOf(t, 2, 1)
	data.Version, data.Gridded = 0, []string{"u"}
	stretched := quantity.Quantity{Name: "u", Axes: []quantity.Axis{{Name: "x", Coordinates: []float64{0, 0.1, 1}}}}
	if got, err := gridsIn(data, []quantity.Quantity{stretched}); err != nil || !got[0].Equal(line) {
		t.Errorf("grids = %+v, %v; want %+v", got, err, line)
	}
}

func TestOnlyAPlainFileTakesTheTrainedGrid(t *testing.T) {
	data := dataOf(t, 3, 1)
	flat := quantity.Quantity{Name: "moments", Axes: []quantity.Axis{quantity.UniformAxis("t", 4, 0, 9)}}
	finer := quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", 5, 0, 1)}}
	for version, want := range [][]quantity.Quantity{{flat, line}, {moments, line}} {
		data.Version = version
		got, err := gridsIn(data, []quantity.Quantity{flat, finer})
		if err != nil || !slices.EqualFunc(got, want, quantity.Quantity.Equal) {
			t.Errorf("version %d: grids = %v, %v; want %v", version, got, err, want)
		}
	}
}

// The slopes 4, 1 and 2 have the variance 14/9. The model misses each by 1, and the mean slope 2 by √(5/3) on average.
func TestEvaluateScoresEachComponentAndKeepsItsParity(t *testing.T) {
	run, _ := evaluated(t, 2, dataOf(t, 3, 4, 1, 2), "u")
	metrics := run.Metrics()
	components := metrics.Quantities["moments"].Components
	got := []float64{
		components[0].RMSE, components[0].MeanRMSE, components[1].R2(), *metrics.Quantities["u"].NRMSE, *metrics.NRMSE,
	}
	want := []float64{0.5, math.Sqrt(5.0/3) / 2, 1 - 9.0/14, math.Sqrt(9.0 / 14), math.Sqrt(9.0 / 14)}
	if !floats.EqualApprox(got, want, 1e-12) || !components[3].IsConstant() || metrics.BeatsMean {
		t.Errorf("scores = %v, want %v, in %+v", got, want, metrics)
	}
	parity := run.Scores[1].Parity[0]
	if !slices.Equal(parity.Truth[:3], []float64{2, 0.5, 1}) ||
		!floats.EqualApprox(parity.Prediction[:3], []float64{2.5, 1, 1.5}, 1e-12) {
		t.Errorf("parity = %+v", parity)
	}
}

func TestParityIsThinnedButKeepsTheLargestError(t *testing.T) {
	const rows = 100_000
	sampler := newParitySampler(line, rows)
	for i := range rows {
		prediction := lineOf(float64(i))
		if i == 12345 {
			prediction[1] = -1
		}
		sampler.add(lineOf(float64(i)), prediction)
	}
	parity := sampler.of(score.Components{{RMSE: 1, MeanRMSE: 1}})[0]
	n := len(parity.Truth)
	if n < 300 || n > 401 || slices.Min(parity.Prediction) != -1 || !(slices.Max(parity.Truth) >= 0.9*rows) {
		t.Errorf("%d points, with predictions from %v to %v", n,
			slices.Min(parity.Prediction), slices.Max(parity.Prediction))
	}
}

func TestTheRivalOfAnObservableIsItsOwnTrainingMean(t *testing.T) {
	s, e := setUp(t, offByOne)
	s.models.Members[0].Training.ObservableMeans = map[string][]float64{"moments": momentsOf(3)}
	run := scored(t, e, s, dataOf(t, 3, 1, 5))
	if got := run.Scores[1]; got.Baseline == nil || !(math.Abs(got.Components[0].MeanRMSE-1) < 1e-12) {
		t.Errorf("the means 0.5 and 2.5 against 1.5 give %+v", got)
	}
}
