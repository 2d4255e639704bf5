package planner

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"fnmflow/solvers/advdiff"
	"fnmflow/solvers/cell"
)

// A problem names the stage that solves it, the columns of its data sets, and the settings of its two stages.
type problem struct {
	name, solver      string
	columns           []string
	sampling, solving flags
	check             func(settings) error // what the solver would refuse
}

var problems = map[string]problem{
	"advdiff": {
		name:     "advdiff",
		solver:   "solve-advdiff",
		columns:  []string{"z", "velocity", "state", "moments"},
		sampling: flags{"kl-dim": count},
		solving:  flags{"grid": count},
		check:    checkGrid(advdiff.CheckGrid),
	},
	"airfoil": {
		name:    "airfoil",
		solver:  "solve-euler",
		columns: []string{"controls", "surface", "mesh", "surface_pressure", "pressure", "forces"},
		solving: flags{"mach": amount, "aoa": signed, "side-cells": count, "wake-cells": count, "outward-cells": count},
		check:   checkAirfoil,
	},
	"cell": {
		name:    "cell",
		solver:  "solve-cell",
		columns: []string{"z", "coefficient", "corrector", "effective"},
		solving: flags{"grid": count},
		check:   checkGrid(cell.CheckGrid),
	},
	"integral": {
		name:     "integral",
		solver:   "solve-integral",
		columns:  []string{"z", "forcing", "solution"},
		sampling: flags{"kl-dim": count},
		solving:  flags{"grid": count, "layer": amount, "spacing": word("uniform", "gauss")},
		check:    checkIntegral,
	},
}

func (p problem) flags() flags { return merged(p.sampling, p.solving) }

// flags gives each setting of a stage its type.
type flags map[string]flagType

// A flagType checks a value and returns its one spelling on a command line, so that 1e-3 for 0.001 reruns nothing.
type flagType func(*reader, *yaml.Node) string

func count(r *reader, n *yaml.Node) string { return strconv.Itoa(r.Integer(n, 1)) }

func amount(r *reader, n *yaml.Node) string {
	return strconv.FormatFloat(r.NotNegative(n), 'g', -1, 64)
}

func signed(r *reader, n *yaml.Node) string { return strconv.FormatFloat(r.Number(n), 'g', -1, 64) }

func word(choices ...string) flagType {
	return func(r *reader, n *yaml.Node) string { return r.OneOf(n, choices) }
}

// settings holds checked values by flag name.
type settings map[string]string

// args returns the settings that a stage takes, sorted, so that their order in the file reruns nothing.
func (s settings) args(taken flags) []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if taken[name] != nil {
			args = append(args, "--"+name, s[name])
		}
	}
	return args
}

// merged returns the entries of both maps; those of over win.
func merged[M ~map[string]V, V any](base, over M) M {
	both := M{}
	maps.Copy(both, base)
	maps.Copy(both, over)
	return both
}
