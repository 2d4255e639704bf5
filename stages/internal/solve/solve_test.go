package solve_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/solve"
	"fnmflow/stages/internal/solve/solvetest"
)

func TestMain(m *testing.M) { clitest.Main(m, "demo", demo) }

func TestScripts(t *testing.T) {
	clitest.Run(t, func(dir string) error {
		samples := make([][]float64, 20)
		for i := range samples {
			samples[i] = []float64{float64(i)}
		}
		x := quantity.Quantity{Name: "x"}
		return errors.Join(solvetest.WriteParams(filepath.Join(dir, "params.parquet"), x, samples),
			solvetest.WriteParams(filepath.Join(dir, "fewer.parquet"), x, samples[:19]))
	})
}

// demo is a solver that prints each x that it is done with, fails on 5 and 15, and meets faults on request.
func demo() {
	stage := cli.New("demo", "", "")
	driver := solve.New(stage)
	size := stage.Flags.Int("size", 2, "values of the result")
	hang := stage.Flags.Float64("hang", -1, "never finish this x")
	room := stage.Flags.Uint64("room", 0, "bytes that a file may have")
	cloud := stage.Flags.Bool("cloud", false, "also give a point cloud, whose size varies")
	stage.Unrecorded("hang", "room")
	if os.Getenv("UNPRIVILEGED") != "" && os.Getuid() == 0 && syscall.Setuid(65534) != nil {
		panic("cannot give up root")
	}
	solveRow := func(outputs [][]float64, x []float64) error {
		if x[0] == *hang {
			time.Sleep(time.Hour)
		}
		fmt.Println(x[0])
		for i := range outputs[0] {
			outputs[0][i] = x[0] / float64(i+3)
		}
		if *cloud {
			outputs[1] = slices.Repeat([]float64{1, 2}, 1+int(x[0])%4)
		}
		outputs[len(outputs)-1][0] = x[0]
		if int(x[0])%10 == 5 {
			return errors.New("not converged")
		}
		return nil
	}
	stage.Run(func(ctx context.Context) error {
		if *room > 0 {
			if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: *room, Max: *room}); err != nil {
				return err
			}
		}
		outputs := []quantity.Quantity{{Name: "y", Components: []int{*size}}}
		if *cloud {
			outputs = append(outputs, quantity.MeshQuantities("cloud", 2, false)...)
		}
		return driver.Run(ctx, func(*artifacts.Dataset) (problem.Job, error) {
			return problem.Job{
				Inputs:   []quantity.Quantity{{Name: "x"}},
				Outputs:  outputs,
				Residual: true,
				NewFunc:  func() (problem.Func, error) { return solveRow, nil },
			}, nil
		})
	})
}
