package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/solvers/euler"
	"fnmflow/solvers/euler/airfoil"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/solve/solvetest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "solve-euler", main) }
func TestScripts(t *testing.T) { clitest.Run(t, writeInputs) }

var (
	unmorphed = make([]float64, 7)
	insideOut = []float64{0.3, 0, 0, 0, 0, 0, 0}
	arched    = []float64{0.03, 0.02, 0, 0, 0.03, 0.04, 0}
)

// writeInputs fills dir with parameter files, and with the outline of the NACA-0012 morphed by arched.
func writeInputs(dir string) error {
	write := func(name, column string, samples [][]float64, priors ...quantity.Prior) error {
		q := quantity.Quantity{Name: column, Components: []int{len(samples[0])}}
		return solvetest.WriteParams(filepath.Join(dir, name+".parquet"), q, samples, priors...)
	}
	outline := []byte("arched\n")
	for k := -50; k <= 50; k++ {
		x := math.Pow(math.Sin(math.Pi*float64(k)/100), 2)
		y, lower := airfoil.Shape(airfoil.NACA0012).Morph(arched)(x)
		if k > 0 {
			y = lower
		}
		outline = fmt.Appendf(outline, "%.7f %.7f\n", x, y)
	}
	otherPrior := euler.Prior()
	otherPrior.High = 1
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "arched.dat"), outline, 0o666),
		write("mixed", "controls", [][]float64{unmorphed, insideOut, arched, unmorphed}, euler.Prior()),
		write("hopeless", "controls", [][]float64{insideOut}),
		write("short", "controls", [][]float64{{0, 0}}),
		write("misspelt", "control", [][]float64{unmorphed}),
		write("other-prior", "controls", [][]float64{unmorphed}, otherPrior),
	)
}

// solveMixed solves mixed.parquet on a small grid, and reads the forces, the residual and the surface's pressure.
func solveMixed(t *testing.T, flags ...string) (artifacts.Header, *artifacts.Batch) {
	t.Helper()
	dir := t.TempDir()
	if err := writeInputs(dir); err != nil {
		t.Fatal(err)
	}
	always := strings.Fields("--params mixed.parquet --out out.parquet " +
		"--side-cells 24 --wake-cells 16 --outward-cells 20")
	command := exec.Command("solve-euler", append(always, flags...)...)
	command.Dir = dir
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	data, err := artifacts.Open(filepath.Join(dir, "out.parquet"))
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	batch, err := data.Read([]string{"forces", "residual", "surface_pressure"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return data.Header, batch
}

func TestRowsHoldTheFlowOrTheReason(t *testing.T) {
	header, batch := solveMixed(t)
	if len(header.Symmetries) != 2 || !slices.Equal(header.Priors, []quantity.Prior{euler.Prior()}) {
		t.Errorf("the header has the physics %v and the priors %v", header.Physics, header.Priors)
	}
	if !strings.Contains(batch.Failures[1], "the upper side is not above the lower") {
		t.Errorf("the shape that is inside out has the status %q", batch.Failures[1])
	}
	level, lifting, residual := batch.Sample(0, 0), batch.Sample(0, 2), batch.Sample(1, 2)[0]
	if !expect.Near(level[1], 0, 1e-6) || !(lifting[1] >= 0.3) || !(residual > 0 && residual <= euler.Tolerance) {
		t.Errorf("the forces are %v and %v, with the residual %g", level, lifting, residual)
	}
	if pressure := batch.Sample(2, 0); len(pressure) != 49 || floats.MaxIdx(pressure) != 24 {
		t.Errorf("the pressure %v does not peak at the nose", pressure)
	}
}

func TestAnOutlineGivesTheForcesOfItsShape(t *testing.T) {
	_, morphed := solveMixed(t, "--mach", "0.7", "--aoa", "1")
	header, read := solveMixed(t, "--mach", "0.7", "--aoa", "1", "--airfoil", "arched.dat")
	if got, want := read.Sample(0, 0), morphed.Sample(0, 2); !(floats.Distance(got, want, 2) <= 1e-3) {
		t.Errorf("the outline has the forces %v, and its shape %v", got, want)
	}
	if o := header.Observables[0]; o.Mach != 0.7 || o.Incidence != 1 || header.Provenance.Inputs["airfoil"] == "" {
		t.Errorf("the header has the observable %+v and the inputs %v", o, header.Provenance.Inputs)
	}
}
