package planner

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestShardsAreSolvedAndMerged(t *testing.T) {
	t.Chdir(t.TempDir())
	p := mustLoad(t, tiny+"shards: 8\n")
	for file, shards := range map[string]int{"low_train": 8, "high_test": 6} { // no more than there are rows
		merge := p.makers["runs/tiny/data/"+file+".parquet"]
		if merge.stage != "merge-shards" || len(merge.inputs) != shards || !slices.Equal(merge.args[2:], merge.inputs) {
			t.Errorf("%s is made by %s, want a merge of %d", file, merge.command(), shards)
		}
	}
	got := strings.ReplaceAll(p.makers["runs/tiny/shards/low_train_3of8.parquet"].command(), "runs/tiny/", "")
	if want := "bin/solve-advdiff --params data/low_train_params.parquet --grid 25 --shard 3/8 --out shards/low_train_3of8.parquet"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestACommandFileFollowsItsOutputFromStepToStep(t *testing.T) {
	t.Chdir(t.TempDir())
	const data = "runs/tiny/data/low_test.parquet"
	whole := mustLoad(t, tiny)
	must(t, whole.WriteMake(t.Context()))
	must(t, mustLoad(t, tiny+"shards: 2\n").WriteMake(t.Context()))
	if record, _ := whole.record(whole.makers[data]); holds(whole.recordFile(data), []byte(record)) {
		t.Error("back without shards, Make would take the merged file for the solver's")
	}
}

func TestResourcesReachTheirKindAndNoCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	plain := mustLoad(t, tiny)
	p := mustLoad(t, tiny+`resources:
  default: {memory: 2GB, time: 90m, account: lab}
  solve: {time: 1-12:00:00, constraint: "a&(b|c)"}
  train: {cpus: 8, time: 12h}
  report: {time: 2d}
`)
	for kind, want := range map[string]string{
		"data":   "--account=lab --cpus-per-task=1 --mem=2G --time=90",
		"solve":  "--account=lab --constraint=a&(b|c) --cpus-per-task=1 --mem=2G --time=1-12:00:00",
		"train":  "--account=lab --cpus-per-task=8 --mem=2G --time=12:00:00",
		"report": "--account=lab --cpus-per-task=1 --mem=2G --time=2-0",
	} {
		if got := strings.Join(p.resources.options(kind), " "); !strings.HasSuffix(got, "append "+want) {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
	if !slices.Equal(p.dvcStages(), plain.dvcStages()) {
		t.Error("resources changed a step")
	}
}

func TestBadShardsAndResourcesAreNamedWithTheirLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"shards: 0":                              "want a whole number from 1",
		"shards: 501":                            "1002 shards in all and the limit is 1000",
		"resources: {training: {}}":              `unknown key "training"; the keys here are: default, `,
		"resources: {train: {wrap: ls}}":         `unknown key "wrap"`,
		"resources: {train: {memory: 16}}":       "a number and a unit",
		"resources: {train: {time: 1:30}}":       "a time such as",
		"resources: {train: {account: $(id)}}":   "want letters and digits",
		`resources: {train: {account: "a #b"}}`:  "want letters and digits",
		`resources: {train: {account: "a\nb"}}`:  "want letters and digits",
		"resources: {train: {partition: --all}}": "want letters and digits",
	} {
		if _, err := load(t, tiny+text); err == nil || !strings.Contains(err.Error(), ":13: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want line 13 and %s", text, err, want)
		}
	}
}

func TestEveryStarterIsPlannedAndEveryStepHasAKind(t *testing.T) {
	for name, starter := range Starters() {
		folder := t.TempDir()
		must(t, starter.Write(folder))
		p, err := Load(folder)
		must(t, err)
		for _, s := range p.steps {
			if s.kind() == defaultKind {
				t.Errorf("%s: stageKinds lacks %s", name, s.stage)
			}
		}
	}
}

func TestAStarterOverwritesNothing(t *testing.T) {
	for _, name := range []string{"experiment.yaml", "simulate.py", "Makefile", "GNUmakefile", "dvc.yaml", "runs"} {
		folder := t.TempDir()
		must(t, update(under(folder, name), []byte("mine")))
		err := Starters()["rod"].Write(folder)
		if files, _ := os.ReadDir(folder); err == nil || len(files) != 1 || !holds(under(folder, name), []byte("mine")) {
			t.Errorf("beside %s: got error %v and the files %v", name, err, files)
		}
	}
}
