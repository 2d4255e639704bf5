package external

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	logFile           = "log.txt"
	extractionLogFile = "extract-log.txt"
	// gracePeriod lies between SIGTERM and SIGKILL, for launchers such as mpirun to stop what they started.
	gracePeriod = time.Second
)

// execute runs the commands in the folder of their log, up to the first that fails, and leaves no process of their
// group behind. It returns why the run failed, or "". An error is no fault of the sample's. If we are killed, so is the
// group, and lock stays open until then.
func execute(
	ctx context.Context, logPath string, commands [][]string, timeLimit time.Duration, lock *os.File,
) (failure string, err error) {
	log, err := os.Create(logPath)
	if err != nil {
		return "", err
	}
	defer log.Close()
	group, killGroup, err := startGroup(lock)
	if err != nil {
		return "", fmt.Errorf("cannot start the solver: %w", err)
	}
	defer killGroup()
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	for _, command := range commands {
		process := exec.CommandContext(limited, command[0], command[1:]...)
		process.Dir, process.Stdout, process.Stderr = filepath.Dir(logPath), log, log
		// The runs already fill the cores, and a killed Python would lose its buffered log. The user's own values win.
		process.Env = append([]string{"OMP_NUM_THREADS=1", "PYTHONUNBUFFERED=1"}, process.Environ()...)
		process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
		process.Cancel = func() error { return syscall.Kill(-group, syscall.SIGTERM) }
		process.WaitDelay = gracePeriod
		err := process.Run()

		switch exit, exited := errors.AsType[*exec.ExitError](err); {
		case err == nil:
		case ctx.Err() != nil:
			return "", ctx.Err()
		case limited.Err() != nil:
			return fmt.Sprintf("stopped at the time limit of %v", timeLimit), nil
		case exited && len(commands) > 1:
			return fmt.Sprintf("ended with %v from %s", exit, command[0]), nil
		case exited:
			return fmt.Sprintf("ended with %v", exit), nil
		default:
			return "", fmt.Errorf("cannot start the solver: %w", err)
		}
	}
	return "", nil
}

// startGroup starts a process group whose leader kills it when a pipe from us closes, as it does however we end.
func startGroup(lock *os.File) (group int, kill func(), err error) {
	leader := exec.Command("/bin/sh", "-c", `trap "" TERM INT HUP; echo; read -r line; kill -s KILL 0`)
	leader.SysProcAttr, leader.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, []*os.File{lock}
	_, inErr := leader.StdinPipe()
	ready, outErr := leader.StdoutPipe()
	if err := cmp.Or(inErr, outErr, leader.Start()); err != nil {
		return 0, nil, err
	}
	_, _ = ready.Read(make([]byte, 1)) // from now on the leader outlives a SIGTERM to its group
	return leader.Process.Pid, func() {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
		_ = leader.Wait() // closes the pipes
	}, nil
}

// lastLogLine returns the end of a run's log, or "" if there is none to show.
func lastLogLine(path string) string {
	tail := bytes.TrimSpace(logTail(path, 300))
	return string(tail[bytes.LastIndexAny(tail, "\r\n")+1:])
}

func logTail(path string, size int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // the run may have replaced it
		return nil
	}
	log, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer log.Close()
	_, _ = log.Seek(-size, io.SeekEnd) // a shorter log is read from its start
	tail, _ := io.ReadAll(io.LimitReader(log, size))
	return tail
}
