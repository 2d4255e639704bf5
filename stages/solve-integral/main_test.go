package main

import (
	"errors"
	"path/filepath"
	"testing"

	"fnmflow/solvers/advdiff"
	"fnmflow/solvers/integral"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/solve/solvetest"
)

func TestMain(m *testing.M) { clitest.Main(m, "solve-integral", main) }

func TestScripts(t *testing.T) {
	clitest.Run(t, func(dir string) error {
		z, many := integral.Prior(2).Quantity(), integral.Prior(65).Quantity()
		rows := [][]float64{{0.5, -1}, {3, 0}, {0, 0}}
		return errors.Join(
			solvetest.WriteParams(filepath.Join(dir, "params.parquet"), z, rows),
			solvetest.WriteParams(filepath.Join(dir, "advdiff.parquet"), z, rows, advdiff.Prior(2)),
			solvetest.WriteParams(filepath.Join(dir, "many.parquet"), many, [][]float64{make([]float64, 65)}))
	})
}
