// Package pipelines expands an experiment file into steps, and writes those steps both as Make rules and as a DVC
// pipeline, so that the two cannot drift apart.
package pipelines

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
)

// maxRuns bounds groups × models × sizes × seeds, and the groups × sizes of a study.
const maxRuns = 1000

// An expander is an experiment of either kind, as read from its file.
type expander interface {
	// steps returns the steps that fill dir, each after those it depends on. The last writes the report.
	steps(dir string) []step
}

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
	keys := r.Record(root, []string{"problem", "groups", "models", "sizes", "seeds", "test-size"}, "settings", "training")
	e := experiment{problem: strictyaml.Choose(r.Reader, keys["problem"], problems)}

	e.groups = r.groups(keys, e.problem.flags())
	training := r.settings(keys["training"], fnmFlags)
	for label, node := range r.labelled(keys["models"]) {
		e.models = append(e.models, r.model(label, node, e.problem, training))
	}
	e.sizes = r.sizes(keys["sizes"])
	e.seeds = strictyaml.List(r.Reader, keys["seeds"], func(n *yaml.Node) int { return r.Integer(n, 0) })
	e.testSize = r.Integer(keys["test-size"], 1)

	if runs := len(e.groups) * len(e.models) * len(e.sizes) * len(e.seeds); runs > maxRuns {
		r.Fail(keys["seeds"], "groups, models, sizes and seeds make %d runs and the limit is %d; split the experiment",
			runs, maxRuns)
	}
	return e
}

// groups reads the keys "groups" and "settings", which holds what the groups share.
func (r *reader) groups(keys map[string]*yaml.Node, known flags) (groups []group) {
	shared := r.settings(keys["settings"], known)
	for label, node := range r.labelled(keys["groups"]) {
		groups = append(groups, group{label, merged(shared, r.settings(node, known))})
	}
	return groups
}

func (r *reader) sizes(node *yaml.Node) []int {
	return strictyaml.List(r.Reader, node, func(n *yaml.Node) int { return r.Integer(n, 1) })
}

func (r *reader) model(label string, node *yaml.Node, p problem, shared settings) model {
	keys := r.Record(node, []string{"kind", "inputs", "outputs"}, "training")
	column := func(n *yaml.Node) string { return r.OneOf(n, p.columns) }
	trainer := strictyaml.Choose(r.Reader, keys["kind"], trainers)
	return model{
		label:    label,
		trainer:  trainer,
		inputs:   strictyaml.List(r.Reader, keys["inputs"], column),
		outputs:  strictyaml.List(r.Reader, keys["outputs"], column),
		training: merged(shared, r.settings(keys["training"], trainer.flags)),
	}
}

func (r *reader) settings(node *yaml.Node, known flags) settings {
	values := settings{}
	for key, value := range r.Mapping(node, slices.Sorted(maps.Keys(known))) {
		values[key] = known[key](r, value)
	}
	return values
}
