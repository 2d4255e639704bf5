package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "inspect", main) }
func TestScripts(t *testing.T) { clitest.Run(t, writeArtifacts) }

// writeArtifacts writes data.parquet, its checkpoint, a copy with one value changed, plates.parquet and model.arrow.
func writeArtifacts(dir string) error {
	x1, x2 := quantity.UniformAxis("x1", 17, 0, 1), quantity.PeriodicAxis("x2", 12, 2)
	x3 := quantity.UniformAxis("x3", 5, -1, 1)
	quantities := []quantity.Quantity{
		{Name: "z", Components: []int{2}},
		{Name: "line", Axes: []quantity.Axis{x1}},
		{Name: "flow", Axes: []quantity.Axis{x1, x2}, Components: []int{2}, Labels: []string{"u", "v"}},
		{Name: "heat", Axes: []quantity.Axis{x1, x2}},
		{Name: "volume", Axes: []quantity.Axis{x1, x2, x3}},
	}
	made := artifacts.Provenance{
		Stage:    "solve-x",
		Settings: map[string]string{"grid": "17", "label": ""},
		Inputs:   map[string]string{"params": "0123456789abcdef"},
	}
	path := filepath.Join(dir, "data.parquet")
	w, err := artifacts.Create(path, artifacts.Header{
		Columns:     artifacts.ColumnsOf(quantities...),
		Priors:      []quantity.Prior{{Kind: quantity.MaternKL, Column: "z", Dim: 2, Low: -1, High: 1, Field: "line"}},
		Observables: []quantity.Observable{{Kind: quantity.Moments, Column: "moments", Fields: []string{"volume"}}},
		Provenance:  made,
		Details:     json.RawMessage(`{"chains": 8, "sample": [` + strings.Repeat("1,", 1000) + `1]}`),
	})
	if err != nil {
		return err
	}
	solved := artifacts.Row{ID: 8}
	for _, q := range quantities {
		values := make([]float64, q.Size())
		for i := range values {
			values[i] = math.Sin(5 * float64(i*(1+i%q.Channels())) / float64(len(values)))
		}
		solved.Values = append(solved.Values, values)
	}
	failed := artifacts.Row{ID: 7, Failure: "did not\nconverge", Values: [][]float64{{100, 200}}}
	if err := errors.Join(w.Append(failed), w.Append(solved), w.Commit()); err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	plates, err := os.ReadFile("../../artifacts/testdata/plates.parquet")
	if err != nil {
		return err
	}
	changed := bytes.Replace(content, []byte("converge"), []byte("CONVERGE"), 1)
	checkpoint := durable.NewCheckpoint(path, func() (string, error) { return "key", nil })
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "changed.parquet"), changed, 0o666),
		os.WriteFile(filepath.Join(dir, "plates.parquet"), plates, 0o666),
		checkpoint.Save(func(io.Writer) error { return nil }),
		artifacts.WriteTiming(path, artifacts.Timing{WallSeconds: 2, WorkSeconds: 1.5, Rows: 2}),
		artifacts.WriteModel(filepath.Join(dir, "model.arrow"), &artifacts.Model{
			Kind:         "mlp",
			Inputs:       quantities[:1],
			Outputs:      quantities[1:2],
			Provenance:   made,
			Spec:         json.RawMessage(`{"width": 3}`),
			Arrays:       []artifacts.Array{{Name: "w", Shape: []int{1, 2}, Float32: []float32{3, -1}}},
			TrainingRows: []uint64{1, 2, 3},
		}))
}
