package artifacts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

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
