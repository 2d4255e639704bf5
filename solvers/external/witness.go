package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"
)

// signalSpread bounds the time from the first process of a job getting a scheduler's signal to our having stopped the runs.
const signalSpread = gracePeriod + time.Second

var errSignalled = errors.New("a signal stopped the whole job; run it again to repeat the runs that were under way")

// A witness tells whether a run may have been cut short by a signal to every process of the job, as a scheduler sends.
// Such a run can end in any way, with a result too, and before our own copy of the signal has cancelled a context.
//
// The witness is a cat, older than all runs and in a process group of its own. Once it has been sent the signal it
// cannot echo, so an echo after a run's end proves that it had not. That settles it if the witness is signalled before
// the simulator. For the other order, the runs that ended just before the signal are taken back.
type witness struct {
	cat *exec.Cmd
	in  io.Writer
	out io.Reader

	mutex  sync.Mutex
	recent []ending // oldest first
}

type ending struct {
	folder string
	at     time.Time
}

func startWitness() (*witness, error) {
	cat := exec.Command("/bin/cat", "-u")
	cat.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, inErr := cat.StdinPipe()
	out, outErr := cat.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cat.Start()); err != nil {
		return nil, fmt.Errorf("cannot start the solver: %w", err)
	}
	return &witness{cat: cat, in: in, out: out}, nil
}

func (w *witness) echoes() bool {
	_, _ = w.in.Write([]byte{'\n'}) // the read tells
	_, err := w.out.Read(make([]byte, 1))
	return err == nil
}

// vouchFor returns an error unless the run in folder, which has just ended, did so before the witness was signalled.
func (w *witness) vouchFor(folder string) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.echoes() {
		return errSignalled
	}
	w.forgetOld()
	w.recent = append(w.recent, ending{folder, time.Now()})
	return nil
}

func (w *witness) forgetOld() {
	w.recent = slices.DeleteFunc(w.recent, func(e ending) bool { return time.Since(e.at) > signalSpread })
}

// settle dismisses the witness. Slurm may signal the youngest processes first, so there it waits for a signal under way.
func (w *witness) settle(ctx context.Context) error {
	onSlurm := os.Getenv("SLURM_JOB_ID") != ""
	if onSlurm && len(w.recent) > 0 && w.echoes() {
		select {
		case <-ctx.Done():
		case <-time.After(signalSpread - gracePeriod - time.Since(w.recent[len(w.recent)-1].at)):
		}
	}
	signalled := !w.echoes() || onSlurm && ctx.Err() != nil
	_ = w.cat.Process.Kill()
	_ = w.cat.Wait() // closes the pipes
	if !signalled {
		return nil
	}
	w.forgetOld()
	var errs []error
	for _, e := range w.recent {
		if err := os.Remove(filepath.Join(e.folder, receiptFile)); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return cmp.Or(errors.Join(errs...), ctx.Err(), errSignalled)
}
