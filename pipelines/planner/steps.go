package planner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A step is one run of a stage. Its paths are relative to the root of its place.
type step struct {
	name, stage string
	bin         string // the folder of the stage's binary
	args        []string
	sources     []string // the user's files that it reads. Unlike the paths below, they may hold any character
	inputs      []string // what earlier steps wrote
	output      string   // the target of the Make rule
	byproducts  []string // files written beside output, and before it
	metrics     string   // a JSON file for `dvc metrics`, or ""
	reported    []string // what the report reads because of it, besides errors files
}

func (s step) binary() string { return path.Join(s.bin, s.stage) }

func (s step) outputs() []string { return append([]string{s.output}, s.byproducts...) }

// command returns a line for a POSIX shell.
func (s step) command() string { return s.binary() + " " + shellWords(s.args) }

func shellWords(texts []string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = shellWord(text)
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./+-][\w./+=:,@-]*$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// A run is one model trained on size rows of a group's data with one seed.
type run struct {
	group      string
	model      model
	size, seed int
}

func (r run) name() string {
	return fmt.Sprintf("%s_%s_n%d_s%d", r.group, r.model.label, r.size, r.seed)
}

// runs lists the largest sizes first, so that parallel jobs end on the short runs and no core waits long.
func (e experiment) runs() []run {
	var runs []run
	for _, size := range slices.Backward(slices.Sorted(slices.Values(e.sizes))) {
		for _, g := range e.groups {
			for _, m := range e.models {
				for _, seed := range e.seeds {
					runs = append(runs, run{g.label, m, size, seed})
				}
			}
		}
	}
	return runs
}

func (all parts) steps(dir string) []step {
	var steps []step
	var reportArgs, results []string
	for _, e := range all {
		more, args, files := e.steps(dir)
		steps, reportArgs, results = append(steps, more...), append(reportArgs, args...), append(results, files...)
	}
	return append(steps, reportStep(dir, reportArgs, results, "components.csv", "error.png"))
}

// steps returns those before the report, and what the report takes from them.
func (e experiment) steps(dir string) (steps []step, reportArgs, results []string) {
	for _, g := range e.groups {
		files := dataFiles{dir, g.label}
		steps = append(steps, g.steps(e, files)...)
		if _, solved := g.source.(simulated); solved {
			reportArgs = append(reportArgs, "--solver-timing", files.file("test")+".time.json")
		}
	}
	for _, r := range e.runs() {
		train := trainStep(dir, r)
		evaluate := evaluateStep(dir, r, train.output)
		steps = append(steps, train, evaluate)
		reportArgs = append(reportArgs, "--expect", fmt.Sprintf("%s/%s/%d/%d", r.group, r.model.label, r.size, r.seed))
		results = append(results, evaluate.output)
	}
	for _, s := range e.useSteps(dir) {
		steps = append(steps, s)
		for _, file := range s.reported {
			if !slices.Contains(results, file) {
				results = append(results, file)
			}
		}
	}
	return steps, reportArgs, results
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

func trainStep(dir string, r run) step {
	return r.training(dir, r.name(), []string{dataFiles{dir, r.group}.file("train")}, "--n", strconv.Itoa(r.size))
}

// training returns the step that trains the run's model on the data sets: on all their rows, unless rows has arguments.
func (r run) training(dir, name string, data []string, rows ...string) step {
	trainer, model := r.model.trainer, path.Join(dir, "models", name+".arrow")
	return step{
		name:  "train_" + name,
		stage: trainer.stage,
		args: slices.Concat(trainer.args, repeated("--data", data),
			repeated("--input", r.model.inputs), repeated("--output", r.model.outputs), r.model.training.args(trainer.flags),
			rows, []string{"--seed", strconv.Itoa(r.seed), "--out", model}),
		inputs: data,
		output: model,
	}
}

func evaluateStep(dir string, r run, model string) step {
	data, stem := dataFiles{dir, r.group}.file("test"), path.Join(dir, "errors", r.name())
	errors, metrics := stem+".parquet", stem+".json"
	return step{
		name:  "evaluate_" + r.name(),
		stage: "evaluate",
		args: []string{
			"--model", model, "--data", data, "--group", r.group, "--label", r.model.label,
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
