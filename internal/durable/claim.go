package durable

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// LockPath returns the path of the lock on output. It stays behind if the job is killed.
func LockPath(output string) string {
	folder, name := filepath.Split(output)
	return folder + "." + name + ".lock"
}

// WithSideFiles returns output and the other paths that this package may write or remove for it.
func WithSideFiles(output string) []string {
	return []string{output, CheckpointPath(output), KeptPath(output), LockPath(output)}
}

// IsSideFile reports whether a file's name is that of a lock or of a temporary file.
func IsSideFile(name string) bool {
	return lockName.MatchString(name) || temporaryName.MatchString(name)
}

var lockName = regexp.MustCompile(`(?s)^\..+\.lock$`)

// CheckWritable creates the folders of paths and returns the first error that writing them would meet.
// It leaves no file.
func CheckWritable(paths ...string) error {
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fmt.Errorf("%s: cannot create its folder: %w", path, err)
		}
		pending, err := NewPending(path)
		if err != nil {
			return InFile(path, err)
		}
		_, err = pending.Write([]byte{0}) // a full disk still takes an empty file
		pending.Discard()
		if err != nil {
			return InFile(path, unwritable(err))
		}
	}
	return nil
}

// Claim makes this process the only job on output, and on the files beside it that the job writes too, until release.
// Both remove the temporaries of those files, which can then belong to no other live job.
func Claim(output string, beside ...string) (release func(), err error) {
	lock, err := NewLock(LockPath(output))
	if err != nil {
		return nil, InFile(output, err)
	}
	own := append(WithSideFiles(output), beside...)
	removeTemporaries(own)
	return func() {
		removeTemporaries(own)
		lock.Release()
	}, nil
}

// removeTemporaries takes paths in one folder. It ignores errors, as no stage reads what stays behind.
func removeTemporaries(paths []string) {
	folder, _ := filepath.Split(paths[0])
	entries, _ := os.ReadDir(folder + ".")
	for _, entry := range entries {
		match := temporaryName.FindStringSubmatch(entry.Name())
		if match != nil && slices.Contains(paths, folder+match[1]) {
			_ = os.RemoveAll(folder + entry.Name())
		}
	}
}
