package planner

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"fnmflow/solvers/problem"
)

// The seeds of the training and test parameters. They differ, so the two sets share no sample.
const trainSeed, testSeed = 1, 2

// The problems that are the user's own.
const externalProblem, importedProblem = "external", "imported"

// A source gives one group its training and test data.
type source interface {
	columns() []string
	steps(e experiment, files dataFiles) []Step
}

// dataFiles names the data of one group.
type dataFiles struct{ dir, group string }

func (f dataFiles) name(part string) string { return f.group + "_" + part }
func (f dataFiles) file(part string) string { return path.Join(f.dir, "data", f.name(part)+".parquet") }

// sourceReader returns the settings that a problem has, and how to make a source of them.
func (r *reader) sourceReader(name string) (known []string, read func(group) source) {
	switch name {
	case externalProblem:
		return externalKeys, r.external
	case importedProblem:
		return importKeys(), r.imported
	}
	p, isKnown := problem.Named(name)
	if !isKnown { // the reader has failed
		return nil, func(group) source { return simulated{} }
	}
	return builtInKeys(p), func(g group) source { return r.builtIn(p, g) }
}

func (r *reader) problemName(n *yaml.Node) string {
	return r.OneOf(n, append(problem.Names(), externalProblem, importedProblem))
}

// simulated data is drawn from a prior and solved.
type simulated struct {
	names     []string
	catalogue *catalogue // nil unless the files tell it
	// sampler and solver hold what their steps for training and for test data share.
	sampler, solver Step
	// design holds the arguments that spread the training samples.
	// Test samples are random, so that their mean error is unbiased.
	design []string
}

func (s simulated) columns() []string { return s.names }

func (s simulated) steps(e experiment, files dataFiles) []Step {
	return slices.Concat(s.part(files, "train", e.trainSize, e.shards, trainSeed, s.design),
		s.part(files, "test", e.testSize, e.shards, testSeed, nil))
}

func (s simulated) part(files dataFiles, part string, rows, shards, seed int, design []string) []Step {
	params := files.file(part + "_params")
	draws := []string{"--n", strconv.Itoa(rows), "--seed", strconv.Itoa(seed), "--out", params}
	sample := Step{
		Name:    "sample_" + files.name(part),
		Stage:   "sample-params",
		Args:    slices.Concat(s.sampler.Args, design, draws),
		Sources: s.sampler.Sources,
		Output:  params,
	}
	return append([]Step{sample}, s.solveSteps(files, part, params, min(shards, rows))...)
}

// solveSteps returns the steps that make a part's data set from a parameter file: one, or one a shard and a merge.
func (s simulated) solveSteps(files dataFiles, part, params string, shards int) (steps []Step) {
	solve := func(name, out string, args ...string) Step {
		return Step{
			Name:    "solve_" + name,
			Stage:   s.solver.Stage,
			Args:    slices.Concat([]string{"--params", params}, s.solver.Args, args, []string{"--out", out}),
			Inputs:  []string{params},
			Sources: s.solver.Sources,
			Output:  out,
		}
	}
	if shards <= 1 {
		return []Step{solve(files.name(part), files.file(part))}
	}
	merge := Step{Name: "merge_" + files.name(part), Stage: "merge-shards", Output: files.file(part)}
	for i := 1; i <= shards; i++ {
		name := fmt.Sprintf("%s_%dof%d", files.name(part), i, shards)
		args := []string{"--shard", fmt.Sprintf("%d/%d", i, shards)}
		if s.solver.Stage == externalStage { // all shards keep their runs where the unsharded step does
			args = append(args, "--work", merge.Output+".runs")
		}
		shard := solve(name, path.Join(files.dir, "shards", name+".parquet"), args...)
		steps = append(steps, shard)
		merge.Inputs = append(merge.Inputs, shard.Output)
	}
	merge.Args = append([]string{"--out", merge.Output}, merge.Inputs...)
	return append(steps, merge)
}
