package planner

import (
	"slices"
	"strings"
	"testing"

	"fnmflow/pipelines/shell"
)

const uses = `uses:
  bars: {kind: error-bars, models: [GP], coverage: 0.80}
  again: {kind: error-bars, models: [GP]}
  spread: {kind: propagate, models: [GP], exceed: ["peak>1", "peak<max(k_z)"], seed: 0}
  other: {kind: propagate, models: [GP], priors: priors.yaml, training-ranges: true}
  best: {kind: optimize, models: [GP], maximize: peak, rounds: 2}
  fit: {kind: calibrate, models: [GP], measured: p.csv}
  more: {kind: propose-runs, models: [GP], minimize: [peak], n: 3, tolerance: 0.01, rounds: 2}
`

// checkCommands also checks that each step comes after those whose files it reads, and declares them.
func checkCommands(t *testing.T, p Plan, want map[string]string) {
	t.Helper()
	short := strings.NewReplacer("runs/", "", ".parquet", "", ".arrow", "", "data/", "", "models/", "")
	var written []string
	for _, s := range p.Steps {
		for _, arg := range s.Args {
			if slices.Contains(written, arg) != slices.Contains(s.Inputs, arg) {
				t.Errorf("%s reads %s, which it does not declare or which comes later", s.Name, arg)
			}
		}
		written = append(written, s.Outputs()...)
		if text, ok := want[s.Name]; ok && !strings.HasSuffix(short.Replace(shell.Join(s.Args)), text) {
			t.Errorf("%s:\n got %s\nwant %s", s.Name, short.Replace(shell.Join(s.Args)), text)
		}
		delete(want, s.Name)
	}
	if len(want) > 0 || len(slices.Compact(slices.Sorted(slices.Values(written)))) < len(written) {
		t.Errorf("steps are missing (%v), or two write one file", want)
	}
}

func TestUsesOfSolvedData(t *testing.T) {
	p, err := loadOwn(t, strings.Replace(externalExperiment, "[1]", "[1, 2]", 1)+uses)
	must(t, err)
	const models = "--model a_GP_n20_s1 --model a_GP_n20_s2 "
	checkCommands(t, p, map[string]string{
		"sample_a_held-out": "--priors priors.yaml --n 5 --seed 3 --out a_held-out_params",
		"evaluate_a_bars": models + "--coverage=0.8 --held-out a_held-out --out results/a_bars " +
			"--data a_test --group a --label bars --metrics results/a_bars.json",
		"propagate_a_spread": models + "'--exceed=peak>1' '--exceed=peak<max(k_z)' --seed=0 " +
			"--held-out a_test --out results/a_spread",
		"propagate_a_other": models + "--priors=priors.yaml --training-ranges=true --out results/a_other",
		"solve_a_best_round1": "--params results/a_best_round1 --solver 'my solver/solver.yaml' " +
			"--out a_best_round1",
		"train_a_best_round2_GP_s2": "--data a_train --data a_best_round1 --input 'ε' --input k_z " +
			"--output peak --seed 2 --out a_best_round2_GP_s2",
		"optimize_a_best_round2": "--model a_best_round2_GP_s1 --model a_best_round2_GP_s2 --maximize=peak " +
			"--held-out a_test --out results/a_best_round2 --seed 2",
		"calibrate_a_fit": models + "--measured=p.csv --held-out a_test --out results/a_fit",
		"propose-runs_a_more_round2": "--minimize=peak --n=3 --tolerance=0.01 --out results/a_more_round2 " +
			"--data a_train --data a_more_round1 --seed 2",
		"report": "results/a_best_round1 a_train a_best_round1 results/a_best_round2 a_best_round2 results/a_fit " +
			"results/a_more_round1 a_more_round1 results/a_more_round2 a_more_round2 " +
			"errors/a_GP-more_n20_s1 errors/a_GP-more_n20_s2",
	})
}

func TestUsesOfImportedData(t *testing.T) {
	p, err := loadOwn(t, importedExperiment+`uses:
  bars: {kind: error-bars, models: [MLP]}
  spread: {kind: propagate, models: [MLP], training-ranges: true}
  best: {kind: optimize, models: [MLP], minimize: total, training-ranges: true}
`)
	must(t, err)
	checkCommands(t, p, map[string]string{
		"split_a_test": "--data a_test --input 'Load (kN)' --test-fraction 0.5 " +
			"--train a_held-out --test a_test-rest",
		"evaluate_a_bars": "--held-out a_held-out --out results/a_bars --data a_test-rest " +
			"--group a_test-rest --label bars --metrics results/a_bars.json",
		"propagate_a_spread": "--training-ranges=true --out results/a_spread",
		"report":             "results/a_bars results/a_spread results/a_best_round1",
	})
}

func TestBadUsesAreNamedWithTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"again:", "GP:", `:12: "GP" labels both a model and a use`},
		{"[GP], coverage", "[GQ], coverage", `:11: found "GQ", want one of GP`},
		{"maximize: peak, ", "", `:15: "best" needs either minimize or maximize`},
		{"rounds: 2", "rounds: 51", ":15: rounds is 51 and the limit is 50"},
		{"p.csv", "q.csv", "q.csv: no such file"},
		{", measured: p.csv", "", "measured"},
		{"peak>1", "peek>1", `:13: formula "peek>1": nothing is called "peek"`},
		{"maximize: peak", "maximize: peak/(1+", `:15: formula "peak/(1+": it ends too soon`},
		{
			"maximize: peak", "maximize: peak, constraint: P(peak>ξ)<0.1",
			`:15: formula "P(peak>ξ)<0.1": nothing is called`,
		},
		{"seed: 0", "coverage: 0.9", "coverage"},
	} {
		_, err := loadOwn(t, externalExperiment+strings.Replace(uses, c[0], c[1], 1))
		wantError(t, err, c[2])
	}
}

func TestAModelsFormulasReachItsTestAndItsUses(t *testing.T) {
	with := func(formulas string) (Plan, error) {
		text := strings.Replace(externalExperiment, "kind: gp,", "kind: gp, formulas: {"+formulas+"},", 1)
		return loadOwn(t, text+"uses:\n  spread: {kind: propagate, models: [GP], exceed: [ratio>1]}\n")
	}
	p, err := with("double: 2*peak, ratio: double/ε")
	must(t, err)
	const formulas = "'--formula=double=2*peak' '--formula=ratio=double/ε'"
	checkCommands(t, p, map[string]string{
		"evaluate_a_GP_n20_s1": formulas,
		"propagate_a_spread":   formulas + " '--exceed=ratio>1' --held-out a_test --out results/a_spread",
	})
	for formulas, want := range map[string]string{
		"ratio: 2*peek": `:6: formula "2*peek": nothing is called "peek"`,
		"ratio: " + strings.Repeat("(", 33) + "peak" + strings.Repeat(")", 33): "nested more than 32 deep",
		"peak: 2*peak": `:6: formula "2*peak": "peak" is a name already`,
		"a=b: peak":    `:6: "a=b" cannot name a formula`,
	} {
		_, err := with(formulas)
		wantError(t, err, want)
	}
}
