package main

import (
	"os"
	"os/exec"
	"testing"

	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "propose-runs", main) }

// The scripts go round the whole loop, so they need the stages before and after this one.
func TestScripts(t *testing.T) {
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", bin,
		"../sample-params", "../solve-external", "../train-baseline", "../aggregate")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	clitest.Run(t, nil)
}
