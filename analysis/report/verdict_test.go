package report

import (
	"strings"
	"testing"

	"fnmflow/analysis"
	"fnmflow/quantity"
)

func TestValidationAndNotTestErrorNamesTheBestModel(t *testing.T) {
	run := func(label string, test float64, validation map[string]float64) analysis.Run {
		return analysis.Run{
			Key: analysis.Key{Label: label, N: 50, Seed: 1}, ValidationErrors: validation,
			Scores: []analysis.Score{{Quantity: quantity.Quantity{Name: "moments"}, Errors: analysis.Errors{Relative: test}}},
		}
	}
	summary, err := analysis.Summarize([]analysis.Run{
		run("F2F", 0.2, map[string]float64{"state": 0.01, "moments": 0.5}), run("GP", 0.3, map[string]float64{"moments": 0.25}), run("paper", 0.1, nil),
	}, nil)
	check(t, err)
	g := errorGrid(summary.Tables[0])
	for _, want := range []string{"best model at N = 50 is GP", "2.50e-01", "paper has no validation error"} {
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
