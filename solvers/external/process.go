package external

import (
	"bytes"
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
	logFile = "log.txt"
	// gracePeriod lies between SIGTERM and SIGKILL, for launchers such as mpirun to stop what they started.
	gracePeriod = time.Second
)

// execute runs command in folder, and leaves no process of its group behind. It returns why the run failed, or "".
// An error is no fault of the sample's.
func execute(ctx context.Context, folder string, command []string, timeLimit time.Duration) (failure string, err error) {
	log, err := os.Create(filepath.Join(folder, logFile))
	if err != nil {
		return "", err
	}
	defer log.Close()
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	process := exec.CommandContext(limited, command[0], command[1:]...)
	process.Dir, process.Stdout, process.Stderr = folder, log, log
	// The runs already fill the cores, and a killed Python would lose its buffered log. The user's own values win.
	process.Env = append([]string{"OMP_NUM_THREADS=1", "PYTHONUNBUFFERED=1"}, process.Environ()...)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	signalGroup := func(signal syscall.Signal) error { return syscall.Kill(-process.Process.Pid, signal) }
	process.Cancel, process.WaitDelay = func() error { return signalGroup(syscall.SIGTERM) }, gracePeriod
	if err := process.Start(); err != nil {
		return "", fmt.Errorf("cannot start the solver: %w", err)
	}
	err = process.Wait()
	_ = signalGroup(syscall.SIGKILL) // fails if the group is empty, as it should be

	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return "", nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return fmt.Sprintf("stopped at the time limit of %v", timeLimit), nil
	case exited:
		return fmt.Sprintf("ended with %v", exit), nil
	}
	return "", err
}

// lastLogLine returns the end of a run's log, or "" if there is none to show.
func lastLogLine(folder string) string {
	const tailBytes = 300
	log, err := os.Open(filepath.Join(folder, logFile))
	if err != nil {
		return ""
	}
	defer log.Close()
	_, _ = log.Seek(-tailBytes, io.SeekEnd) // a shorter log is read from its start
	tail, _ := io.ReadAll(io.LimitReader(log, tailBytes))
	tail = bytes.TrimSpace(tail)
	return string(tail[bytes.LastIndexAny(tail, "\r\n")+1:])
}
