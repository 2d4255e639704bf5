package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestShardsAreSolvedAndMerged(t *testing.T) {
	t.Chdir(t.TempDir())
	p := mustLoad(t, tiny+"shards: 8\n")
	for file, shards := range map[string]int{"low_train": 8, "high_test": 6} { // no more than there are rows
		merge := p.Makers["runs/tiny/data/"+file+".parquet"]
		if merge.Stage != "merge-shards" || len(merge.Inputs) != shards || !slices.Equal(merge.Args[2:], merge.Inputs) {
			t.Errorf("%s is made by %s, want a merge of %d", file, merge.Command(), shards)
		}
	}
	got := strings.ReplaceAll(p.Makers["runs/tiny/shards/low_train_3of8.parquet"].Command(), "runs/tiny/", "")
	want := "bin/solve-advdiff --params data/low_train_params.parquet --grid 25 --shard 3/8 " +
		"--out shards/low_train_3of8.parquet"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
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
		"resources: {solve: {tasks: 2}}":         `unknown key "tasks"`,
		"resources: {train: {time: 1:30}}":       "a time such as",
		"resources: {train: {account: $(id)}}":   "want letters and digits",
		`resources: {train: {account: "a #b"}}`:  "want letters and digits",
		`resources: {train: {account: "a\nb"}}`:  "want letters and digits",
		"resources: {train: {partition: --all}}": "want letters and digits",
	} {
		_, err := load(t, tiny+text)
		wantError(t, err, ":13: ", want)
	}
}

func TestResourcesReachTheirKind(t *testing.T) {
	p, err := loadOwn(t, externalExperiment+`resources:
  default: {memory: 2GB, time: 90m, account: lab}
  solve: {tasks: 6, nodes: 2, time: 1-12:00:00, constraint: "a&(b|c)"}
  train: {cpus: 8, time: 12h}
  report: {time: 2d}
`)
	must(t, err)
	for file, want := range map[string]string{
		"data/a_test_params.parquet": "{1 1 1 [--account=lab --mem=2G --time=90]}",
		"data/a_test.parquet":        "{6 2 1 [--account=lab --constraint=a&(b|c) --mem=2G --time=1-12:00:00]}",
		"models/a_GP_n20_s1.arrow":   "{1 1 8 [--account=lab --mem=2G --time=12:00:00]}",
		"report/report.html":         "{1 1 1 [--account=lab --mem=2G --time=2-0]}",
	} {
		if got := fmt.Sprint(p.Makers["runs/"+file].Resources); got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
	_, err = loadOwn(t, externalExperiment+"resources: {solve: {nodes: 2}}")
	wantError(t, err, ":10: nodes is 2 and tasks is 1")
}

func TestEveryBuiltInStepHasAKind(t *testing.T) {
	t.Chdir("../..")
	names, err := Names()
	must(t, err)
	for _, name := range names {
		p, err := Load(name)
		must(t, err)
		for _, s := range p.Steps {
			if s.kind() == defaultKind {
				t.Errorf("%s: stageKinds lacks %s", name, s.Stage)
			}
		}
	}
}
