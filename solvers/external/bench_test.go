package external

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"fnmflow/quantity"
)

// What a run adds to its command is the difference between the two.
func BenchmarkRun(b *testing.B) {
	folder := b.TempDir()
	const text = "{command: [cat, job.inp], templates: [job.inp], time-limit: 60, outputs: {y: {pattern: LOAD}}}"
	must(b, os.WriteFile(filepath.Join(folder, "solver.yaml"), []byte(text), 0o666))
	must(b, os.WriteFile(filepath.Join(folder, "job.inp"), []byte("LOAD {{x:10}}\n"), 0o666))
	b.Run("command", func(b *testing.B) {
		defer reportCPU(b, cpuTime())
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
		defer reportCPU(b, cpuTime())
		for b.Loop() {
			sample.Values[0]++
			_, err := runs.Solve(b.Context(), sample)
			must(b, cmp.Or(err, runs.Read(results, runs.Name(sample))))
		}
		must(b, runs.Finish(b.Context()))
	})
}

// cpuTime counts that of the processes that have ended too.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // fails only for another who
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func reportCPU(b *testing.B, start time.Duration) {
	b.ReportMetric(1e3*(cpuTime()-start).Seconds()/float64(b.N), "cpu-ms/op")
}
