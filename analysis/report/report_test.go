package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return string(content)
}

// writeRun writes the errors file of a model whose error in a vector and in a field is seed/N.
func writeRun(t *testing.T, dir string, key analysis.Key, testData string) string {
	t.Helper()
	counts := analysis.Counts{TestRows: 9, FailedRows: 1, TrainingRows: key.N / 16}
	run := analysis.Run{Key: key, TestData: testData, Counts: counts}
	example := analysis.Example{ID: 7, Error: 0.5, Truth: []float64{1, 2}, Prediction: []float64{1, 3}}
	for _, q := range []quantity.Quantity{
		{Name: "state", Axes: []quantity.Axis{quantity.UniformAxis("x", 2, 0, 1)}},
		{Name: "forces", Components: []int{2}, Labels: []string{"drag", "lift"}},
	} {
		run.Scores = append(run.Scores, analysis.Score{
			Quantity: q, Typical: example, Worst: example,
			Errors:   analysis.Errors{Relative: float64(key.Seed) / float64(key.N), Absolute: 3},
			Baseline: &analysis.Errors{Relative: 0.5, Absolute: 4},
		})
	}
	path := filepath.Join(dir, fmt.Sprintf("%x.parquet", key.String()))
	check(t, analysis.WriteRun(path, run, nil, artifacts.Provenance{Stage: "evaluate"}))
	return path
}

func TestAggregateReportsResultsTimesAndHoles(t *testing.T) {
	dir := t.TempDir()
	const label = "=<b>"
	solved := filepath.Join(dir, "test.parquet")
	check(t, os.WriteFile(solved, []byte("some test data"), 0o666))
	testData, err := artifacts.Fingerprint(solved)
	check(t, err)
	sources := Sources{
		Files: []string{filepath.Join(dir, "lost.parquet")},
		Expected: []analysis.Key{
			{Group: "g", Label: label, N: 64, Seed: 1}, {Group: "g", Label: label, N: 16, Seed: 3},
		},
		SolverTimings: []string{artifacts.TimingPath(solved), filepath.Join(dir, "other.time.json")},
	}
	for _, run := range [][2]int{{4, 1}, {4, 3}, {16, 1}} {
		key := analysis.Key{Group: "g", Label: label, N: run[0], Seed: int64(run[1])}
		sources.Files = append(sources.Files, writeRun(t, dir, key, testData))
	}
	check(t, Aggregate(t.Context(), dir, sources))
	untimedTable := read(t, dir, ParquetFile)

	check(t, artifacts.WriteTiming(solved, artifacts.Timing{WorkSeconds: 2, Rows: 100, Threads: 1}))
	check(t, artifacts.WriteTiming(filepath.Join(dir, "other"), artifacts.Timing{WorkSeconds: 7, Rows: 1, Threads: 1}))
	check(t, artifacts.WriteTiming(sources.Files[1], artifacts.Timing{WorkSeconds: 0.004, Rows: 100, Threads: 2}))
	training := artifacts.TrainingOf(sources.Files[1])
	check(t, artifacts.WriteTiming(training, artifacts.Timing{WorkSeconds: 12.5, Threads: 2}))
	check(t, Aggregate(t.Context(), dir, sources))
	if read(t, dir, ParquetFile) != untimedTable {
		t.Error("timings changed table.parquet")
	}

	page := read(t, dir, PageFile)
	for _, want := range []string{
		"model g/=&lt;b&gt;/16/3", "model g/=&lt;b&gt;/64/1", "lost.parquet", "1 seed, 1 missing",
		"<td>missing</td>", "<td>1.50</td>", "<th>training mean</th>",
		"12.5 s", "<td>40 µs</td><td>2</td><td>500×</td>", "20 ms", "leaving out 1 that failed",
		"<ul><li>g/=&lt;b&gt;/16/1</li></ul>", "state by =&lt;b&gt; (N = 16, seed 1)",
		"<th>lift</th><td>2</td><td>3</td>",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	inline, sourced := strings.Count(page, `src="data:image/png`), strings.Count(page, "src=")
	if strings.Contains(page, "7 s") || inline != 3 || sourced != 3 {
		t.Error("the report should have three inline pictures, and only the solver of its own test data")
	}

	records, err := csv.NewReader(strings.NewReader(read(t, dir, CSVFile))).ReadAll()
	check(t, err)
	want := []string{"g", "forces", "'=<b>", "16", "1", "1", "0.0625", "", "3", ""}
	if !slices.Equal(records[2][:10], want) {
		t.Errorf("second row of the CSV = %q, want %q", records[2], want)
	}
	table, err := artifacts.Open(filepath.Join(dir, ParquetFile))
	check(t, err)
	defer table.Close()
	numbers, err := table.Read([]string{"error"}, nil)
	check(t, err)
	if got, want := fmt.Sprint(numbers.Values[0][:6]), "[0.5 0.0625 NaN 0.5 0.5 NaN]"; got != want {
		t.Errorf("errors in forces = %s, want %s", got, want)
	}
}

func TestFigureSurvivesAnyErrors(t *testing.T) {
	for name, errors := range map[string][][]float64{ // [size][seed]
		"one point": {{0.1}}, "one size": {{0.1, 0.2}}, "all zero": {{0, 0}, {0, 0}}, "one zero": {{1}, {0}, {1e-30}},
		"band below zero": {{1e-3, 1}, {1e-4, 1}},
	} {
		var runs []analysis.Run
		for i, seeds := range errors {
			for seed, e := range seeds {
				key := analysis.Key{Label: "A", N: i + 1, Seed: int64(seed)}
				scores := []analysis.Score{{Errors: analysis.Errors{Relative: e}}}
				runs = append(runs, analysis.Run{Key: key, Scores: scores})
			}
		}
		summary, err := analysis.Summarize(runs, nil)
		check(t, err)
		var figure bytes.Buffer
		check(t, drawErrors(&figure, summary.Tables))
		if _, err := png.DecodeConfig(&figure); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLinesDoNotBridgeMissingResults(t *testing.T) {
	var points []analysis.Point
	for _, e := range []float64{4, 3, math.NaN(), 2, 0, 1} {
		points = append(points, analysis.Point{Errors: analysis.Errors{Relative: e}})
	}
	stretches := unbrokenStretches(points, analysis.Relative, func(analysis.Point) bool { return true })
	if len(stretches) != 3 || len(stretches[0]) != 2 || stretches[1][0].Relative != 2 || stretches[2][0].Relative != 1 {
		t.Errorf("stretches = %v, want [4 3] [2] [1]", stretches)
	}
}

func TestErrorAxisHasTwoLabels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		logError := rapid.Float64Range(-20, 5).Draw(t, "log error")
		point := analysis.Point{Errors: analysis.Errors{Relative: math.Pow(10, logError)}}
		ticks := logTicks(errorRange(analysis.Table{Curves: []analysis.Curve{{Points: []analysis.Point{point}}}}))
		if labelled := slices.DeleteFunc(ticks, plot.Tick.IsMinor); len(labelled) < 2 {
			t.Fatalf("labels = %v", labelled)
		}
	})
}
