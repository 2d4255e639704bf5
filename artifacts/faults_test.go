package artifacts

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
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
		".arrow":           func(output string) error { return WriteModel(output+".arrow", exampleModel(1)) },
		TimingPath(""):     func(output string) error { return WriteTiming(output, Timing{Rows: 3}) },
		CheckpointPath(""): func(output string) error { return checkpointOf(output, "a").Save(writing("state")) },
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
	wantError(t, withRoomFor(t, 0, func() error { return CheckWritable(path) }), path, "cannot be written")
	wantOnlyOlderFile(t, path)
}

func TestAClaimRemovesOnlyItsOwnTemporaries(t *testing.T) {
	t.Chdir(t.TempDir())
	var others []string
	for _, output := range []string{"a", "a.time.json", "a.checkpoint", "a1", "a.b", "a.0123abcd"} {
		pending, err := createPending(output)
		check(t, cmp.Or(err, pending.Close()))
		if !slices.Contains(WithSideFiles("a"), output) {
			others = append(others, pending.path)
		}
	}
	scratch, err := ScratchFolder("a")
	check(t, cmp.Or(err, os.WriteFile(filepath.Join(scratch, "rows"), nil, 0o666), os.WriteFile(LockPath("a"), nil, 0o666)))
	want := func(files ...string) {
		t.Helper()
		if got, _ := filepath.Glob("*"); !slices.Equal(got, slices.Sorted(slices.Values(files))) {
			t.Errorf("the folder holds %v, want %v", got, files)
		}
	}
	release, err := Claim("a")
	check(t, err)
	want(append(others, LockPath("a"))...)
	release()
	want(others...)
}
