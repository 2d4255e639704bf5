package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/solvers/advdiff"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "sample-params", main) }
func TestScripts(t *testing.T) { clitest.Run(t, nil) }

func TestEachRowIsItsOwnDraw(t *testing.T) {
	out := filepath.Join(t.TempDir(), "params.parquet")
	command := exec.Command("sample-params", "--problem", "advdiff", "--kl-dim", "3",
		"--n", "2500", "--seed", "7", "--out", out)
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	params, err := artifacts.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	defer params.Close()
	batch, err := params.Read([]string{"z"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	prior, want := advdiff.Prior(3), make([]float64, 3)
	if batch.Len() != 2500 || len(params.Priors) != 1 || params.Priors[0] != prior {
		t.Fatalf("%d rows with priors %v", batch.Len(), params.Priors)
	}
	for i, id := range batch.IDs {
		prior.Draw(want, 7, uint64(i))
		if id != int64(i) || !slices.Equal(batch.Sample(0, i), want) {
			t.Fatalf("row %d has id %d and z = %v, want %v", i, id, batch.Sample(0, i), want)
		}
	}
}
