package main

import (
	"fmt"
	"math"
	"os/exec"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/fixture"
)

func TestMain(m *testing.M)    { clitest.Main(m, "predict", main) }
func TestScripts(t *testing.T) { clitest.Run(t, fixture.WriteEnsemble) }

func TestOutputFollowsTheInputGridAndBringsItsObservable(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := fixture.Write("."); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("predict", "--model", "f2f.arrow", "--data", "fine.parquet", "--out", "out.parquet")
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	data, err := artifacts.Open("out.parquet")
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	got := fmt.Sprint(data.Columns[0].Shape(), len(data.Observables), data.Observables[0].Fields)
	if want := "[17 9] 1 [state]"; got != want {
		t.Fatalf("shape and observables = %s, want %s", got, want)
	}
	rows, err := data.Read([]string{"state", "moments"}, []int{23})
	if err != nil {
		t.Fatal(err)
	}
	mean := floats.Dot(data.Columns[0].Weights(), rows.Sample(0, 0))
	if stored := rows.Sample(1, 0)[0]; rows.IDs[0] != 123 || !(math.Abs(stored-mean) < 1e-6*mean) {
		t.Errorf("the last row has id %d and mean %v, but its field has mean %v", rows.IDs[0], stored, mean)
	}
}
