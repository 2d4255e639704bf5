package main

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/solve"
	"fnmflow/stages/internal/solve/solvetest"
)

var x = quantity.Quantity{Name: "x"}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"merge-shards": main, "solve-x": solveX})
}

func TestScripts(t *testing.T) {
	clitest.Run(t, func(dir string) error {
		values := [][]float64{{1}, {2}, {3}, {4}, {5}}
		return errors.Join(solvetest.WriteParams(filepath.Join(dir, "params.parquet"), x, values),
			solvetest.WriteParams(filepath.Join(dir, "other.parquet"), x, [][]float64{{1}, {2}, {3}, {4}, {6}}))
	})
}

// solveX is a solver that fails below a bound.
func solveX() {
	stage := cli.New("solve-x", "", "")
	driver := solve.New(stage)
	least := stage.Flags.Float64("least", 3, "the least x that can be solved")
	solveRow := func(outputs [][]float64, input []float64) error {
		outputs[0][0] = 1 / input[0]
		if input[0] < *least {
			return errors.New("too small")
		}
		return nil
	}
	stage.Run(func(ctx context.Context) error {
		return driver.Run(ctx, func(*artifacts.Dataset) (problem.Job, error) {
			return problem.Job{
				Inputs: []quantity.Quantity{x}, Outputs: []quantity.Quantity{{Name: "y"}},
				NewFunc: func() (problem.Func, error) { return solveRow, nil },
			}, nil
		})
	})
}
