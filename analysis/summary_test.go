package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/quantity"
)

func vectorRun(key Key, relative, baseline float64) Run {
	score := Score{
		Quantity: quantity.Quantity{Name: "q"}, Errors: Errors{Relative: relative, Absolute: 10 * relative},
		Baseline: &Errors{Relative: baseline, Absolute: 1},
	}
	return Run{Key: key, TestData: "hash of " + key.Group, Scores: []Score{score}}
}

var patchyRuns = []Run{
	vectorRun(Key{"d10", "A", 10, 1}, 0.5, 1),
	vectorRun(Key{"d2", "A", 10, 1}, 0.1, 0.9), vectorRun(Key{"d2", "A", 10, 2}, 0.3, 0.5),
	vectorRun(Key{"d2", "A", 1000, 1}, 0.02, 0.4),
	vectorRun(Key{"d2", "B", 10, 1}, 0.4, 0.7), vectorRun(Key{"d2", "B", 10, 2}, 0.4, 0.6),
}

func TestSummaryAveragesWhatIsThereAndListsWhatIsNot(t *testing.T) {
	if got := fmt.Sprint(missingRuns(patchyRuns, []Key{{"d2", "A", 10, 1}, {"d5", "C", 10, 1}})); got != "[d5/C/10/1]" {
		t.Errorf("of two expected runs, %s are missing", got)
	}
	summary, err := Summarize(patchyRuns, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(summary.Missing), "[d2/A/1000/2 d2/B/1000/1 d2/B/1000/2]"; got != want {
		t.Errorf("missing = %s, want %s", got, want)
	}
	var got []string
	for _, table := range summary.Tables {
		for _, curve := range table.Curves {
			line := fmt.Appendf(nil, "%s %s, rate %.2g", table.Group, curve.Label, curve.Rate(Relative))
			for _, p := range curve.Points {
				line = fmt.Appendf(line, "; N=%d: %.2g ± %.2g, %d missing",
					p.N, p.Relative, p.Deviation.Relative, p.MissingSeeds)
			}
			got = append(got, string(line))
		}
	}
	want := []string{
		"d2 A, rate 0.5; N=10: 0.2 ± 0.14, 0 missing; N=1000: 0.02 ± NaN, 1 missing",
		"d2 B, rate NaN; N=10: 0.4 ± 0, 0 missing; N=1000: NaN ± NaN, 2 missing",
		"d2 training mean, rate 0.088; N=10: 0.6 ± 0.14, 0 missing; N=1000: 0.4 ± NaN, 0 missing",
		"d10 A, rate NaN; N=10: 0.5 ± NaN, 0 missing",
		"d10 training mean, rate NaN; N=10: 1 ± NaN, 0 missing",
	}
	if !slices.Equal(got, want) {
		t.Errorf("curves:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSummaryDoesNotDependOnTheOrderOfRuns(t *testing.T) {
	want, _ := Summarize(patchyRuns, nil)
	rapid.Check(t, func(t *rapid.T) {
		got, err := Summarize(rapid.Permutation(patchyRuns).Draw(t, "runs"), nil)
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("summary = %v, %v; want %v", got, err, want)
		}
	})
}

func TestSummaryRefusesRunsThatCannotBeCompared(t *testing.T) {
	otherData := vectorRun(Key{"d2", "C", 10, 1}, 1, 1)
	otherData.TestData = "another hash"
	for want, runs := range map[string][]Run{
		"no result":                 nil,
		"d2/A/10/1 is given twice":  append(slices.Clone(patchyRuns), patchyRuns[1]),
		"scored on different test ": append(slices.Clone(patchyRuns), otherData),
	} {
		if _, err := Summarize(runs, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestMetricsAverageFieldsAndVectorsApart(t *testing.T) {
	field := quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", 2, 0, 1)}}
	run := Run{Scores: []Score{
		{Quantity: quantity.Quantity{Name: "p"}, Errors: Errors{Relative: 1, Absolute: 10}},
		{Quantity: quantity.Quantity{Name: "q"}, Errors: Errors{Relative: 3, Absolute: 30}},
	}}
	if m := run.Metrics(); m.FieldError != nil || *m.QoIError != 2 || *m.QoIAbsError != 20 {
		t.Errorf("metrics of two vectors = %+v", m)
	}
	run.Scores = []Score{{Quantity: field, Errors: Errors{Relative: 0, Absolute: math.Pi}}}
	if m := run.Metrics(); m.QoIError != nil || *m.FieldError != 0 {
		t.Errorf("metrics of one field = %+v", m)
	}
}

func TestParseKey(t *testing.T) {
	for _, want := range []Key{{"d20", "F2F/wide", 100, -1}, {"", "MLP", 1, 0}} {
		if got, err := ParseKey(want.String()); got != want {
			t.Errorf("ParseKey(%q) = %v, %v", want, got, err)
		}
	}
	for _, bad := range []string{"F2F/100/1", "d2/F2F/many/1", "d2/F2F/0/1"} {
		if _, err := ParseKey(bad); err == nil {
			t.Errorf("ParseKey(%q) succeeded", bad)
		}
	}
}

func TestTheCellProblemsVectorsAreShownInTheAbsoluteError(t *testing.T) {
	field := quantity.Quantity{Name: "corrector", Axes: []quantity.Axis{quantity.PeriodicAxis("x1", 2, 1)}}
	run := func(seed int64, absolute float64) Run {
		return Run{Key: Key{N: 10, Seed: seed}, Problem: "cell", Scores: []Score{
			{Quantity: field},
			{Quantity: quantity.Quantity{Name: "effective"}, Errors: Errors{Relative: 1, Absolute: absolute}},
		}}
	}
	summary, err := Summarize([]Run{run(1, 2), run(2, 4), run(3, 6)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	vector := summary.Tables[0]
	p := vector.Curves[0].Points[0]
	if p.In(vector.Measure) != 4 || p.Deviation.In(vector.Measure) != 2 || summary.Tables[1].Measure != Relative {
		t.Errorf("tables = %+v", summary.Tables)
	}
}
