package external

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

const succeed = `echo '{"y": 1}' >results.json`

// openScript opens the runs in folder of a solver that is the script $SCRIPT.
func openScript(t *testing.T, folder string) *Runs {
	t.Helper()
	file := filepath.Join(t.TempDir(), "solver.yaml")
	must(t, os.WriteFile(file, []byte(`{command: [sh, -c, 'eval "$SCRIPT"'], time-limit: 60, outputs: {y: {}}}`), 0o666))
	solver, err := Read(file)
	must(t, err)
	runs, err := solver.Open(folder, nil)
	must(t, err)
	return runs
}

func wantReuse(t *testing.T, folder string, want bool) {
	t.Helper()
	t.Setenv("SCRIPT", succeed)
	t.Setenv("SLURM_JOB_ID", "")
	runs := openScript(t, folder)
	outcome, err := runs.Solve(t.Context(), nil)
	if must(t, errors.Join(err, runs.Settle(t.Context()))); outcome.Reused != want || outcome.Failure != "" {
		t.Errorf("the next job got %+v", outcome)
	}
}

// The context is never cancelled here, as when our own signal is slow to arrive.
func TestARunThatTheJobsSignalEndedIsRepeated(t *testing.T) {
	for _, ending := range []string{succeed, "kill -TERM $$"} {
		folder := t.TempDir()
		runs := openScript(t, folder)
		t.Setenv("SCRIPT", fmt.Sprintf("kill -TERM %d; %s", runs.witness.cat.Process.Pid, ending))
		if outcome, err := runs.Solve(t.Context(), nil); !errors.Is(err, errSignalled) || runs.Settle(t.Context()) == nil {
			t.Errorf("%s: got %+v and the error %v", ending, outcome, err)
		}
		wantReuse(t, folder, false)
	}
}

func TestARunThatEndedJustBeforeTheJobsSignalIsRepeated(t *testing.T) {
	for _, c := range []struct {
		slurmJob      string
		witness, kept bool
	}{{"", true, false}, {"7", false, false}, {"", false, true}} { // the last is Ctrl-C, which no simulator gets
		t.Setenv("SCRIPT", succeed)
		t.Setenv("SLURM_JOB_ID", c.slurmJob)
		folder := t.TempDir()
		runs := openScript(t, folder)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := runs.Solve(ctx, nil)
		if must(t, err); c.witness {
			must(t, runs.witness.cat.Process.Signal(syscall.SIGTERM))
		}
		cancel()
		if err := runs.Settle(ctx); (err == nil) != c.kept {
			t.Errorf("%+v: got the error %v", c, err)
		}
		wantReuse(t, folder, c.kept)
	}
}

func TestASimulatorMaySignalItsOwnGroup(t *testing.T) {
	t.Setenv("SCRIPT", "trap '' TERM; kill 0; "+succeed)
	folder := t.TempDir()
	runs := openScript(t, folder)
	_, err := runs.Solve(t.Context(), nil)
	must(t, errors.Join(err, runs.Settle(t.Context())))
	wantReuse(t, folder, true)
}

func TestAFullDiskIsNoFaultOfTheSample(t *testing.T) {
	defer func(usual uint64) { leastRoom = usual }(leastRoom)
	for script, room := range map[string]uint64{"exit 1": math.MaxInt64, "echo 'write: Disk quota exceeded'; echo bye": 0} {
		t.Setenv("SCRIPT", script)
		leastRoom = room
		folder := t.TempDir()
		runs := openScript(t, folder)
		if _, err := runs.Solve(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "is full") || !strings.Contains(err.Error(), folder) {
			t.Errorf("%s: got the error %v", script, err)
		}
		must(t, runs.Settle(t.Context()))
		wantReuse(t, folder, false)
	}
}

func TestALogThatBlamesTheDiskStopsASweepOnce(t *testing.T) {
	t.Setenv("SCRIPT", "echo 'semget: No space left on device'; exit 1")
	folder := t.TempDir()
	for attempt := range 3 {
		runs := openScript(t, folder)
		outcome, err := runs.Solve(t.Context(), nil)
		if must(t, runs.Settle(t.Context())); (err != nil) != (attempt == 0) || outcome.Failure == "" {
			t.Errorf("attempt %d: got %+v and the error %v", attempt, outcome, err)
		}
	}
}

func TestJobsThatShareAFolderRunASampleOnce(t *testing.T) {
	t.Setenv("SCRIPT", "echo >>../count; sleep 0.1; "+succeed)
	folder := t.TempDir()
	var jobs errgroup.Group
	for range 3 {
		runs := openScript(t, folder)
		jobs.Go(func() error {
			_, err := runs.Solve(t.Context(), nil)
			return errors.Join(err, runs.Read([][]float64{{0}}, nil), runs.Settle(t.Context()))
		})
	}
	must(t, jobs.Wait())
	if count, _ := os.ReadFile(filepath.Join(folder, "count")); len(count) != 1 {
		t.Errorf("it ran %d times", len(count))
	}
}
