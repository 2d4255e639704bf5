package external

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"fnmflow/quantity"
)

// What a run adds to its command is the difference between the two.
func BenchmarkRun(b *testing.B) {
	folder := b.TempDir()
	const text = "{command: [cat, job.inp], templates: [job.inp], time-limit: 60, outputs: {y: {pattern: LOAD}}}"
	must(b, os.WriteFile(filepath.Join(folder, "solver.yaml"), []byte(text), 0o666))
	must(b, os.WriteFile(filepath.Join(folder, "job.inp"), []byte("LOAD {{x:10}}\n"), 0o666))
	b.Run("command", func(b *testing.B) {
		for b.Loop() {
			must(b, exec.Command("cat", filepath.Join(folder, "job.inp")).Run())
		}
	})
	b.Run("whole", func(b *testing.B) {
		solver, err := Read(filepath.Join(folder, "solver.yaml"))
		must(b, err)
		runs, err := solver.Open(b.TempDir(), []quantity.Quantity{{Name: "x"}})
		must(b, err)
		sample, results := Sample{Values: []float64{0}}, [][]float64{{0}}
		for b.Loop() {
			sample.Values[0]++
			_, err := runs.Solve(b.Context(), sample)
			must(b, cmp.Or(err, runs.Read(results, runs.Name(sample))))
		}
		must(b, runs.Finish(b.Context()))
	})
}
