package planner

import (
	_ "embed"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"fnmflow/internal/strictyaml"
)

//go:embed testdata/tiny.yaml
var tiny string

// load plans text as the experiment "tiny" of the working directory.
func load(t *testing.T, text string) (Plan, error) {
	t.Helper()
	write(t, inCheckout("tiny").ExperimentFile(), text)
	return Load("tiny")
}

func mustLoad(t *testing.T, text string) Plan {
	t.Helper()
	p, err := load(t, text)
	must(t, err)
	return p
}

func write(t *testing.T, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o777))
	must(t, os.WriteFile(file, []byte(text), 0o666))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError fails unless err holds each of the texts.
func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %s", err, text)
		}
	}
}

func edited(t *testing.T, from, to string) string {
	t.Helper()
	if !strings.Contains(tiny, from) {
		t.Fatalf("the experiment has no %q", from)
	}
	return strings.Replace(tiny, from, to, 1)
}

func TestSettingsReachTheStagesThatTakeThem(t *testing.T) {
	t.Chdir(t.TempDir())
	commands := map[string]string{}
	for _, s := range mustLoad(t, tiny).Steps {
		commands[s.Name] = strings.ReplaceAll(s.Command(), "runs/tiny/", "")
	}
	for name, want := range map[string]string{
		"sample_low_train": "bin/sample-params --problem advdiff --kl-dim 2 --n 12 --seed 1 " +
			"--out data/low_train_params.parquet",
		"sample_high_test": "bin/sample-params --problem advdiff --kl-dim 20 --n 6 --seed 2 " +
			"--out data/high_test_params.parquet",
		"solve_high_test": "bin/solve-advdiff --params data/high_test_params.parquet --grid 25 " +
			"--out data/high_test.parquet",
		"train_low_F2F_n12_s1": "bin/train-fnm --data data/low_train.parquet --input velocity --output state " +
			"--learning-rate 0.001 --modes 4 --steps 3 --width 8 --n 12 --seed 1 --out models/low_F2F_n12_s1.arrow",
		"train_low_MLP_n12_s1": "bin/train-baseline --kind mlp --data data/low_train.parquet " +
			"--input z --output moments --learning-rate 0.001 --steps 3 --width 16 " +
			"--n 12 --seed 1 --out models/low_MLP_n12_s1.arrow",
	} {
		if commands[name] != want {
			t.Errorf("%s:\n got %s\nwant %s", name, commands[name], want)
		}
	}
}

func TestBadExperimentsAreNamedWithTheirLine(t *testing.T) {
	upTo := func(n int) string {
		numbers := make([]string, n)
		for i := range numbers {
			numbers[i] = strconv.Itoa(i + 1)
		}
		return "[" + strings.Join(numbers, ", ") + "]"
	}
	long := strings.Repeat("x", 32)
	for _, c := range []struct{ text, want string }{
		{edited(t, "sizes:", "size:"), `:10: unknown key "size"; the keys here are: problem, groups`},
		{edited(t, "steps:", "stpes:"), `:9: unknown key "stpes"`},
		{edited(t, "grid:", "mach:"), `:2: unknown key "mach"; the keys here are: grid, kl-dim`},
		{edited(t, "width: 16", "modes: 16"), `:8: unknown key "modes"`},
		{edited(t, "grid: 25", "grid: 1"), `:4: the group "low": `},
		{edited(t, "test-size: 6\n", ""), `:1: the key "test-size" is missing`},
		{edited(t, "kind: mlp, ", ""), `:8: the key "kind" is missing`},
		{edited(t, "problem: advdiff", "problem: heat"), `:1: found "heat", want one of advdiff`},
		{edited(t, "steps: 3", "steps: 2.7"), `:9: found "2.7", want a whole number`},
		{edited(t, "steps: 3", `steps: "3"`), `:9: found the quoted text "3", want a whole number`},
		{edited(t, "[12]", "[010]"), `:10: found "010", want a whole number`},
		{edited(t, "[12]", "[0]"), `:10: found "0", want a whole number from 1`},
		{edited(t, "[12]", "[99999999999]"), `:10: found "99999999999", want a whole number`},
		{edited(t, "[12]", "12"), `:10: found "12", want a list`},
		{edited(t, "[12]", "[]"), `:10: the list is empty`},
		{edited(t, "[1]", "[1, 1]"), `:11: 1 is listed twice`},
		{edited(t, "test-size: 6", "test-size:"), `:12: found nothing, want a whole number`},
		{edited(t, "1e-3", ".nan"), `:9: found ".nan", want a number`},
		{edited(t, "1e-3", "1e999"), `:9: found "1e999", want a number`},
		{edited(t, "1e-3", "[1]"), `:9: found a list, want a number`},
		{edited(t, "steps: 3", "recipe: a;b"), `:9: unknown recipe "a;b"; the choices are default, paper`},
		{edited(t, "[velocity]", "[$(x)]"), `:7: found "$(x)", want one of z, velocity`},
		{edited(t, "low:", "a b:"), `:4: "a b" cannot be a label`},
		{edited(t, "low:", "../up:"), `:4: "../up" cannot be a label`},
		{edited(t, "F2F:", `"${x}":`), `:7: "${x}" cannot be a label`},
		{edited(t, "MLP:", "f2f:"), `:8: "f2f" repeats the key on line 7`},
		{edited(t, "\n  low: {}\n  high: {kl-dim: 20}", " {}"), `:3: found no entries`},
		{edited(t, "  low", "\tlow"), `line 4`},
		{edited(t, "[1]", upTo(251)), `:11: groups, models, sizes and seeds make 1004 trainings and the limit is 1000`},
		{strings.NewReplacer("[1]", upTo(250), "low", long, "MLP", long).Replace(tiny), "shorten the labels"},
		{tiny + "---\n" + tiny, "more follows the first YAML document"},
		{tiny + strings.Repeat("#", strictyaml.MaxFileBytes), "larger than the limit of 64 KiB"},
		{"- a\n", ":1: found a list, want a mapping"},
		{"# nothing\n", "the file is empty"},
	} {
		t.Chdir(t.TempDir())
		_, err := load(t, c.text)
		wantError(t, err, inCheckout("tiny").ExperimentFile(), c.want)
	}
}

func TestBadExperimentNames(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, filepath.Join("pipelines", "a b", "experiment.yaml"), tiny)
	for name, want := range map[string]string{"a b": "cannot name an experiment", "typo": "which has a b"} {
		_, err := Load(name)
		wantError(t, err, want)
	}
}
