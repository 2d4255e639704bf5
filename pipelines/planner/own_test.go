package planner

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const (
	externalExperiment = `problem: external
settings: {priors: priors.yaml, design: halton}
groups:
  a: {solver: my solver/solver.yaml}
models:
  GP: {kind: gp, inputs: [ε, k_z], outputs: [peak]}
sizes: [20]
seeds: [1]
test-size: 5
`
	importedExperiment = `problem: imported
groups:
  a:
    field: {u: "u.npz:key"}
    vector: {Load (kN): p.csv}
    shape: {u: 4x4}
    periodic: x1,x2
    observable: {total: "integral:u"}
    allow-nan: true
models:
  MLP: {kind: mlp, inputs: [Load (kN)], outputs: [total]}
sizes: [20]
seeds: [1]
test-fraction: 0.25
`
)

// loadOwn plans an experiment in a folder of its own, beside the files that the two above name and any further ones.
func loadOwn(t *testing.T, text string, further ...string) (Plan, error) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "mön étude")
	files := map[string]string{
		"experiment.yaml": text, "u.npz": "", "p.csv": "", "my solver/run.py": "",
		"priors.yaml": "ε: {kind: uniform, low: 0, high: 1}\nk: {kind: matern, axes: {x: {points: 3}}, length-scale: 1, terms: 2}",
		"my solver/solver.yaml": "{command: [python3, run.py], files: [run.py], time-limit: 1,\n" +
			`outputs: {u: {axes: {x: {points: 3}}}}, observables: {peak: "maximum:u"}}`,
	}
	for _, name := range append(further, slices.Collect(maps.Keys(files))...) {
		must(t, update(filepath.Join(folder, name), []byte(files[name])))
	}
	return Load(folder)
}

func TestUsersOwnDataAndSolversArePlanned(t *testing.T) {
	for text, want := range map[string][]string{
		externalExperiment: {
			"sample-params --priors priors.yaml --design halton --n 32 --seed 1 --out a_train_params.parquet < priors.yaml",
			"solve-external --params a_train_params.parquet --solver 'my solver/solver.yaml' --out a_train.parquet " +
				"< my solver/solver.yaml, my solver/run.py",
			"sample-params --priors priors.yaml --n 5 --seed 2 --out a_test_params.parquet < priors.yaml",
		},
		importedExperiment: {
			"import-data --field u=u.npz:key --vector 'Load (kN)=p.csv' --shape u=4x4 --periodic x1,x2 " +
				"--observable total=integral:u --allow-nan --out a_all.parquet < u.npz, p.csv",
			"split-data --data a_all.parquet --input 'Load (kN)' --test-fraction 0.25 --train a_train.parquet --test a_test.parquet < ",
		},
	} {
		p, err := loadOwn(t, text)
		must(t, err)
		for i, want := range want {
			s := p.steps[i]
			got := strings.NewReplacer("runs/.bin/", "", "runs/data/", "").Replace(s.command()) + " < " + strings.Join(s.sources, ", ")
			if got != want {
				t.Errorf("%s:\n got %s\nwant %s", s.name, got, want)
			}
		}
	}
}

func TestShardsKeepTheirRunsWhereTheUnshardedStepDoes(t *testing.T) {
	p, err := loadOwn(t, externalExperiment+"shards: 2")
	must(t, err)
	if got := p.makers["runs/shards/a_train_2of2.parquet"].command(); !strings.Contains(got, " --work runs/data/a_train.parquet.runs ") {
		t.Errorf("got %s", got)
	}
}

func TestANameIsNeverSyntax(t *testing.T) {
	const name = `l'été $(x) ${y} "q" #1; a=b, 50% \ *.csv`
	p, err := loadOwn(t, strings.Replace(importedExperiment, " p.csv", " '"+strings.ReplaceAll(name, "'", "''")+"'", 1), name)
	must(t, err)
	must(t, p.WriteMake(t.Context()))
	importer := p.steps[0]
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+importer.command()).Output()
	must(t, err)
	if got := strings.Split(strings.TrimSpace(string(words)), "\n")[1:]; !slices.Equal(got, importer.args) {
		t.Errorf("the shell reads %q, want %q", got, importer.args)
	}
	if target, _ := os.Readlink(p.onDisk(p.sourceLink(name))); target != p.onDisk(name) {
		t.Errorf("the record's link leads to %q", target)
	}
	var dvc struct {
		Stages map[string]struct{ Cmd string }
	}
	must(t, yaml.Unmarshal(p.dvcStages(), &dvc))
	if got := dvc.Stages["import_a"].Cmd; got != strings.Replace(importer.command(), "${", `\${`, 1) {
		t.Errorf("DVC runs %q", got)
	}
}

func TestAUsersOwnDVCFileIsKept(t *testing.T) {
	p, err := loadOwn(t, externalExperiment, "dvc.yaml")
	must(t, err)
	if err := p.WriteDVC(); err == nil || !holds(p.onDisk("dvc.yaml"), nil) {
		t.Errorf("got the error %v, or the file changed", err)
	}
}

func TestBadOwnExperimentsAreNamedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ text, from, to, want string }{
		{externalExperiment, "priors: priors.yaml, ", "", `:4: the group "a" lacks the setting "priors"`},
		{externalExperiment, "priors.yaml", "p.csv", `p.csv: the file is empty`},
		{externalExperiment, "halton", "sobol", `:2: found "sobol", want one of random`},
		{externalExperiment, "[peak]", "[top]", `:6: found "top", want one of ε, k_z, k, u, peak`},
		{externalExperiment, "test-size: 5", "test-size: 5\ntrain-size: 19", `:10: found "19", want a whole number from 20`},
		{importedExperiment, "p.csv", "q.csv", `q.csv: no such file`},
		{importedExperiment, "p.csv", `"p\n.csv"`, `:5: found the quoted text "p\n.csv", want a line of text`},
		{importedExperiment, "{u: 4x4}", "{u=v: 4x4}", `:6: "u=v" cannot be a name`},
		{importedExperiment, "test-fraction: 0.25", "test-size: 5", `:14: unknown key "test-size"`},
		{importedExperiment, "0.25", "25", `:14: test-fraction is 25; it must be below 1`},
	} {
		if _, err := loadOwn(t, strings.Replace(c.text, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want %s", err, c.want)
		}
	}
}
