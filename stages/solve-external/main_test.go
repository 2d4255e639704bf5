package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/external"
	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/solve/solvetest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "solve-external", main) }
func TestScripts(t *testing.T) { clitest.Run(t, writeParams) }

// writeParams writes files of one number x a row.
func writeParams(dir string) error {
	write := func(name string, values ...float64) error {
		rows := slices.Collect(slices.Chunk(values, 1))
		return solvetest.WriteParams(filepath.Join(dir, name), quantity.Quantity{Name: "x"}, rows)
	}
	sixty := make([]float64, 60)
	for i := range sixty {
		sixty[i] = float64(i)
	}
	return errors.Join(write("three.parquet", 1, 2, 3), write("moved.parquet", 3, 2.5, 1, 2.5),
		write("sixty.parquet", sixty...))
}

func TestASolverThatFailsOnATwentiethOfItsRowsLosesNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = `echo "solving $1"
case $1 in
7) kill -KILL $$;;
20) echo '{"u": [0, NaN]}' > results.json;;
41) exit 3;;
*) echo "{\"u\": [100000000.25, $1]}" > results.json;;
esac`
	const solver = `{command: [sh, run.sh, "{x}"], files: [run.sh], time-limit: 60,
outputs: {u: {axes: {s: {points: 2, to: 2}}}}, observables: {total: "integral:u"}}`
	must(t, writeParams("."))
	must(t, os.WriteFile("run.sh", []byte(script), 0o666))
	must(t, os.WriteFile("solver.yaml", []byte(solver), 0o666))
	command := exec.Command("solve-external",
		"--params", "sixty.parquet", "--solver", "solver.yaml", "--threads", "4", "--out", "data.parquet")
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}

	data, err := artifacts.Open("data.parquet")
	must(t, err)
	defer data.Close()
	batch, err := data.Read([]string{"x", "u", "total"}, nil)
	must(t, err)
	if batch.Len() != 60 {
		t.Fatalf("%d rows, want 60", batch.Len())
	}
	reasons := map[int]string{
		7:  "ended with signal: killed",
		20: "results.json: u has NaN or Inf at position 1",
		41: "ended with exit status 3",
	}
	for i, status := range batch.Failures {
		x := float64(i)
		reason, logPath, _ := strings.Cut(strings.TrimSuffix(status, ")"), " (log: ")
		if reason != reasons[i] || batch.Sample(0, i)[0] != x {
			t.Errorf("row %d has x = %v and the status %q", i, batch.Sample(0, i), status)
		}
		if status != "" {
			log, err := os.ReadFile(filepath.Join("data.parquet.runs", logPath))
			if string(log) != fmt.Sprintln("solving", i) {
				t.Errorf("row %d has the log %q (%v)", i, log, err)
			}
			continue
		}
		u, total := batch.Sample(1, i), batch.Sample(2, i)[0]
		if u[0] != 100000000.25 || u[1] != x || total != u[0]+x {
			t.Errorf("row %d has u = %v with the integral %v", i, u, total)
		}
	}
}

// One row shows no code by itself.
func TestAFailureCodeIsFoundAcrossShards(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, writeParams("."))
	for missing, want := range map[string]string{"": "y is -9999 in 1 of 3 samples", "missing: none": "<nil>"} {
		const solver = `{command: [sh, -c, 'test {x} = 2 && echo y -9999 || echo y {x}'],
time-limit: 60, outputs: {y: {`
		must(t, os.WriteFile("solver.yaml", []byte(solver+"pattern: y, "+missing+"}}}"), 0o666))
		shards := []string{"1.parquet", "2.parquet", "3.parquet"}
		for i, shard := range shards {
			must(t, exec.Command("solve-external", "--params", "three.parquet", "--solver", "solver.yaml",
				"--shard", fmt.Sprint(i+1, "/3"), "--out", shard).Run())
		}
		if err := external.CheckShards(shards); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
