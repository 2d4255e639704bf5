package report

import (
	"strings"
	"testing"

	"fnmflow/analysis"
	"fnmflow/analysis/study"
	"fnmflow/fnm/linear"
)

func TestTheoryStandsBesideTheRateOfTheLargerSizes(t *testing.T) {
	s := study.Summary{Study: linear.PaperStudy}
	s.TestAlpha = 1.25
	for range linear.Observables {
		table := analysis.Table{Sizes: []int{1, 4, 16}}
		for _, errors := range [][]float64{{64, 4, 2}, {16, 4, 1}} {
			var curve analysis.Curve
			for i, n := range table.Sizes {
				curve.Points = append(curve.Points, analysis.Point{N: n, Errors: analysis.Errors{Relative: errors[i]}})
			}
			table.Curves = append(table.Curves, curve)
		}
		s.Tables = append(s.Tables, table)
	}
	theory, ranges := theoryGrid(s), rangeGrid(s)
	if got := theory.Rows[0][1]; got.Text != "1.000 (0.500)" || !strings.Contains(got.Note, "log N") {
		t.Errorf("end to end, the derivative has %+v, want 1.000 (0.500) with a logarithm", got)
	}
	if got := theory.Rows[1][1]; got != (cell{Text: "0.636 (1.000)"}) {
		t.Errorf("through the field, the derivative has %+v, want 0.636 (1.000)", got)
	}
	if got := ranges.Rows[0]; len(got) != 3 || got[1].Text != "1.250" || got[2].Text != "0.500" {
		t.Errorf("the rates by range are %v, want 1.250 and 0.500", got)
	}
}
