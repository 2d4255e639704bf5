package durable

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/zeebo/xxh3"
)

// Saves lie at least minSaveInterval apart, and saveSpacing times the cost of the last: 2% of a job at most.
const (
	minSaveInterval = 250 * time.Millisecond
	saveSpacing     = 50
)

// A snapshot is a line with the hash of the job's key, the job's own bytes, and the hash of both.
const (
	snapshotPrefix    = "fnmflow checkpoint "
	snapshotHashBytes = 8
	snapshotBuffer    = 1 << 16
)

// IsSnapshot reports whether a file that starts with these bytes is a checkpoint's.
func IsSnapshot(start []byte) bool { return bytes.HasPrefix(start, []byte(snapshotPrefix)) }

// ErrNotSaved marks the error of a failed Save.
var ErrNotSaved = errors.New("cannot save the progress")

var errOtherJob = errors.New("was saved with other settings, inputs, program or processor")

// A Checkpoint keeps a snapshot of a job's progress beside the job's output. It serves one goroutine at a time.
// A nil *Checkpoint is never due, and saves and loads nothing.
//
//	resumed, err := c.Load(state.read)
//	for ... {
//		if stopping := ctx.Err() != nil; stopping || c.Due() { err = c.Save(state.write) ... }
//	}
//	... write the output ...
//	c.Remove()
type Checkpoint struct {
	output, path string
	key          func() (string, error)
	due          time.Time
}

// CheckpointPath returns the path of the snapshot of the job that writes output.
func CheckpointPath(output string) string { return output + ".checkpoint" }

// NewCheckpoint returns the checkpoint of the job that writes output. key describes all that the job's bytes depend
// on. It is called at most once, and only if there is a snapshot to load or to save.
func NewCheckpoint(output string, key func() (string, error)) *Checkpoint {
	return &Checkpoint{
		output: output,
		path:   CheckpointPath(output),
		key:    sync.OnceValues(key),
		due:    time.Now().Add(minSaveInterval),
	}
}

// Due reports whether it is time to Save. It only reads the clock.
func (c *Checkpoint) Due() bool { return c != nil && !time.Now().Before(c.due) }

// Save replaces the snapshot with what write produces, or leaves the older one if anything fails. The writer is
// buffered. A job should end with the error, as its further work could be lost.
func (c *Checkpoint) Save(write func(io.Writer) error) error {
	if c == nil {
		return nil
	}
	heading, err := c.heading()
	if err != nil {
		return err
	}
	start := time.Now()
	err = WriteFile(c.path, func(file io.Writer) error {
		hasher := xxh3.New()
		hashed := bufio.NewWriterSize(io.MultiWriter(file, hasher), snapshotBuffer)
		_, _ = hashed.Write(heading) // Flush returns the error
		if err := write(hashed); err != nil {
			return err
		}
		if err := hashed.Flush(); err != nil {
			return err
		}
		_, err := file.Write(hasher.Sum(nil))
		return err
	})
	c.due = time.Now().Add(max(minSaveInterval, saveSpacing*time.Since(start)))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotSaved, err)
	}
	return nil
}

// Load gives read the bytes of the snapshot, buffered, once all are checked. It reports whether there was one to use:
// a snapshot that is damaged or another job's is passed over with a line in the log.
func (c *Checkpoint) Load(read func(io.Reader) error) (bool, error) {
	if c == nil {
		return false, nil
	}
	file, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, InFile(c.path, err)
	}
	defer closeQuietly(file)
	heading, err := c.heading()
	if err != nil {
		return false, err
	}
	content, err := checkSnapshot(file, heading)
	if err != nil {
		logrus.Warnf("%v; starting afresh", InFile(c.path, err))
		return false, nil
	}
	err = read(bufio.NewReaderSize(content, snapshotBuffer))
	return err == nil, InFile(c.path, err)
}

// Remove deletes the snapshot and any rows kept with it, once the output is in place.
func (c *Checkpoint) Remove() {
	if c != nil {
		_ = os.Remove(c.path) // one that stays behind can only lead to the same output again
		_ = os.Remove(KeptPath(c.output))
	}
}

func (c *Checkpoint) heading() ([]byte, error) {
	key, err := c.key()
	return fmt.Appendf(nil, "%s%x\n", snapshotPrefix, xxh3.HashString128(key).Bytes()), err
}

// checkSnapshot returns the job's own bytes in a snapshot that is whole and starts with heading.
func checkSnapshot(file *os.File, heading []byte) (io.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	start, end := int64(len(heading)), info.Size()-snapshotHashBytes
	if end < start {
		return nil, errors.New("is damaged: it is cut off")
	}
	hasher := xxh3.New()
	if _, err := io.CopyN(hasher, file, end); err != nil {
		return nil, err
	}
	startsAt := func(offset int64, want []byte) bool {
		got := make([]byte, len(want))
		_, err := file.ReadAt(got, offset)
		return err == nil && bytes.Equal(got, want)
	}
	switch {
	case !startsAt(end, hasher.Sum(nil)):
		return nil, errors.New("is damaged: its checksum does not match")
	case !startsAt(0, heading):
		return nil, errOtherJob
	}
	return io.NewSectionReader(file, start, end-start), nil
}
