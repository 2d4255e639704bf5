package durable

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"
)

// lockPatience outlasts a job that was told to stop.
const lockPatience = 2500 * time.Millisecond

// ErrLocked is the error of a lock that a live process holds.
var ErrLocked = errors.New("another job is writing it; wait for that job, or stop it")

// A Lock excludes other processes until it is released, or until all that have its File open are dead.
type Lock struct{ File *os.File }

// NewLock creates a lock at path, or takes over that of a dead process. It waits briefly for a live one.
func NewLock(path string) (*Lock, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), lockPatience, ErrLocked)
	defer cancel()
	return AwaitLock(ctx, path)
}

var noLocksWarning sync.Once

// AwaitLock is NewLock that waits until ctx ends.
func AwaitLock(ctx context.Context, path string) (*Lock, error) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, unwritable(err)
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			noLocksWarning.Do(func() {
				logrus.Warnf("%s: the file system has no locks (%v), "+
					"so a second job on this output would not be refused", path, err)
			})
			return &Lock{file}, nil
		}
		// The last holder may have removed the file since it was opened.
		if err == nil && isAt(file, path) {
			return &Lock{file}, nil
		}
		closeQuietly(file)
	}
	return nil, context.Cause(ctx)
}

func isAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// Release removes the lock.
func (l *Lock) Release() {
	_ = os.Remove(l.File.Name()) // one that stays behind is taken over
	closeQuietly(l.File)
}
