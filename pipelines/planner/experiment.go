package planner

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
)

// maxRuns bounds groups × models × sizes × seeds, groups × shards, and the groups × sizes of a study.
const maxRuns = 1000

const defaultTestFraction = "0.2"

// An expander is an experiment of either kind, as read from its file.
type expander interface {
	// steps returns the steps that fill dir, each after those it depends on. The last writes the report.
	steps(dir string) []Step
}

// An experiment trains every model at every size and seed on the data of every group.
type experiment struct {
	groups []dataGroup
	models []model
	uses   []use
	sizes  []int
	seeds  []int
	// Simulated data has trainSize and testSize rows. Imported data is split by testFraction.
	trainSize, testSize int
	testFraction        string
	shards              int // the steps that solve one data set; 0 if the file does not say
}

// A group is one variant of a problem or study.
type group struct {
	label    string
	node     *yaml.Node
	settings map[string]*yaml.Node
}

// A dataGroup has training and test data of its own.
type dataGroup struct {
	label string
	source
}

type model struct {
	label           string
	trainer         trainer
	inputs, outputs []string
	training        settings
	formulas        []string // as NAME=FORMULA
	vocabulary      vocabulary
}

// experiment reads a mapping that may also have the keys in others, which the caller reads.
func (r *reader) experiment(root *yaml.Node, others ...string) experiment {
	var e experiment
	problem := r.problemName(r.Required(root, "problem"))
	required := []string{"problem", "groups", "models", "sizes", "seeds"}
	optional := []string{"settings", "training", "uses"}
	if problem == importedProblem {
		optional = append(optional, "test-fraction")
	} else {
		required = append(required, "test-size")
		optional = append(optional, "train-size", "shards")
	}
	keys := r.Record(root, required, append(optional, others...)...)

	known, readSource := r.sourceReader(problem)
	for _, g := range r.groups(keys, known) {
		e.groups = append(e.groups, dataGroup{g.label, readSource(g)})
	}
	training := r.settings(keys["training"], sharedFlags())
	for label, node := range r.labelled(keys["models"]) {
		for _, m := range r.models(label, node, e.groups, training) {
			hasItsLabel := func(other model) bool { return strings.EqualFold(other.label, m.label) }
			if slices.ContainsFunc(e.models, hasItsLabel) {
				r.Fail(node, "two models are labelled %q", m.label)
			}
			e.models = append(e.models, m)
		}
	}
	e.uses = r.uses(keys["uses"], e.models, problem != importedProblem)
	e.sizes = r.sizes(keys["sizes"])
	e.seeds = strictyaml.List(r.Reader, keys["seeds"], func(n *yaml.Node) int { return r.Integer(n, 0) })
	if r.Failed() {
		return e
	}
	e.trainSize = slices.Max(e.sizes)
	if keys["train-size"] != nil {
		e.trainSize = r.Integer(keys["train-size"], e.trainSize)
	} else if problem == externalProblem {
		e.trainSize = withSpareRows(e.trainSize)
	}
	e.testSize, e.testFraction = r.Integer(keys["test-size"], 1), defaultTestFraction
	if fraction := keys["test-fraction"]; fraction != nil {
		e.testFraction = amount(r, fraction)
		if r.Positive(fraction) >= 1 {
			r.Fail(fraction, "test-fraction is %s; it must be below 1", e.testFraction)
		}
	}
	e.shards = r.Integer(keys["shards"], 1)
	if shards := e.shards * len(e.groups); shards > maxRuns {
		r.Fail(keys["shards"], "the groups have %d shards in all and the limit is %d", shards, maxRuns)
	}
	if runs := e.count(); runs > maxRuns {
		r.Fail(keys["seeds"],
			"groups, models, sizes and seeds make %d trainings and the limit is %d; split the experiment",
			runs, maxRuns)
	}
	return e
}

// count returns the number of runs, with those of each round of a use.
func (e experiment) count() int {
	runs := len(e.models) * len(e.sizes) * len(e.seeds)
	for _, u := range e.uses {
		runs += u.rounds + (u.rounds-1)*len(u.models)*len(e.seeds)
	}
	return len(e.groups) * runs
}

// parts are experiments, perhaps on different problems, that share one report.
type parts []experiment

func (r *reader) parts(root *yaml.Node) (all parts) {
	labels, runs := map[string]bool{}, 0
	for _, node := range r.labelled(r.Record(root, []string{"parts"}, resourcesKey)["parts"]) {
		e := r.experiment(node)
		for _, g := range e.groups {
			label := strings.ToLower(g.label) // as macOS compares the names of files
			if labels[label] {
				r.Fail(node, "two parts have a group %q", g.label)
			}
			labels[label] = true
		}
		runs += e.count()
		if runs > maxRuns {
			r.Fail(node, "the parts make more than %d trainings; split the experiment", maxRuns)
		}
		all = append(all, e)
	}
	return all
}

// groups reads the keys "groups" and "settings", which holds what the groups share.
func (r *reader) groups(keys map[string]*yaml.Node, known []string) (groups []group) {
	shared := r.Record(keys["settings"], nil, known...)
	for label, node := range r.labelled(keys["groups"]) {
		groups = append(groups, group{label, node, merged(shared, r.Record(node, nil, known...))})
	}
	return groups
}

func (r *reader) required(g group, setting string) *yaml.Node {
	if g.settings[setting] == nil {
		r.Fail(g.node, "the group %q lacks the setting %q; give it there or under settings", g.label, setting)
	}
	return g.settings[setting]
}

func (r *reader) sizes(node *yaml.Node) []int {
	return strictyaml.List(r.Reader, node, func(n *yaml.Node) int { return r.Integer(n, 1) })
}

// models returns the model at node or, if it has a sweep, one for each value, labelled LABEL-VALUE.
func (r *reader) models(label string, node *yaml.Node, groups []dataGroup, shared settings) []model {
	keys := r.Record(node, []string{"kind", "inputs", "outputs"}, "training", "sweep", "formulas")
	column := func(n *yaml.Node) (name string) {
		for _, g := range groups {
			name = r.OneOf(n, g.columns())
		}
		return name
	}
	trainer := strictyaml.Choose(r.Reader, keys["kind"], trainers())
	if !trainer.takesSharedSettings() {
		shared = nil
	}
	m := model{
		label:    label,
		trainer:  trainer,
		inputs:   strictyaml.List(r.Reader, keys["inputs"], column),
		outputs:  strictyaml.List(r.Reader, keys["outputs"], column),
		training: merged(shared, r.settings(keys["training"], trainer.flags)),
	}
	m.formulas, m.vocabulary = r.formulas(keys["formulas"], m, groups)
	if keys["sweep"] == nil {
		return []model{m}
	}
	var family []model
	for setting, values := range r.Mapping(keys["sweep"], slices.Sorted(maps.Keys(trainer.flags))) {
		if family != nil {
			r.Fail(values, "a sweep varies one setting")
		}
		for _, value := range strictyaml.List(r.Reader, values, func(n *yaml.Node) string {
			count(r, n) // only a whole number can end a label
			return trainer.flags[setting](r, n)
		}) {
			member := m
			member.label = label + "-" + value
			member.training = merged(m.training, settings{setting: value})
			family = append(family, member)
		}
	}
	if family == nil {
		r.Fail(keys["sweep"], "a sweep needs a setting and its values")
	}
	return family
}

func (r *reader) settings(node *yaml.Node, known flags) settings {
	return r.values(r.Record(node, nil, slices.Sorted(maps.Keys(known))...), known)
}

func (r *reader) values(nodes map[string]*yaml.Node, known flags) settings {
	values := settings{}
	for _, key := range slices.Sorted(maps.Keys(nodes)) {
		values[key] = known[key](r, nodes[key])
	}
	return values
}
