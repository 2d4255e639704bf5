// Package durable keeps a job's files whole when the job is killed, runs twice or fills the disk. It knows no format.
//
// Where to start:
//   - to replace a file atomically, [WriteFile], or a [Pending] file for one that is written over a long time;
//   - to be the only job on an output, [Claim]; to go on after a kill, [Checkpoint];
//   - for numbers that do not fit in memory, [Scratch].
//
// Errors are one line that starts with the file's path.
package durable

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// WriteFile gives path the bytes that write produces, or leaves it as it was if anything fails.
func WriteFile(path string, write func(io.Writer) error) error {
	pending, err := NewPending(path)
	if err != nil {
		return InFile(path, err)
	}
	defer pending.Discard()
	buffered := bufio.NewWriter(pending)
	if err := write(buffered); err != nil {
		return InFile(path, err)
	}
	if err := buffered.Flush(); err != nil {
		return InFile(path, err)
	}
	return InFile(path, pending.Commit())
}

// WriteJSON writes value to path as indented JSON, atomically.
func WriteJSON(path string, value any) error {
	return WriteFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// IsUnchanged reports whether path still leads to the file that before describes, with the same size and date.
func IsUnchanged(path string, before os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, before) &&
		now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

// InFile puts path before err, which may be nil.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, WithoutPath(err))
}

// WithoutPath strips from an error of package os the path, which is a repeat or that of a temporary file.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// closeQuietly closes a file from which nothing can be lost.
func closeQuietly(f *os.File) { _ = f.Close() }
