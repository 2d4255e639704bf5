package artifacts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	for deadline := time.Now().Add(lockPatience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, unwritable(err)
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			logrus.Warnf("%s: the file system has no locks (%v), so a second job on this output would not be refused", path, err)
			return &Lock{file}, nil
		}
		// The last holder may have removed the file since it was opened.
		if err == nil && isAt(file, path) {
			return &Lock{file}, nil
		}
		closeInput(file)
	}
	return nil, ErrLocked
}

func isAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// Release removes the lock.
func (l *Lock) Release() {
	_ = os.Remove(l.File.Name()) // one that stays behind is taken over
	closeInput(l.File)
}

// LockPath returns the path of the lock on output. It stays behind if the job is killed.
func LockPath(output string) string {
	folder, name := filepath.Split(output)
	return folder + "." + name + ".lock"
}

// WithSideFiles returns output and the other paths that its job may write or remove.
func WithSideFiles(output string) []string {
	return []string{output, TimingPath(output), TimingPath(TrainingOf(output)), CheckpointPath(output), keptRowsPath(output), LockPath(output)}
}

// CheckWritable creates the folder of path and returns the error that writing path, or its side files, would meet.
// It leaves no file.
func CheckWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("%s: cannot create its folder: %w", path, err)
	}
	for _, file := range WithSideFiles(path) {
		pending, err := createPending(file)
		if err != nil {
			return inFile(file, err)
		}
		_, err = pending.Write([]byte{0}) // a full disk still takes an empty file
		if pending.discard(); err != nil {
			return inFile(file, unwritable(err))
		}
	}
	return nil
}

// Claim makes this process the only job on output, until release. Both remove the temporary files of output, which can
// then belong to no other live job.
func Claim(output string) (release func(), err error) {
	lock, err := NewLock(LockPath(output))
	if err != nil {
		return nil, inFile(output, err)
	}
	removeTemporaries(output)
	return func() {
		removeTemporaries(output)
		lock.Release()
	}, nil
}

// removeTemporaries ignores errors, as no stage reads what stays behind.
func removeTemporaries(output string) {
	folder, name := filepath.Split(output)
	own := WithSideFiles(name)
	entries, _ := os.ReadDir(folder + ".")
	for _, entry := range entries {
		if match := temporaryName.FindStringSubmatch(entry.Name()); match != nil && slices.Contains(own, match[1]) {
			_ = os.RemoveAll(folder + entry.Name())
		}
	}
}
