package planner

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
)

// maxRounds bounds the rounds of an optimization, each of which trains its models again.
const maxRounds = 50

// A use puts some of an experiment's models to work, as one ensemble of all their seeds at the largest size.
type use struct {
	label  string
	kind   useKind
	models []model
	// args and sources are what the file's settings give the stage.
	args, sources []string
	ownPriors     bool
	rounds, seed  int
}

// A useKind is a stage, its settings, and the steps that it needs around it.
type useKind struct {
	stage string
	flags flags
	// lists are flags that repeat, and files those that name a file of the user's.
	lists           flags
	files, required []string
	steps           func(useInGroup) []Step
	// hasRounds tells that the solver runs what the stage chooses, and that the models are then trained again.
	hasRounds bool
}

var surrogateFlags = flags{"seed": whole, "training-ranges": toggle}

var goalFlags = flags{"minimize": text, "maximize": text, "constraint": text}

var useKinds = map[string]useKind{
	"error-bars": {
		stage: "evaluate",
		flags: flags{"coverage": amount},
		steps: useInGroup.errorBars,
	},
	"propagate": {
		stage: "propagate",
		flags: merged(surrogateFlags, flags{
			"n": count, "confidence": amount, "max-failed": amount, "extrapolate": toggle,
			"sobol": word("parameter", "column", "none"), "sobol-n": count, "sobol-terms": count,
		}),
		lists: flags{"map": text, "observable": text, "quantile": amount, "exceed": text},
		files: []string{"priors"},
		steps: useInGroup.propagation,
	},
	"optimize": {
		stage: "optimize",
		flags: merged(surrogateFlags, flags{
			"starts": count, "candidates": count, "extrapolate": toggle, "margin": text,
		}),
		lists:     merged(goalFlags, flags{"scatter": text}),
		files:     []string{"priors"},
		steps:     useInGroup.optimization,
		hasRounds: true,
	},
	"propose-runs": {
		stage:     "propose-runs",
		flags:     merged(surrogateFlags, flags{"n": count, "tolerance": amount}),
		lists:     merged(goalFlags, flags{"exceed": text}),
		files:     []string{"priors"},
		steps:     useInGroup.proposals,
		hasRounds: true,
	},
	"calibrate": {
		stage: "calibrate",
		flags: merged(surrogateFlags, flags{
			"chains": count, "draws": count, "warmup": count, "acceptance": amount,
			"header": text, "delimiter": text, "decimal": text,
		}),
		files:    []string{"measured", "priors"},
		required: []string{"measured"},
		steps:    useInGroup.calibration,
	},
}

func whole(r *reader, n *yaml.Node) string  { return strconv.Itoa(r.Integer(n, 0)) }
func toggle(r *reader, n *yaml.Node) string { return strconv.FormatBool(r.Bool(n)) }
func text(r *reader, n *yaml.Node) string   { return r.Text(n) }

// uses reads the key of that name. solved tells that the experiment has a solver, which can check candidates.
func (r *reader) uses(node *yaml.Node, models []model, solved bool) (uses []use) {
	if node == nil {
		return nil
	}
	byLabel := map[string]model{}
	for _, m := range models {
		byLabel[m.label] = m
	}
	for label, node := range r.labelled(node) {
		if _, taken := byLabel[label]; taken {
			r.Fail(node, "%q labels both a model and a use", label)
		}
		uses = append(uses, r.use(label, node, byLabel, solved))
	}
	return uses
}

func (r *reader) use(label string, node *yaml.Node, models map[string]model, solved bool) use {
	kind := strictyaml.Choose(r.Reader, r.Required(node, "kind"), useKinds)
	optional := slices.Concat(slices.Sorted(maps.Keys(merged(kind.flags, kind.lists))), kind.files)
	if kind.hasRounds && solved {
		optional = append(optional, "rounds")
	}
	keys := r.Record(node, append([]string{"kind", "models"}, kind.required...), optional...)
	u := use{label: label, kind: kind, seed: 1, ownPriors: keys["priors"] != nil}
	u.rounds = max(r.Integer(keys["rounds"], 1), 1)
	modelLabel := func(n *yaml.Node) string { return r.OneOf(n, slices.Sorted(maps.Keys(models))) }
	var known vocabulary
	for _, name := range strictyaml.List(r.Reader, keys["models"], modelLabel) {
		u.models, known = append(u.models, models[name]), append(known, models[name].vocabulary...)
	}
	u.args = formulaArgs(sharedFormulas(u.models))
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		// A value may start with a hyphen, or be that of a switch, so it is joined to its flag.
		add := func(value string) { u.args = append(u.args, "--"+name+"="+value) }
		node := keys[name]
		switch {
		case name == "seed" && kind.hasRounds:
			u.seed = r.Integer(node, 0)
		case kind.flags[name] != nil:
			add(kind.flags[name](r, node))
		case goalFlags[name] != nil && node.Kind == yaml.ScalarNode:
			add(text(r, node))
			r.checkNames(name, node, known)
		case kind.lists[name] != nil:
			for _, item := range r.Items(node) {
				add(kind.lists[name](r, item))
				r.checkNames(name, item, known)
			}
		case slices.Contains(kind.files, name):
			file := r.existingFile(node)
			add(file)
			u.sources = append(u.sources, file)
		}
	}
	if kind.stage == "optimize" && keys["minimize"] == nil && keys["maximize"] == nil {
		r.Fail(node, "%q needs either minimize or maximize", label)
	}
	if u.rounds > maxRounds {
		r.Fail(keys["rounds"], "rounds is %d and the limit is %d", u.rounds, maxRounds)
	}
	return u
}
