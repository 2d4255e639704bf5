package durable

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
)

// temporaryPath returns a fresh hidden name beside path, from which temporaryName recovers the name in path.
func temporaryPath(path string) string {
	folder, name := filepath.Split(path)
	return fmt.Sprintf("%s.%s.%08x.partial", folder, name, rand.Uint32())
}

var temporaryName = regexp.MustCompile(`(?s)^\.(.+)\.[0-9a-f]{8}\.partial$`)

// ScratchFolder creates a hidden folder beside output, for the caller to remove. If it is killed first, the next job
// to Claim output does so.
func ScratchFolder(output string) (string, error) {
	folder := temporaryPath(output)
	return folder, InFile(output, os.Mkdir(folder, 0o777))
}

// A Pending file lies beside its destination, and is renamed over it once it is whole.
type Pending struct {
	*os.File
	path, destination string
	kept              bool // Discard leaves it
}

// NewPending starts an empty file for destination. Its errors and those of its methods leave out the path.
func NewPending(destination string) (*Pending, error) {
	// The rename would replace a device such as /dev/null, not write to it.
	if info, err := os.Stat(destination); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("cannot be written: it is a folder or a device, not a file")
	}
	path := temporaryPath(destination)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, unwritable(err)
	}
	return &Pending{File: file, path: path, destination: destination}, nil
}

func unwritable(err error) error { return fmt.Errorf("cannot be written: %w", WithoutPath(err)) }

// KeptPath is where the unfinished file for output lies once it is kept.
func KeptPath(output string) string { return CheckpointPath(output) + ".rows" }

// Keep moves the file, which stays open, to its KeptPath. There it outlives Discard and the process.
func (p *Pending) Keep() error { return p.moveTo(KeptPath(p.destination)) }

// ReopenKept goes on with the file that was kept for destination, cut to its first size bytes.
func ReopenKept(destination string, size int64) (*Pending, error) {
	path := KeptPath(destination)
	if err := os.Truncate(path, size); err != nil {
		return nil, InFile(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, InFile(path, err)
	}
	return &Pending{File: file, path: path, destination: destination, kept: true}, nil
}

func (p *Pending) moveTo(path string) error {
	if p.path == path {
		return nil
	}
	if err := os.Rename(p.path, path); err != nil {
		return err
	}
	p.path, p.kept = path, true
	return nil
}

// Commit puts the file in place. Some file systems report a full disk only at the sync or the close.
func (p *Pending) Commit() error {
	// Where machines do not share locks, another job may have put its own unfinished file at a kept path.
	if p.kept && !isAt(p.File, p.path) {
		return fmt.Errorf("its unfinished file %s was removed or replaced; run again", p.path)
	}
	if err := errors.Join(p.Sync(), p.Close()); err != nil {
		return err
	}
	return p.moveTo(p.destination)
}

// Discard closes the file and removes it unless it is kept. The error that led here is the one worth reporting.
func (p *Pending) Discard() {
	_ = p.Close()
	if !p.kept {
		_ = os.Remove(p.path)
	}
}
