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
	const text = `{command: [sh, -c, 'eval "$SCRIPT"'], time-limit: 60, outputs: {y: {}}}`
	must(t, os.WriteFile(file, []byte(text), 0o666))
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
	outcome, err := runs.Solve(t.Context(), Sample{})
	must(t, errors.Join(err, runs.Finish(t.Context())))
	if outcome.Reused != want || outcome.Failure != "" {
		t.Errorf("the next job got %+v", outcome)
	}
}

// The context is never cancelled here, as when our own signal is slow to arrive.
func TestARunThatTheJobsSignalEndedIsRepeated(t *testing.T) {
	for _, ending := range []string{succeed, "kill -TERM $$"} {
		folder := t.TempDir()
		runs := openScript(t, folder)
		t.Setenv("SCRIPT", fmt.Sprintf("kill -TERM %d; %s", runs.signals.cat.Process.Pid, ending))
		outcome, err := runs.Solve(t.Context(), Sample{})
		if !errors.Is(err, errSignalled) || runs.Finish(t.Context()) == nil {
			t.Errorf("%s: got %+v and the error %v", ending, outcome, err)
		}
		wantReuse(t, folder, false)
	}
}

func TestARunThatEndedJustBeforeTheJobsSignalIsRepeated(t *testing.T) {
	for _, c := range []struct {
		slurmJob        string
		signalled, kept bool
	}{{"", true, false}, {"7", false, false}, {"", false, true}} { // the last is Ctrl-C, which no simulator gets
		t.Setenv("SCRIPT", succeed)
		t.Setenv("SLURM_JOB_ID", c.slurmJob)
		folder := t.TempDir()
		runs := openScript(t, folder)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := runs.Solve(ctx, Sample{})
		must(t, err)
		if c.signalled {
			must(t, runs.signals.cat.Process.Signal(syscall.SIGTERM))
		}
		cancel()
		if err := runs.Finish(ctx); (err == nil) != c.kept {
			t.Errorf("%+v: got the error %v", c, err)
		}
		wantReuse(t, folder, c.kept)
	}
}

func TestASimulatorMaySignalItsOwnGroup(t *testing.T) {
	t.Setenv("SCRIPT", "trap '' TERM; kill 0; "+succeed)
	folder := t.TempDir()
	runs := openScript(t, folder)
	_, err := runs.Solve(t.Context(), Sample{})
	must(t, errors.Join(err, runs.Finish(t.Context())))
	wantReuse(t, folder, true)
}

func TestAFullDiskIsNoFaultOfTheSample(t *testing.T) {
	defer func(usual uint64) { leastRoom = usual }(leastRoom)
	for script, room := range map[string]uint64{
		"exit 1": math.MaxInt64, "echo 'write: Disk quota exceeded'; echo bye": 0,
	} {
		t.Setenv("SCRIPT", script)
		leastRoom = room
		folder := t.TempDir()
		runs := openScript(t, folder)
		_, err := runs.Solve(t.Context(), Sample{})
		if err == nil || !strings.Contains(err.Error(), "is full") || !strings.Contains(err.Error(), folder) {
			t.Errorf("%s: got the error %v", script, err)
		}
		must(t, runs.Finish(t.Context()))
		wantReuse(t, folder, false)
	}
}

func TestALogThatBlamesTheDiskStopsASweepOnce(t *testing.T) {
	t.Setenv("SCRIPT", "echo 'semget: No space left on device'; exit 1")
	folder := t.TempDir()
	for attempt := range 3 {
		runs := openScript(t, folder)
		outcome, err := runs.Solve(t.Context(), Sample{})
		must(t, runs.Finish(t.Context()))
		if (err != nil) != (attempt == 0) || outcome.Failure == "" {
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
			_, err := runs.Solve(t.Context(), Sample{})
			return errors.Join(err, runs.Read([][]float64{{0}}, runs.Name(Sample{})), runs.Finish(t.Context()))
		})
	}
	must(t, jobs.Wait())
	if count, _ := os.ReadFile(filepath.Join(folder, "count")); len(count) != 1 {
		t.Errorf("it ran %d times", len(count))
	}
}

func TestAPipeInPlaceOfAFileFailsTheRun(t *testing.T) {
	t.Setenv("SCRIPT", "rm log.txt; mkfifo results.json log.txt")
	runs := openScript(t, t.TempDir())
	for range 2 {
		outcome, err := runs.Solve(t.Context(), Sample{})
		if err != nil || !strings.Contains(outcome.Failure, "results.json: is a folder, a pipe or a device") {
			t.Errorf("got %+v and the error %v", outcome, err)
		}
	}
	must(t, runs.Finish(t.Context()))
}
