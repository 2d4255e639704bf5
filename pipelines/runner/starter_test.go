package runner

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAStarterOverwritesNothing(t *testing.T) {
	for _, name := range []string{"experiment.yaml", "simulate.py", "Makefile", "GNUmakefile", "dvc.yaml", "runs"} {
		folder := t.TempDir()
		must(t, update(filepath.Join(folder, name), []byte("mine")))
		err := Starters()["rod"].Write(folder)
		files, _ := os.ReadDir(folder)
		if err == nil || len(files) != 1 || !holds(filepath.Join(folder, name), []byte("mine")) {
			t.Errorf("beside %s: got error %v and the files %v", name, err, files)
		}
	}
}

func TestEveryStarterIsPlannedAndKeepsItsResultsOutOfGit(t *testing.T) {
	for name, starter := range Starters() {
		folder := t.TempDir()
		must(t, starter.Write(folder))
		if _, err := Load(folder); err != nil || !holds(filepath.Join(folder, ".gitignore"), []byte("/runs/\n")) {
			t.Errorf("%s: got the error %v, or no .gitignore", name, err)
		}
	}
}

func TestAStarterKeepsTheLinesOfGitignore(t *testing.T) {
	for before, want := range map[string]string{"*.log": "*.log\n/runs/\n", "/runs/\r\n": "/runs/\r\n"} {
		file := filepath.Join(t.TempDir(), ".gitignore")
		must(t, update(file, []byte(before)))
		must(t, Starters()["rod"].Write(filepath.Dir(file)))
		if got, _ := os.ReadFile(file); string(got) != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}
