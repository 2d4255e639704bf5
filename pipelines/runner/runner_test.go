package runner

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// tiny is the experiment of the planner's tests.
var tiny = func() string {
	text, err := os.ReadFile("../planner/testdata/tiny.yaml")
	if err != nil {
		panic(err)
	}
	return string(text)
}()

const importedExperiment = `problem: imported
groups:
  a:
    vector:
      p: p.csv
models:
  mean: {kind: mean, inputs: [p], outputs: [p]}
sizes: [20]
seeds: [1]
`

// subtests run all at once, whatever the number of cores, as they mostly wait for the clock.
type subtests struct {
	sync.WaitGroup
	t *testing.T
}

func (s *subtests) start(name string, test func(*testing.T)) { s.Go(func() { s.t.Run(name, test) }) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mustLoad plans text as the experiment "tiny" of the working directory.
func mustLoad(t *testing.T, text string) Runner {
	t.Helper()
	must(t, update("pipelines/tiny/experiment.yaml", []byte(text)))
	p, err := Load("tiny")
	must(t, err)
	return p
}

func edited(t *testing.T, from, to string) string {
	t.Helper()
	if !strings.Contains(tiny, from) {
		t.Fatalf("the experiment has no %q", from)
	}
	return strings.Replace(tiny, from, to, 1)
}

// loadOwn plans an experiment in a folder of its own, beside an empty p.csv and any further files.
func loadOwn(t *testing.T, text string, further ...string) Runner {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "mön étude")
	must(t, update(filepath.Join(folder, "experiment.yaml"), []byte(text)))
	for _, name := range append(further, "p.csv") {
		must(t, update(filepath.Join(folder, name), nil))
	}
	p, err := Load(folder)
	must(t, err)
	return p
}
