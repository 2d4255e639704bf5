package planner

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// heldOutSeed draws the rows that error bars are set on, which must be neither training nor test rows.
const heldOutSeed = 3

// A useInGroup is a use on the data of one group.
type useInGroup struct {
	use
	experiment experiment
	files      dataFiles
	source     source
}

// useSteps returns the steps of all uses. Those that several uses need come once.
func (e experiment) useSteps(dir string) (steps []Step) {
	for _, g := range e.groups {
		for _, u := range e.uses {
			for _, s := range u.kind.steps(useInGroup{u, e, dataFiles{dir, g.label}, g.source}) {
				if !slices.ContainsFunc(steps, func(other Step) bool { return other.Name == s.Name }) {
					steps = append(steps, s)
				}
			}
		}
	}
	return steps
}

func (u useInGroup) members() (runs []run) {
	for _, m := range u.models {
		for _, seed := range u.experiment.seeds {
			runs = append(runs, run{u.files.group, m, slices.Max(u.experiment.sizes), seed})
		}
	}
	return runs
}

// trained returns the files of the members as the experiment trains them.
func (u useInGroup) trained() (models []string) {
	for _, r := range u.members() {
		models = append(models, trainStep(u.files.dir, r).Output)
	}
	return models
}

// step runs the use's stage on the models, and on held-out rows unless that path is empty.
func (u useInGroup) step(name string, models []string, heldOut string) Step {
	s := Step{
		Name:    u.kind.stage + "_" + name,
		Stage:   u.kind.stage,
		Args:    append(repeated("--model", models), u.args...),
		Sources: u.sources,
		Inputs:  models,
		Output:  path.Join(u.files.dir, "results", name+".parquet"),
	}
	if heldOut != "" {
		s.Args = append(s.Args, "--held-out", heldOut)
		s.Inputs = append(s.Inputs, heldOut)
	}
	s.Args = append(s.Args, "--out", s.Output)
	s.reported = []string{s.Output}
	return s
}

// errorBars sets the intervals on rows of their own, and scores them on the test rows.
// Imported data has no more rows, so its test rows are halved, and the result is a group of its own.
func (u useInGroup) errorBars() (steps []Step) {
	heldOut, test, group := u.files.file("held-out"), u.files.file("test"), u.files.group
	if s, solved := u.source.(simulated); solved {
		steps = s.part(u.files, "held-out", u.experiment.testSize, u.experiment.shards, heldOutSeed, nil)
	} else {
		steps = []Step{splitStep(u.files.name("test"), test, u.experiment, "0.5", heldOut, u.files.file("test-rest"))}
		test, group = u.files.file("test-rest"), u.files.name("test-rest")
	}
	s := u.step(u.files.name(u.label), u.trained(), heldOut)
	s.Metrics = strings.TrimSuffix(s.Output, ".parquet") + ".json"
	s.Inputs = append(s.Inputs, test)
	s.Args = append(s.Args, "--data", test, "--group", group, "--label", u.label, "--metrics", s.Metrics)
	return append(steps, s)
}

// propagation corrects the mean with the test rows, if those follow the prior that is propagated.
func (u useInGroup) propagation() []Step {
	heldOut := ""
	if _, solved := u.source.(simulated); solved && !u.ownPriors {
		heldOut = u.files.file("test")
	}
	return []Step{u.step(u.files.name(u.label), u.trained(), heldOut)}
}

func (u useInGroup) calibration() []Step {
	return []Step{u.step(u.files.name(u.label), u.trained(), u.files.file("test"))}
}

func (u useInGroup) optimization() []Step {
	steps, _ := u.inRounds(func(name string, models, _ []string) Step {
		return u.step(name, models, u.files.file("test"))
	})
	return steps
}

// proposals ends with the models of all the runs, and tests them.
func (u useInGroup) proposals() []Step {
	steps, data := u.inRounds(func(name string, models, data []string) Step {
		s := u.step(name, models, "")
		s.Args = append(s.Args, repeated("--data", data)...)
		s.Inputs = slices.Concat(s.Inputs, data)
		return s
	})
	if len(data) == 1 {
		return steps
	}
	for i, train := range u.trainings(u.label+"_final", data) {
		r := u.members()[i]
		r.model.label += "-" + u.label // so that the report sets it beside the first model
		evaluate := evaluateStep(u.files.dir, r, train.Output)
		evaluate.reported = []string{evaluate.Output}
		steps = append(steps, train, evaluate)
	}
	return steps
}

// inRounds has the solver run what each round chooses, and trains the next round's models on all the data so far.
func (u useInGroup) inRounds(choose func(name string, models, data []string) Step) (steps []Step, data []string) {
	solver, solved := u.source.(simulated)
	models := u.trained()
	data = []string{u.files.file("train")}
	for round := 1; round <= u.rounds; round++ {
		part := fmt.Sprintf("%s_round%d", u.label, round)
		if round > 1 {
			models = nil
			for _, train := range u.trainings(part, data) {
				steps = append(steps, train)
				models = append(models, train.Output)
			}
		}
		choice := choose(u.files.name(part), models, data)
		choice.Args = append(choice.Args, "--seed", strconv.Itoa(u.seed+round-1))
		steps = append(steps, choice)
		if solved {
			steps = append(steps, solver.solveSteps(u.files, part, choice.Output, 1)...)
			data = append(slices.Clip(data), u.files.file(part))
			steps[len(steps)-1].reported = data
		}
	}
	return steps, data
}

func (u useInGroup) trainings(part string, data []string) (steps []Step) {
	for _, r := range u.members() {
		name := fmt.Sprintf("%s_%s_s%d", u.files.name(part), r.model.label, r.seed)
		steps = append(steps, r.training(u.files.dir, name, data))
	}
	return steps
}
