package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// signalSpread bounds the time from the first process of a job getting a signal to our having stopped the runs.
const signalSpread = gracePeriod + time.Second

var errSignalled = errors.New("a signal stopped the whole job; run it again to repeat the runs that were under way")

// A signalDetector tells whether a run may have been cut short by a signal to every process of the job, as a scheduler
// sends. Such a run can end in any way, with a result too, and before our own signal has cancelled a context.
//
// It starts a cat, older than all runs and in a process group of its own. Once that has been sent the signal it cannot
// echo, so an echo after a run's end proves that it had not. That decides the matter if cat is signalled before the
// simulator. For the other order, the runs that ended just before the signal lose their completion records.
type signalDetector struct {
	cat *exec.Cmd
	in  io.Writer
	out io.Reader

	mutex  sync.Mutex
	recent []runEnd // oldest first
}

type runEnd struct {
	forget func() error
	at     time.Time
}

func startSignalDetector() (*signalDetector, error) {
	cat := exec.Command("/bin/cat", "-u")
	cat.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, inErr := cat.StdinPipe()
	out, outErr := cat.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cat.Start()); err != nil {
		return nil, fmt.Errorf("cannot start the solver: %w", err)
	}
	return &signalDetector{cat: cat, in: in, out: out}, nil
}

func (d *signalDetector) echoes() bool {
	_, _ = d.in.Write([]byte{'\n'}) // the read tells
	_, err := d.out.Read(make([]byte, 1))
	return err == nil
}

// checkEnd returns an error unless a step that has just ended did so before cat was signalled. If a signal follows
// closely, stop calls forget.
func (d *signalDetector) checkEnd(forget func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.echoes() {
		return errSignalled
	}
	d.dropOld()
	d.recent = append(d.recent, runEnd{forget, time.Now()})
	return nil
}

func (d *signalDetector) dropOld() {
	d.recent = slices.DeleteFunc(d.recent, func(e runEnd) bool { return time.Since(e.at) > signalSpread })
}

// stop ends cat. Slurm may signal the youngest processes first, so there it waits for a signal under way.
func (d *signalDetector) stop(ctx context.Context) error {
	onSlurm := os.Getenv("SLURM_JOB_ID") != ""
	if onSlurm && len(d.recent) > 0 && d.echoes() {
		select {
		case <-ctx.Done():
		case <-time.After(signalSpread - gracePeriod - time.Since(d.recent[len(d.recent)-1].at)):
		}
	}
	signalled := !d.echoes() || onSlurm && ctx.Err() != nil
	_ = d.cat.Process.Kill()
	_ = d.cat.Wait() // closes the pipes
	if !signalled {
		return nil
	}
	d.dropOld()
	var errs []error
	for _, e := range d.recent {
		errs = append(errs, e.forget())
	}
	return cmp.Or(errors.Join(errs...), ctx.Err(), errSignalled)
}
