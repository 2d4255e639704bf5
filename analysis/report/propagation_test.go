package report

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/analysis/propagation"
	"fnmflow/artifacts"
)

func TestAPropagationIsShownWithItsCaveats(t *testing.T) {
	summary := propagation.Summary{Confidence: 0.9, Warnings: []string{"the model extrapolates"}}
	result := propagation.Result{Summary: summary}
	add := func(observable, statistic string, level, value, margin float64, note string) {
		result.Rows = append(result.Rows, propagation.Row{
			Observable: observable, Statistic: statistic, Parameter: "<b>x", Level: level, Note: note,
			Estimate: propagation.Estimate{Value: value, Low: value - margin, High: value + margin},
		})
	}
	add("y", propagation.Quantile, 0.999, 1.23456, 0.012, "")
	add("y", propagation.Above, 2, 0, 0.003, propagation.NoteNever)
	add("y", propagation.Density, 1, 0.6, math.NaN(), "")
	add("y", propagation.Density, 2, 0.4, math.NaN(), "")
	for _, observable := range []string{"y", "flat"} {
		for _, statistic := range []string{propagation.SobolFirst, propagation.SobolTotal} {
			index := map[string]float64{"y": 0.5, "flat": math.NaN()}[observable]
			add(observable, statistic, math.NaN(), index, 0.01, "")
		}
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "uq.parquet")
	if err := result.Write(path, artifacts.Provenance{Stage: "propagate"}); err != nil {
		t.Fatal(err)
	}
	if err := Aggregate(t.Context(), dir, Sources{Files: []string{path}}); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(dir, PageFile))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"90% confidence": 1, "Warning: the model extrapolates": 1, "<th>99.9%": 1, "1.235 <small>± 0.012": 1,
		"&lt; 0.003 <small>(never seen)": 1, "<img": 2, "Sobol indices of y": 1, "Sobol indices of flat": 0, "<b>x": 0,
	} {
		if got := strings.Count(string(page), text); got != want {
			t.Errorf("the page has %q %d times, want %d", text, got, want)
		}
	}
}
