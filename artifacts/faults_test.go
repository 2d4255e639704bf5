package artifacts

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"fnmflow/internal/durable"
)

// ranApart runs the test in a process of its own, unless this is that one. withRoomFor would hit the log of go test.
func ranApart(t *testing.T) bool {
	if os.Getenv("RUNS_APART") != "" {
		return false
	}
	test := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	test.Env = append(os.Environ(), "RUNS_APART=1")
	if output, err := test.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	return true
}

// withRoomFor runs write while no file of the process can grow past that many bytes.
func withRoomFor(t *testing.T, bytes int, write func() error) error {
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(bytes), Max: usual.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	return write()
}

func TestAFullDiskAtAnyByteKeepsTheOlderFile(t *testing.T) {
	if ranApart(t) {
		return
	}
	header, rows := example(3)
	for suffix, write := range map[string]func(output string) error{
		".parquet": func(output string) error {
			w, err := Create(output+".parquet", header)
			check(t, err)
			w.groupRows = 2
			for _, row := range rows {
				_ = w.Append(row) // even a caller that ignores this must not get a file
			}
			return w.Commit()
		},
		".arrow":       func(output string) error { return WriteModel(output+".arrow", exampleModel(1)) },
		TimingPath(""): func(output string) error { return WriteTiming(output, Timing{Rows: 3}) },
		durable.CheckpointPath(""): func(output string) error {
			return NewCheckpoint(output, func() (string, error) { return "key", nil }).Save(func(w io.Writer) error {
				_, err := io.WriteString(w, "state")
				return err
			})
		},
	} {
		output := filepath.Join(t.TempDir(), "out")
		path := output + suffix
		check(t, write(output))
		size := len(contentOf(t, path))
		check(t, os.WriteFile(path, []byte("older"), 0o666))
		for room := range size {
			err := withRoomFor(t, room, func() error { return write(output) })
			if !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), path+": ") {
				t.Fatalf("%s with room for %d bytes: got %v", path, room, err)
			}
			wantOnlyOlderFile(t, path)
		}
	}
}

func TestAFullDiskIsFoundBeforeTheWork(t *testing.T) {
	if ranApart(t) {
		return
	}
	path := fileWith(t, []byte("older"))
	wantError(t, withRoomFor(t, 0, func() error { return durable.CheckWritable(path) }), path, "cannot be written")
	wantOnlyOlderFile(t, path)
}
