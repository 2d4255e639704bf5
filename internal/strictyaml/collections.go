package strictyaml

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Items returns the items of a list that is not empty.
func (r *Reader) Items(n *yaml.Node) []*yaml.Node {
	if n = r.expect(n, yaml.SequenceNode, "a list, such as [a, b]"); n == nil {
		return nil
	}
	if len(n.Content) == 0 {
		r.Fail(n, "the list is empty")
	}
	return n.Content
}

// List reads a list that is not empty and repeats no item.
func List[T comparable](r *Reader, n *yaml.Node, read func(*yaml.Node) T) []T {
	var items []T
	for _, node := range r.Items(n) {
		item := read(node)
		if slices.Contains(items, item) {
			r.Fail(node, "%v is listed twice", item)
		}
		items = append(items, item)
	}
	return items
}

// Entries yields the keys and values of a mapping in the file's order, once check has seen each key.
// Keys must differ in more than case, because some file systems ignore case.
func (r *Reader) Entries(n *yaml.Node, check func(key *yaml.Node)) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		mapping := r.expect(n, yaml.MappingNode, "a mapping, such as {key: value}")
		if mapping == nil {
			return
		}
		lines := map[string]int{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			key := r.expect(pair[0], yaml.ScalarNode, "a key")
			if key == nil {
				return
			}
			check(key)
			folded := strings.ToLower(key.Value)
			if line, seen := lines[folded]; seen {
				r.Fail(key, "%q repeats the key on line %d", key.Value, line)
			}
			lines[folded] = key.Line
			if r.err != nil || !yield(key.Value, pair[1]) {
				return
			}
		}
	}
}

// Mapping yields the entries of a mapping whose keys are among known.
func (r *Reader) Mapping(n *yaml.Node, known []string) iter.Seq2[string, *yaml.Node] {
	return r.Entries(n, func(key *yaml.Node) {
		if !slices.Contains(known, key.Value) {
			r.Fail(key, "unknown key %.40q; the keys here are: %s",
				key.Value, cmp.Or(strings.Join(known, ", "), "none"))
		}
	})
}

// Record returns the values of a mapping that has all the required keys and any of the optional ones.
func (r *Reader) Record(n *yaml.Node, required []string, optional ...string) map[string]*yaml.Node {
	values := maps.Collect(r.Mapping(n, slices.Concat(required, optional)))
	for _, key := range required {
		r.Required(n, key)
	}
	return values
}

// Named yields the entries of a mapping that is not empty and whose keys are of the user's choosing. A key that does
// not match pattern is refused with the rule.
func (r *Reader) Named(n *yaml.Node, pattern *regexp.Regexp, rule string) iter.Seq2[string, *yaml.Node] {
	const want = "at least one name: {...} entry"
	if mapping := r.expect(n, yaml.MappingNode, want); mapping != nil && len(mapping.Content) == 0 {
		r.Fail(n, "found no entries, want %s", want)
	}
	return r.Entries(n, func(key *yaml.Node) {
		if !pattern.MatchString(key.Value) {
			r.Fail(key, "%.40q %s", key.Value, rule)
		}
	})
}

// Lookup returns the value of one key of a mapping, or nil, and passes over the other keys.
func (r *Reader) Lookup(n *yaml.Node, key string) *yaml.Node {
	return maps.Collect(r.Entries(n, func(*yaml.Node) {}))[key]
}

// Required is Lookup for a key that must be there.
func (r *Reader) Required(n *yaml.Node, key string) *yaml.Node {
	value := r.Lookup(n, key)
	if n != nil && value == nil {
		r.Fail(n, "the key %q is missing", key)
	}
	return value
}
