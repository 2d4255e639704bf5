package pipelines

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// The seeds of the training and test parameters. They differ, so the two sets share no sample.
const trainSeed, testSeed = 1, 2

// A step is one run of a stage. Paths are relative to the project's root, and no argument needs quoting.
type step struct {
	name, stage string
	args        []string
	inputs      []string
	output      string   // what later steps depend on, and the target of the Make rule
	byproducts  []string // files written beside output
	metrics     string   // a JSON file for `dvc metrics`, or ""
}

func (s step) binary() string { return "bin/" + s.stage }

func (s step) command() string { return s.binary() + " " + strings.Join(s.args, " ") }

func (s step) dependencies() []string { return append([]string{s.binary()}, s.inputs...) }

// A run is one model trained on size rows of a group's data with one seed.
type run struct {
	group      group
	model      model
	size, seed int
}

func (r run) name() string {
	return fmt.Sprintf("%s_%s_n%d_s%d", r.group.label, r.model.label, r.size, r.seed)
}

// runs lists the largest sizes first, so that parallel jobs end on the short runs and no core waits long.
func (e experiment) runs() []run {
	var runs []run
	for _, size := range slices.Backward(slices.Sorted(slices.Values(e.sizes))) {
		for _, g := range e.groups {
			for _, m := range e.models {
				for _, seed := range e.seeds {
					runs = append(runs, run{g, m, size, seed})
				}
			}
		}
	}
	return runs
}

func (e experiment) steps(dir string) []step {
	var steps []step
	var reportArgs, errorFiles []string
	for _, g := range e.groups {
		steps = append(steps, e.dataSteps(dir, g, "train", slices.Max(e.sizes), trainSeed)...)
		steps = append(steps, e.dataSteps(dir, g, "test", e.testSize, testSeed)...)
		reportArgs = append(reportArgs, "--solver-timing", dataFile(dir, g, "test")+".time.json")
	}
	for _, r := range e.runs() {
		train := trainStep(dir, r)
		evaluate := evaluateStep(dir, r, train.output)
		steps = append(steps, train, evaluate)
		reportArgs = append(reportArgs, "--expect", fmt.Sprintf("%s/%s/%d/%d", r.group.label, r.model.label, r.size, r.seed))
		errorFiles = append(errorFiles, evaluate.output)
	}
	return append(steps, reportStep(dir, reportArgs, errorFiles, "error.png"))
}

func reportStep(dir string, args, inputs []string, figures ...string) step {
	report := path.Join(dir, "report")
	s := step{
		name:   "report",
		stage:  "aggregate",
		args:   slices.Concat([]string{"--out", report}, args, inputs),
		inputs: inputs,
		output: path.Join(report, "report.html"),
	}
	for _, file := range append([]string{"table.parquet", "table.csv"}, figures...) {
		s.byproducts = append(s.byproducts, path.Join(report, file))
	}
	return s
}

func dataFile(dir string, g group, part string) string {
	return path.Join(dir, "data", g.label+"_"+part+".parquet")
}

func (e experiment) dataSteps(dir string, g group, part string, rows, seed int) []step {
	name := g.label + "_" + part
	params, data := dataFile(dir, g, part+"_params"), dataFile(dir, g, part)
	return []step{{
		name:  "sample_" + name,
		stage: "sample-params",
		args: slices.Concat([]string{"--problem", e.problem.name}, g.settings.args(e.problem.sampling),
			[]string{"--n", strconv.Itoa(rows), "--seed", strconv.Itoa(seed), "--out", params}),
		output: params,
	}, {
		name:   "solve_" + name,
		stage:  e.problem.solver,
		args:   slices.Concat([]string{"--params", params}, g.settings.args(e.problem.solving), []string{"--out", data}),
		inputs: []string{params},
		output: data,
	}}
}

func trainStep(dir string, r run) step {
	data, model := dataFile(dir, r.group, "train"), path.Join(dir, "models", r.name()+".arrow")
	trainer := r.model.trainer
	return step{
		name:  "train_" + r.name(),
		stage: trainer.stage,
		args: slices.Concat(trainer.args, []string{"--data", data},
			repeated("--input", r.model.inputs), repeated("--output", r.model.outputs), r.model.training.args(trainer.flags),
			[]string{"--n", strconv.Itoa(r.size), "--seed", strconv.Itoa(r.seed), "--out", model}),
		inputs: []string{data},
		output: model,
	}
}

func evaluateStep(dir string, r run, model string) step {
	data, stem := dataFile(dir, r.group, "test"), path.Join(dir, "errors", r.name())
	errors, metrics := stem+".parquet", stem+".json"
	return step{
		name:  "evaluate_" + r.name(),
		stage: "evaluate",
		args: []string{
			"--model", model, "--data", data, "--group", r.group.label, "--label", r.model.label,
			"--metrics", metrics, "--out", errors,
		},
		inputs:  []string{model, data},
		output:  errors,
		metrics: metrics,
	}
}

func repeated(flag string, values []string) []string {
	var args []string
	for _, value := range values {
		args = append(args, flag, value)
	}
	return args
}
