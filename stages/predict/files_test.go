package main

import (
	"encoding/binary"
	"os"
	"os/exec"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/stages/internal/fixture"
)

func TestAnArrayOfSamplesPredictsAsItsTableDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := fixture.Write("."); err != nil {
		t.Fatal(err)
	}
	header := artifacts.NpyHeader(artifacts.Float64, []int{2, 1, 2})
	npy, err := binary.Append(header, binary.LittleEndian, []float64{0.5, -0.25, 0.75, 0.125})
	if err != nil {
		t.Fatal(err)
	}
	var predictions []string
	for _, content := range [][]byte{npy, []byte("0.5 -0.25\n0.75 0.125\n")} {
		if err := os.WriteFile("inputs", content, 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("predict", "--model", "mlp.arrow", "--data", "inputs", "--out", "out.csv")
		if log, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
		out, err := os.ReadFile("out.csv")
		if err != nil {
			t.Fatal(err)
		}
		predictions = append(predictions, string(out))
	}
	if predictions[0] != predictions[1] {
		t.Errorf("the array gives\n%sand the table\n%s", predictions[0], predictions[1])
	}
}
