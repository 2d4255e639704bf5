package planner

import (
	"fmt"
	"path"
	"slices"
	"strconv"
)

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

func (all parts) steps(dir string) []Step {
	var steps []Step
	var reportArgs, results []string
	for _, e := range all {
		more, args, files := e.steps(dir)
		steps = append(steps, more...)
		reportArgs = append(reportArgs, args...)
		results = append(results, files...)
	}
	return append(steps, reportStep(dir, reportArgs, results, "components.csv", "error.png"))
}

// steps returns those before the report, and what the report takes from them.
func (e experiment) steps(dir string) (steps []Step, reportArgs, results []string) {
	for _, g := range e.groups {
		files := dataFiles{dir, g.label}
		steps = append(steps, g.steps(e, files)...)
		if _, solved := g.source.(simulated); solved {
			reportArgs = append(reportArgs, "--solver-timing", files.file("test")+".time.json")
		}
	}
	for _, r := range e.runs() {
		train := trainStep(dir, r)
		evaluate := evaluateStep(dir, r, train.Output)
		steps = append(steps, train, evaluate)
		reportArgs = append(reportArgs, "--expect", fmt.Sprintf("%s/%s/%d/%d", r.group, r.model.label, r.size, r.seed))
		results = append(results, evaluate.Output)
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

func reportStep(dir string, args, inputs []string, figures ...string) Step {
	report := path.Join(dir, "report")
	s := Step{
		Name:   "report",
		Stage:  "aggregate",
		Args:   slices.Concat([]string{"--out", report}, args, inputs),
		Inputs: inputs,
		Output: path.Join(report, "report.html"),
	}
	for _, file := range append([]string{"table.parquet", "table.csv"}, figures...) {
		s.Byproducts = append(s.Byproducts, path.Join(report, file))
	}
	return s
}

func trainStep(dir string, r run) Step {
	return r.training(dir, r.name(), []string{dataFiles{dir, r.group}.file("train")}, "--n", strconv.Itoa(r.size))
}

// training returns the step that trains the run's model on the data sets: on all their rows, unless rows has arguments.
func (r run) training(dir, name string, data []string, rows ...string) Step {
	trainer, model := r.model.trainer, path.Join(dir, "models", name+".arrow")
	return Step{
		Name:  "train_" + name,
		Stage: trainer.stage,
		Args: slices.Concat(trainer.args, repeated("--data", data),
			repeated("--input", r.model.inputs), repeated("--output", r.model.outputs),
			r.model.training.args(trainer.flags), rows, []string{"--seed", strconv.Itoa(r.seed), "--out", model}),
		Inputs: data,
		Output: model,
	}
}

func evaluateStep(dir string, r run, model string) Step {
	data, stem := dataFiles{dir, r.group}.file("test"), path.Join(dir, "errors", r.name())
	errors, metrics := stem+".parquet", stem+".json"
	return Step{
		Name:  "evaluate_" + r.name(),
		Stage: "evaluate",
		Args: append([]string{
			"--model", model, "--data", data, "--group", r.group, "--label", r.model.label,
			"--metrics", metrics, "--out", errors,
		}, formulaArgs(r.model.formulas)...),
		Inputs:  []string{model, data},
		Output:  errors,
		Metrics: metrics,
	}
}

func repeated(flag string, values []string) []string {
	var args []string
	for _, value := range values {
		args = append(args, flag, value)
	}
	return args
}
