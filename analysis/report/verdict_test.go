package report

import (
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// scored returns a run whose errors in a stress near 1e8 and a gap near 1e-3 are these shares of their spreads.
func scored(label string, stress, gap float64, validation map[string]float64) analysis.Run {
	example := analysis.Example{Truth: []float64{1, 2}, Prediction: []float64{1, 3}}
	return analysis.Run{
		Key: analysis.Key{Label: label, N: 50, Seed: 1}, ValidationNRMSE: validation,
		Counts: analysis.Counts{TestRows: 40},
		Scores: []analysis.Score{{
			Quantity: quantity.Quantity{Name: "y", Components: []int{2}, Labels: []string{"stress", "<gap>"}},
			Errors:   analysis.Errors{Relative: stress}, Typical: example, Worst: example,
			Components: score.Components{
				{Name: "stress", Rows: 40, RMSE: stress * 1e8, MeanRMSE: 1e8, Spread: 1e8},
				{Name: "<gap>", Rows: 40, RMSE: gap * 1e-3, MeanRMSE: 1e-3, Spread: 1e-3},
			},
			Parity: []analysis.Parity{{Component: 1, Truth: []float64{1e-3, 2e-3}, Prediction: []float64{1e-3, 1e-3}}},
		}},
	}
}

func TestValidationAndNotTestErrorNamesTheBestModel(t *testing.T) {
	summary, err := analysis.Summarize([]analysis.Run{
		scored("F2F", 0.2, 0.2, map[string]float64{"state": 0.01, "y": 0.5}),
		scored("GP", 0.3, 0.3, map[string]float64{"y": 0.25}),
		scored("paper", 0.1, 0.1, nil), scored("lucky", 1.1, 1.1, map[string]float64{"y": 0.1}),
	}, nil)
	check(t, err)
	g := errorGrid(summary.Tables[0])
	for _, want := range []string{
		"best model at N = 50 is GP", "2.50e-01", "paper has no validation score", "lucky does not beat",
	} {
		if !strings.Contains(g.Caption, want) {
			t.Errorf("the caption %q lacks %q", g.Caption, want)
		}
	}
	for _, row := range g.Rows {
		if row[1].Best != (row[0].Text == "GP") {
			t.Errorf("%s is marked best: %v", row[0].Text, row[1].Best)
		}
	}
}

func TestTheReportOpensWithTheVerdict(t *testing.T) {
	validated := map[string]float64{"y": 0.5}
	for want, runs := range map[string][]analysis.Run{
		"A (N = 50) beats the training mean in stress and &lt;gap&gt;, with an R² of at least 0.960.": {
			scored("A", 0.1, 0.2, validated),
		},
		"A (N = 50) does not beat the training mean in &lt;gap&gt;, but does in stress, with an R² of 0.999999.": {
			scored("A", 1e-9, 1, validated),
		},
		"A (N = 50) does not beat the training mean in stress and &lt;gap&gt;.": {scored("A", 1.5, 1, validated)},
		"B (N = 50, least validation error) beats": {
			scored("A", 0.1, 0.1, nil), scored("B", 0.2, 0.2, validated),
		},
		"B (N = 50, least test error) beats": {
			scored("A", 1e-9, 0.7, nil), scored("B", 0.1, 0.1, nil),
		},
	} {
		dir, sources := t.TempDir(), Sources{}
		for _, run := range runs {
			path := filepath.Join(dir, run.Label)
			check(t, analysis.WriteRun(path, run, nil, artifacts.Provenance{Stage: "evaluate"}))
			sources.Files = append(sources.Files, path)
		}
		check(t, Aggregate(t.Context(), dir, sources))
		_, body, _ := strings.Cut(read(t, dir, PageFile), "</h1>")
		if opening, _, _ := strings.Cut(body, "</p>"); !strings.Contains(opening, "On 40 test rows, "+want) {
			t.Errorf("the report opens with %s, want %s", opening, want)
		}
		if !strings.Contains(body, `alt="Parity plots`) || !strings.Contains(body, "NRMSE (error over spread) in y") {
			t.Errorf("%s: the report lacks the parity plots or the table of NRMSE", want)
		}
	}
}

func TestSeedsArePooledByTheNamesOfTheirComponents(t *testing.T) {
	first, second := scored("A", 0.1, 0.7, nil), scored("A", 0.7, 0.1, nil)
	s := &second.Scores[0]
	second.Seed, s.Quantity.Labels, s.Components = 2, []string{
		"<gap>", "stress",
	}, score.Components{s.Components[1], s.Components[0]}
	summary, err := analysis.Summarize([]analysis.Run{first, second}, nil)
	check(t, err)
	for _, row := range componentGrid(summary.Tables[0]).Rows {
		want := map[string]string{"stress": "5e+07", "<gap>": "0.00050"}[row[2].Text]
		if row[3].Text != want || row[5].Text != "0.75" {
			t.Errorf("row = %v, want the RMSE %s and R² 0.75", row, want)
		}
	}
}
