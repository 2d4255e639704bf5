package durable

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"unsafe"
)

// A Scratch is a file of numbers that do not fit in memory. It has no name, so nothing is left of it however the
// process ends. Append to it, Flush it, and then read and write it anywhere.
type Scratch struct {
	folder string
	file   *os.File
	writer *bufio.Writer
}

// NewScratch returns an empty one in a folder, the current one if "". The caller must Close it.
func NewScratch(folder string) (*Scratch, error) {
	const buffer = 1 << 18
	s := &Scratch{folder: cmp.Or(folder, ".")}
	var err error
	if s.file, err = os.CreateTemp(s.folder, ".scratch"); err != nil {
		return nil, s.explain(err)
	}
	if err := os.Remove(s.file.Name()); err != nil {
		s.Close()
		return nil, s.explain(err)
	}
	s.writer = bufio.NewWriterSize(s.file, buffer)
	return s, nil
}

// Append adds numbers at the end.
func (s *Scratch) Append(numbers []float32) error {
	_, err := s.writer.Write(bytesOf(numbers))
	return s.explain(err)
}

// Flush lets ReadAt see all that was appended.
func (s *Scratch) Flush() error { return s.explain(s.writer.Flush()) }

// ReadAt fills dst with the numbers from the one at index first on.
func (s *Scratch) ReadAt(dst []float32, first int) error {
	_, err := s.file.ReadAt(bytesOf(dst), 4*int64(first))
	return s.explain(err)
}

// WriteAt stores numbers from index first on.
func (s *Scratch) WriteAt(numbers []float32, first int) error {
	_, err := s.file.WriteAt(bytesOf(numbers), 4*int64(first))
	return s.explain(err)
}

// Close frees the disk space.
func (s *Scratch) Close() { closeQuietly(s.file) }

func (s *Scratch) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: cannot keep the rows that do not fit in memory there: %w", s.folder, WithoutPath(err))
}

func bytesOf(numbers []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), 4*len(numbers))
}
