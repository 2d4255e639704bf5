package planner

import (
	"path/filepath"
	"strings"
	"testing"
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

// loadOwn plans an experiment in a folder of its own, beside the files that the two above name.
func loadOwn(t *testing.T, text string) (Plan, error) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "mön étude")
	files := map[string]string{
		"experiment.yaml": text, "u.npz": "", "p.csv": "", "my solver/run.py": "",
		"priors.yaml": "ε: {kind: uniform, low: 0, high: 1}\n" +
			"k: {kind: matern, axes: {x: {points: 3}}, length-scale: 1, terms: 2}",
		"my solver/solver.yaml": "{command: [python3, run.py], files: [run.py], time-limit: 1,\n" +
			`outputs: {u: {axes: {x: {points: 3}}}}, observables: {peak: "maximum:u"}}`,
	}
	for name, content := range files {
		write(t, filepath.Join(folder, name), content)
	}
	return Load(folder)
}

func TestUsersOwnDataAndSolversArePlanned(t *testing.T) {
	for text, want := range map[string][]string{
		externalExperiment: {
			"sample-params --priors priors.yaml --design halton --n 32 --seed 1 --out a_train_params.parquet " +
				"< priors.yaml",
			"solve-external --params a_train_params.parquet --solver 'my solver/solver.yaml' --out a_train.parquet " +
				"< my solver/solver.yaml, my solver/run.py",
			"sample-params --priors priors.yaml --n 5 --seed 2 --out a_test_params.parquet < priors.yaml",
		},
		importedExperiment: {
			"import-data --field u=u.npz:key --vector 'Load (kN)=p.csv' --shape u=4x4 --periodic x1,x2 " +
				"--observable total=integral:u --allow-nan --out a_all.parquet < u.npz, p.csv",
			"split-data --data a_all.parquet --input 'Load (kN)' --test-fraction 0.25 " +
				"--train a_train.parquet --test a_test.parquet < ",
		},
	} {
		p, err := loadOwn(t, text)
		must(t, err)
		for i, want := range want {
			s := p.Steps[i]
			short := strings.NewReplacer("runs/.bin/", "", "runs/data/", "")
			got := short.Replace(s.Command()) + " < " + strings.Join(s.Sources, ", ")
			if got != want {
				t.Errorf("%s:\n got %s\nwant %s", s.Name, got, want)
			}
		}
	}
}

func TestAnImportFollowsTheFilesThatAFieldMatches(t *testing.T) {
	p, err := loadOwn(t, strings.Replace(importedExperiment, "u.npz:key", "*.npz:key", 1))
	must(t, err)
	s := p.Steps[0]
	if !strings.Contains(s.Command(), "'u=*.npz:key'") || strings.Join(s.Sources, " ") != "u.npz p.csv" {
		t.Errorf("got %s from %q", s.Command(), s.Sources)
	}
}

func TestShardsKeepTheirRunsWhereTheUnshardedStepDoes(t *testing.T) {
	p, err := loadOwn(t, externalExperiment+"shards: 2")
	must(t, err)
	got := p.Makers["runs/shards/a_train_2of2.parquet"].Command()
	if !strings.Contains(got, " --work runs/data/a_train.parquet.runs ") {
		t.Errorf("got %s", got)
	}
}

func TestBadOwnExperimentsAreNamedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ text, from, to, want string }{
		{externalExperiment, "priors: priors.yaml, ", "", `:4: the group "a" lacks the setting "priors"`},
		{externalExperiment, "priors.yaml", "p.csv", `p.csv: the file is empty`},
		{externalExperiment, "halton", "sobol", `:2: found "sobol", want one of random`},
		{externalExperiment, "[peak]", "[top]", `:6: found "top", want one of ε, k_z, k, u, peak`},
		{externalExperiment, "test-size: 5", "test-size: 5\ntrain-size: 19",
			`:10: found "19", want a whole number from 20`},
		{importedExperiment, "p.csv", "q.csv", `q.csv: no such file`},
		{importedExperiment, "p.csv", `"p\n.csv"`, `:5: found the quoted text "p\n.csv", want a line of text`},
		{importedExperiment, "{u: 4x4}", "{u=v: 4x4}", `:6: "u=v" cannot be a name`},
		{importedExperiment, "test-fraction: 0.25", "test-size: 5", `:14: unknown key "test-size"`},
		{importedExperiment, "0.25", "25", `:14: test-fraction is 25; it must be below 1`},
	} {
		_, err := loadOwn(t, strings.Replace(c.text, c.from, c.to, 1))
		wantError(t, err, c.want)
	}
}
