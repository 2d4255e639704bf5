package runner

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"fnmflow/internal/durable"
	"fnmflow/pipelines/planner"
)

func holds(file string, content []byte) bool {
	old, err := os.ReadFile(file)
	return err == nil && bytes.Equal(old, content)
}

// update makes file hold content, and leaves its modification time alone if it already does.
func update(file string, content []byte) error {
	if holds(file, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o666)
}

// replace is update for a file that must be whole even after a kill.
func replace(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	release, err := durable.Claim(file)
	if err != nil {
		return err
	}
	defer release()
	if holds(file, content) {
		return nil
	}
	return durable.WriteFile(file, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// linkBinaries makes the bin of an experiment in its own folder lead to the folder of this program.
func linkBinaries(place planner.Place) error {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return err
	}
	return link(place.OnDisk(place.Bin), filepath.Dir(program))
}

func link(name, target string) error {
	target, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	if old, _ := os.Readlink(name); old == target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return renameio.Symlink(target, name)
}
