package main

import (
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/advdiff"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "solve-advdiff", main) }
func TestScripts(t *testing.T) { clitest.Run(t, writeInputs) }

// drawnRows is more than are read, or solved, at a time.
const drawnRows = 1100

func drawn() [][]float64 {
	samples := make([][]float64, drawnRows)
	for i := range samples {
		samples[i] = make([]float64, 5)
		advdiff.Prior(5).Draw(samples[i], 1, uint64(i))
	}
	return samples
}

// writeInputs fills dir with parameter files. Their ids count down from 5000, and a nil sample is a failed row.
func writeInputs(dir string) error {
	write := func(name string, q quantity.Quantity, samples [][]float64, priors ...quantity.Prior) error {
		header := artifacts.Header{Columns: artifacts.ColumnsOf(q), Priors: priors}
		w, err := artifacts.Create(filepath.Join(dir, name+".parquet"), header)
		if err != nil {
			return err
		}
		defer w.Discard()
		for i, sample := range samples {
			row := artifacts.Row{ID: int64(5000 - i), Values: [][]float64{sample}}
			if sample == nil {
				row.Failure = "not measured"
			}
			if err := w.Append(row); err != nil {
				return err
			}
		}
		return w.Commit()
	}
	list := func(name string, shape ...int) quantity.Quantity {
		return quantity.Quantity{Name: name, Components: shape}
	}
	otherPrior := advdiff.Prior(1)
	otherPrior.LengthScale = 1
	long := quantity.Quantity{Name: "velocity", Axes: []quantity.Axis{quantity.UniformAxis("x", 2, 0, 10)}}
	return errors.Join(
		write("drawn", list("z", 5), drawn(), advdiff.Prior(5)),
		write("mixed", list("velocity", 2), [][]float64{{3, 3}, {1e3, 3}, nil, {90, 0}, {-2, 1}}),
		write("constant", list("velocity"), [][]float64{{3}}),
		write("hopeless", list("velocity", 2), [][]float64{{1e3, 3}}),
		write("empty", list("z", 2), nil),
		write("misspelt", list("velocty", 2), [][]float64{{3, 3}}),
		write("matrix", list("z", 1, 2), [][]float64{{0, 0}}),
		write("huge", list("z", 10001), [][]float64{make([]float64, 10001)}),
		write("other-prior", list("z", 1), [][]float64{{0}}, otherPrior),
		write("long", long, [][]float64{{3, 3}}),
	)
}

// solveFile runs the stage on one of the files of writeInputs and reads the named columns of the result.
func solveFile(t *testing.T, name, grid string, columns ...string) (artifacts.Header, *artifacts.Batch) {
	t.Helper()
	dir := t.TempDir()
	if err := writeInputs(dir); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("solve-advdiff", "--params", name+".parquet", "--grid", grid, "--out", "out.parquet")
	command.Dir = dir
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	data, err := artifacts.Open(filepath.Join(dir, "out.parquet"))
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	batch, err := data.Read(columns, nil)
	if err != nil {
		t.Fatal(err)
	}
	return data.Header, batch
}

func TestRowsMatchTheSolverInOrder(t *testing.T) {
	const grid = 40
	header, batch := solveFile(t, "drawn", "40", "z", "velocity", "state", "moments")
	prior := advdiff.Prior(5)
	if batch.Len() != drawnRows || !slices.Equal(header.Priors, []quantity.Prior{prior}) {
		t.Fatalf("%d rows with priors %v", batch.Len(), header.Priors)
	}
	observer, err := header.Observables[0].Prepare([]quantity.Quantity{advdiff.State(grid)})
	if err != nil {
		t.Fatal(err)
	}
	axis := advdiff.Velocity(grid).Axes[0]
	solver, err := advdiff.NewSolver(axis, grid)
	if err != nil {
		t.Fatal(err)
	}
	expansion := prior.Expansion(axis)
	velocity, state, moments := make([]float64, grid), make([]float64, grid*grid), make([]float64, 4)
	for i, z := range drawn() {
		expansion.Apply(velocity, z)
		if err := errors.Join(solver.Solve(state, velocity), observer.Apply(moments, batch.Sample(2, i))); err != nil {
			t.Fatal(err)
		}
		switch {
		case batch.IDs[i] != int64(5000-i) || !slices.Equal(batch.Sample(0, i), z):
			t.Fatalf("row %d has id %d and z = %v", i, batch.IDs[i], batch.Sample(0, i))
		case !floats.EqualApprox(batch.Sample(1, i), velocity, 1e-6):
			t.Fatalf("row %d has the wrong velocity", i)
		case !(floats.Distance(batch.Sample(2, i), state, 2) <= 1e-4*floats.Norm(state, 2)):
			t.Fatalf("row %d has the wrong state", i)
		case !slices.Equal(batch.Sample(3, i), moments):
			t.Fatalf("row %d has moments %v, but its stored state gives %v", i, batch.Sample(3, i), moments)
		}
	}
}

func TestFailedRowsKeepTheirPlaceAndReason(t *testing.T) {
	_, batch := solveFile(t, "mixed", "3", "velocity", "state")
	for i, want := range []string{"", "the speed reaches 1e+03", "not measured", "not a finite float32", ""} {
		got, failed := batch.Failures[i], want != ""
		if (got != "") != failed || !strings.Contains(got, want) || math.IsNaN(batch.Sample(1, i)[0]) != failed {
			t.Errorf("row %d has status %q and state %v, want status %q", i, got, batch.Sample(1, i), want)
		}
	}
	if got := batch.Sample(0, 4); !slices.Equal(got, []float64{-2, -0.5, 1}) {
		t.Errorf("the last velocity is %v", got)
	}
	_, constant := solveFile(t, "constant", "3", "state")
	if !floats.EqualApprox(constant.Sample(0, 0), batch.Sample(1, 0), 1e-6) {
		t.Errorf("the velocity 3 gives %v, but [3 3] gives %v", constant.Sample(0, 0), batch.Sample(1, 0))
	}
}
