package external

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestNoShellReadsTheCommand(t *testing.T) {
	log := filepath.Join(t.TempDir(), logFile)
	const word = `$HOME; * "a b" > c`
	failure, err := execute(t.Context(), log, [][]string{{"echo", word}}, time.Hour, nil)
	if failure != "" || err != nil || lastLogLine(log) != word {
		t.Errorf("got the failure %q, the error %v and the log %q", failure, err, lastLogLine(log))
	}
}

func TestAHungRunIsStopped(t *testing.T) {
	log := filepath.Join(t.TempDir(), logFile)
	failure, err := execute(t.Context(), log, [][]string{{"true"}, {"sleep", "3600"}}, 100*time.Millisecond, nil)
	if failure != "stopped at the time limit of 100ms" || err != nil {
		t.Errorf("got the failure %q and the error %v", failure, err)
	}
}

// The script's child ignores SIGTERM and holds a pipe open, whose end therefore tells that it has gone.
func TestNoProcessOutlivesItsRun(t *testing.T) {
	for ending, want := range map[string]error{"wait": context.Canceled, "exit": nil} {
		folder := t.TempDir()
		must(t, syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o666))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error)
		go func() {
			script := "trap '' TERM; exec >pipe; sleep 3600 & echo started; " + ending
			_, err := execute(ctx, filepath.Join(folder, logFile), [][]string{{"sh", "-c", script}}, time.Hour, nil)
			ended <- err
		}()
		pipe, err := os.Open(filepath.Join(folder, "pipe"))
		must(t, err)
		defer pipe.Close()
		_, err = pipe.Read(make([]byte, 1))
		must(t, err)
		if want != nil {
			cancel()
		}
		_, err = io.ReadAll(pipe)
		must(t, err)
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", ending, err, want)
		}
	}
}
