// Package pipelines expands an experiment file into steps, and writes those steps both as Make rules and as a DVC
// pipeline, so that the two cannot drift apart.
package pipelines

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxRuns bounds groups × models × sizes × seeds.
const maxRuns = 1000

// An experiment trains every model at every size and seed on the data of every group.
// All its text has been checked to mean nothing to a shell, to Make or to DVC.
type experiment struct {
	problem  problem
	groups   []group
	models   []model
	sizes    []int
	seeds    []int
	testSize int
}

// A group is one variant of the problem, with training and test data of its own.
type group struct {
	label    string
	settings settings
}

type model struct {
	label           string
	trainer         trainer
	inputs, outputs []string
	training        settings
}

func (r *reader) experiment(root *yaml.Node) experiment {
	keys := r.record(root, []string{"problem", "groups", "models", "sizes", "seeds", "test-size"}, "settings", "training")
	e := experiment{problem: choose(r, keys["problem"], problems)}

	problemFlags := e.problem.flags()
	shared := r.settings(keys["settings"], problemFlags)
	for label, node := range r.labelled(keys["groups"]) {
		e.groups = append(e.groups, group{label, merged(shared, r.settings(node, problemFlags))})
	}
	training := r.settings(keys["training"], fnmFlags)
	for label, node := range r.labelled(keys["models"]) {
		e.models = append(e.models, r.model(label, node, e.problem, training))
	}
	e.sizes = list(r, keys["sizes"], func(n *yaml.Node) int { return r.integer(n, 1) })
	e.seeds = list(r, keys["seeds"], func(n *yaml.Node) int { return r.integer(n, 0) })
	e.testSize = r.integer(keys["test-size"], 1)

	if runs := len(e.groups) * len(e.models) * len(e.sizes) * len(e.seeds); runs > maxRuns {
		r.fail(keys["seeds"], "groups, models, sizes and seeds make %d runs and the limit is %d; split the experiment",
			runs, maxRuns)
	}
	return e
}

func (r *reader) model(label string, node *yaml.Node, p problem, shared settings) model {
	keys := r.record(node, []string{"kind", "inputs", "outputs"}, "training")
	column := func(n *yaml.Node) string { return r.oneOf(n, p.columns) }
	trainer := choose(r, keys["kind"], trainers)
	return model{
		label:    label,
		trainer:  trainer,
		inputs:   list(r, keys["inputs"], column),
		outputs:  list(r, keys["outputs"], column),
		training: merged(shared, r.settings(keys["training"], trainer.flags)),
	}
}

func (r *reader) settings(node *yaml.Node, known flags) settings {
	values := settings{}
	for key, value := range r.mapping(node, slices.Sorted(maps.Keys(known))) {
		values[key] = known[key](r, value)
	}
	return values
}
