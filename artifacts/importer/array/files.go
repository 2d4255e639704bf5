package array

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Files owns the files that arrays are views of: the user's, and temporary ones for what had to be unpacked or parsed.
type Files struct {
	ctx  context.Context
	open []*os.File
}

// NewFiles returns an empty set, whose Spool stops when ctx is cancelled. The caller must Close it.
func NewFiles(ctx context.Context) *Files { return &Files{ctx: ctx} }

// Close releases the files, which ends the life of their arrays.
func (f *Files) Close() {
	for _, file := range f.open {
		_ = file.Close() // each was only read, or is temporary
	}
}

// Open returns the whole of a file.
func (f *Files) Open(path string) (*io.SectionReader, error) {
	info, err := os.Stat(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("is a folder, a pipe or a device, not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	f.open = append(f.open, file)
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// Spool returns what write produces. It lies in a temporary file that has no name, and so cannot be left behind.
func (f *Files) Spool(write func(io.Writer) error) (*io.SectionReader, error) {
	file, err := os.CreateTemp("", "fnmflow-")
	if err != nil {
		return nil, noRoom(err)
	}
	f.open = append(f.open, file)
	if err := os.Remove(file.Name()); err != nil {
		return nil, noRoom(err)
	}
	sink := &spool{ctx: f.ctx, file: file}
	buffered := bufio.NewWriterSize(sink, 1<<16)
	if err := write(buffered); err != nil {
		return nil, err
	}
	if err := buffered.Flush(); err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, sink.size), nil
}

// Unpack spools exactly size bytes of a stream.
func (f *Files) Unpack(stream io.Reader, size int64) (*io.SectionReader, error) {
	return f.Spool(func(w io.Writer) error {
		_, err := io.CopyN(w, stream, size)
		return err
	})
}

type spool struct {
	ctx  context.Context
	file *os.File
	size int64
}

func (s *spool) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	if err != nil {
		return n, noRoom(err)
	}
	return n, nil
}

// ErrNoRoom is in the error of a temporary file that cannot be written.
var ErrNoRoom = errors.New("set TMPDIR to a folder with room")

func noRoom(err error) error {
	return fmt.Errorf("cannot be unpacked in %s (%w); %w", os.TempDir(), errors.Unwrap(err), ErrNoRoom)
}
