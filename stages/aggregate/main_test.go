package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"fnmflow/analysis"
	"fnmflow/analysis/study"
	"fnmflow/artifacts"
	"fnmflow/fnm/linear"
	"fnmflow/quantity"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "aggregate", main) }
func TestScripts(t *testing.T) {
	clitest.Run(t, func(dir string) error {
		return errors.Join(writeRuns(dir), writeStudy(dir, 16), writeStudy(dir, 64))
	})
}

func writeStudy(dir string, n int) error {
	settings := study.Settings{Study: linear.PaperStudy, Group: "g", Sizes: []int{n}, Repetitions: 5}
	settings.Modes = 50
	path := filepath.Join(dir, fmt.Sprintf("study%d.parquet", n))
	return settings.Run(context.Background(), path, artifacts.Provenance{Stage: study.Stage}, 1, func(int) {})
}

// writeRuns writes errors files of models whose error is 1/N, and a data set that is no errors file.
func writeRuns(dir string) error {
	write := func(name, label string, n int, testData string) error {
		example := analysis.Example{Truth: []float64{1}, Prediction: []float64{2}}
		key := analysis.Key{Group: "d2", Label: label, N: n, Seed: 1}
		run := analysis.Run{Key: key, TestData: testData, Scores: []analysis.Score{{
			Quantity: quantity.Quantity{Name: "drag"}, Typical: example, Worst: example,
			Errors:   analysis.Errors{Relative: 1 / float64(n), Absolute: 3},
			Baseline: &analysis.Errors{Relative: 0.5, Absolute: 4},
		}}}
		return analysis.WriteRun(filepath.Join(dir, name), run, nil, artifacts.Provenance{Stage: "evaluate"})
	}
	data, err := artifacts.Create(filepath.Join(dir, "data.parquet"), artifacts.Header{
		Columns:    artifacts.ColumnsOf(quantity.Quantity{Name: "drag"}),
		Provenance: artifacts.Provenance{Stage: "solve-x"},
	})
	if err != nil {
		return err
	}
	return errors.Join(data.Commit(), write("a10.parquet", "A", 10, "x"), write("a100.parquet", "A", 100, "x"),
		write("b10.parquet", "B", 10, "x"), write("elsewhere.parquet", "C", 10, "y"))
}
