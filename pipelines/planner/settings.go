package planner

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// flags gives each setting of a stage its type.
type flags map[string]flagType

// A flagType checks a value and returns its one spelling on a command line, so that 1e-3 for 0.001 reruns nothing.
type flagType func(*reader, *yaml.Node) string

func count(r *reader, n *yaml.Node) string { return strconv.Itoa(r.Integer(n, 1)) }

func amount(r *reader, n *yaml.Node) string {
	return strconv.FormatFloat(r.NotNegative(n), 'g', -1, 64)
}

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
