package main

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/cell"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/solve/solvetest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "solve-cell", main) }
func TestScripts(t *testing.T) { clitest.Run(t, writeInputs) }

func drawn() [][]float64 {
	samples := make([][]float64, 12)
	for i := range samples {
		samples[i] = make([]float64, cell.Prior().Dim)
		cell.Prior().Draw(samples[i], 1, uint64(i))
	}
	return samples
}

// writeInputs fills dir with parameter files. Every dimension of a tensor is an axis, as in a plain file.
func writeInputs(dir string) error {
	tensor := func(name string, shape ...int) quantity.Quantity {
		q := quantity.Quantity{Name: name}
		for d, n := range shape {
			q.Axes = append(q.Axes, quantity.UniformAxis(fmt.Sprint("x", d+1), n, 0, 1))
		}
		return q
	}
	write := func(name string, q quantity.Quantity, samples [][]float64, priors ...quantity.Prior) error {
		return solvetest.WriteParams(filepath.Join(dir, name+".parquet"), q, samples, priors...)
	}
	otherPrior := cell.Prior()
	otherPrior.High = 5
	return errors.Join(
		write("drawn", cell.Prior().Quantity(), drawn(), cell.Prior()),
		write("other-prior", cell.Prior().Quantity(), drawn(), otherPrior),
		write("short", tensor("z", 2), [][]float64{{0, 0}}),
		write("scalar", tensor("coefficient", 2, 2), [][]float64{{1, 1, 3, 3}, {1, 1, 3, -3}}),
		write("tensor", tensor("coefficient", 2, 2, 3), [][]float64{{1, 0, 1, 1, 0, 1, 3, 0, 3, 3, 0, 3}}),
		write("oblong", tensor("coefficient", 2, 3), [][]float64{{1, 1, 1, 3, 3, 3}}),
		write("two-channels", tensor("coefficient", 2, 2, 2), [][]float64{make([]float64, 8)}),
		write("misspelt", tensor("coeficient", 2, 2), [][]float64{{1, 1, 1, 1}}),
	)
}

// solveFile runs the stage on a file of writeInputs, and reads the coefficient, corrector, effective and residual.
func solveFile(t *testing.T, name string, flags ...string) (*artifacts.Dataset, *artifacts.Batch) {
	t.Helper()
	dir := t.TempDir()
	check(t, writeInputs(dir))
	command := exec.Command("solve-cell", append(flags, "--params", name+".parquet", "--out", "out.parquet")...)
	command.Dir = dir
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	data, err := artifacts.Open(filepath.Join(dir, "out.parquet"))
	check(t, err)
	t.Cleanup(data.Close)
	batch, err := data.Read([]string{"coefficient", "corrector", "effective", "residual"}, nil)
	check(t, err)
	return data, batch
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStoredFieldsGiveTheStoredTensorInBothForms(t *testing.T) {
	data, batch := solveFile(t, "drawn")
	check(t, data.Expect(cell.Prior().Quantity(), cell.Coefficient(128), cell.Corrector(128)))
	hasPhysics := data.Problem == "cell" && len(data.Symmetries) == 4 && data.Homogeneity != nil
	if !hasPhysics || len(data.Observables) != 2 || batch.Len() != 12 {
		t.Fatalf("%d rows, with %+v and %+v", batch.Len(), data.Physics, data.Observables)
	}
	for _, observable := range data.Observables {
		observer, err := observable.Prepare([]quantity.Quantity{cell.Coefficient(128), cell.Corrector(128)})
		check(t, err)
		for i := range batch.Len() {
			got, want := make([]float64, 4), batch.Sample(2, i)
			check(t, observer.Apply(got, batch.Sample(0, i), batch.Sample(1, i)))
			residual := batch.Sample(3, i)[0]
			if !floats.EqualApprox(got, want, 1e-7) || !(0 < residual && residual <= 1e-6) {
				t.Errorf("row %d has the residual %g and the %s %v, want %v", i, residual, observable.Kind, got, want)
			}
		}
	}
}

func TestImagesOfOneLaminate(t *testing.T) {
	for _, run := range [][]string{{"scalar"}, {"tensor"}, {"tensor", "--grid", "10"}, {"oblong", "--grid", "6"}} {
		_, batch := solveFile(t, run[0], run[1:]...)
		if got, want := batch.Sample(2, 0), []float64{1.5, 0, 0, 2}; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%v: Ā = %v, want %v", run, got, want)
		}
	}
}

func TestAnIndefinitePixelFailsItsRow(t *testing.T) {
	_, batch := solveFile(t, "scalar")
	secondFailed := strings.HasPrefix(batch.Failures[1], "pixel (1, 1)") && math.IsNaN(batch.Sample(3, 1)[0])
	if !slices.Equal(batch.Usable(), []int{0}) || !secondFailed {
		t.Errorf("statuses = %q, residuals = %v", batch.Failures, batch.Values[3])
	}
}
