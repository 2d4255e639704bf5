package pipelines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 64 << 10

var (
	// Labels become parts of paths, commands and step names, in which "_" separates them.
	labelPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,31}$`)
	// YAML's own rules would truncate 2.7 to 2 and read 010 as 8.
	integerPattern = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	numberPattern  = regexp.MustCompile(`^((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
)

const labelRule = "use up to 32 letters, digits and hyphens, and start with a letter or digit"

func readExperiment(path string) (expander, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KiB", path, maxFileBytes>>10)
	}

	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: the file is empty", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: more follows the first YAML document; keep one experiment in a file", path)
	}
	r := reader{path: path}
	e := r.document(document.Content[0])
	return e, r.err
}

// A reader turns YAML nodes into checked values. It keeps the first error and returns zero values from then on, so
// its callers need no checks. A nil node is a key that the file leaves out.
type reader struct {
	path string
	err  error
}

func (r *reader) fail(n *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.path, n.Line, fmt.Sprintf(format, args...))
	}
}

// expect returns n, or the node that it is an alias of, if that is of the wanted kind, and nil otherwise.
func (r *reader) expect(n *yaml.Node, kind yaml.Kind, want string) *yaml.Node {
	if n == nil || r.err != nil {
		return nil
	}
	if target := cmp.Or(n.Alias, n); target.Kind == kind {
		return target
	}
	r.mismatch(n, want)
	return nil
}

func (r *reader) mismatch(n *yaml.Node, want string) {
	target := cmp.Or(n.Alias, n)
	found := fmt.Sprintf("%.40q", target.Value)
	switch {
	case target.Kind == yaml.MappingNode:
		found = "a mapping"
	case target.Kind == yaml.SequenceNode:
		found = "a list"
	case target.Value == "":
		found = "nothing"
	case target.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		found = "the quoted text " + found
	}
	r.fail(n, "found %s, want %s", found, want)
}

// scalar returns the text of n if valid accepts it.
func (r *reader) scalar(n *yaml.Node, want string, valid func(*yaml.Node) bool) string {
	value := r.expect(n, yaml.ScalarNode, want)
	if value == nil {
		return ""
	}
	if !valid(value) {
		r.mismatch(n, want)
		return ""
	}
	return value.Value
}

func (r *reader) integer(n *yaml.Node, least int) (value int) {
	want := fmt.Sprintf("a whole number from %d to %d, without leading zeros", least, math.MaxInt32)
	r.scalar(n, want, func(n *yaml.Node) bool {
		var err error
		value, err = strconv.Atoi(n.Value)
		return n.Style == 0 && integerPattern.MatchString(n.Value) && err == nil && least <= value && value <= math.MaxInt32
	})
	return value
}

func (r *reader) number(n *yaml.Node) (value float64) {
	r.scalar(n, "a number that is not negative, such as 0.25 or 1e-3", func(n *yaml.Node) bool {
		var err error
		value, err = strconv.ParseFloat(n.Value, 64)
		return n.Style == 0 && numberPattern.MatchString(n.Value) && err == nil
	})
	return value
}

func (r *reader) oneOf(n *yaml.Node, choices []string) string {
	return r.scalar(n, "one of "+strings.Join(choices, ", "), func(n *yaml.Node) bool {
		return slices.Contains(choices, n.Value)
	})
}

// choose returns the option that n names.
func choose[T any](r *reader, n *yaml.Node, options map[string]T) T {
	return options[r.oneOf(n, slices.Sorted(maps.Keys(options)))]
}

// list reads a list that is not empty and repeats no item.
func list[T comparable](r *reader, n *yaml.Node, read func(*yaml.Node) T) []T {
	if n = r.expect(n, yaml.SequenceNode, "a list, such as [a, b]"); n == nil {
		return nil
	}
	if len(n.Content) == 0 {
		r.fail(n, "the list is empty")
	}
	var items []T
	for _, node := range n.Content {
		item := read(node)
		if slices.Contains(items, item) {
			r.fail(node, "%v is listed twice", item)
		}
		items = append(items, item)
	}
	return items
}

// entries yields the keys and values of a mapping in the file's order, once check has seen each key.
// Keys must differ in more than case, because some file systems ignore case.
func (r *reader) entries(n *yaml.Node, check func(key *yaml.Node)) iter.Seq2[string, *yaml.Node] {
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
				r.fail(key, "%q repeats the key on line %d", key.Value, line)
			}
			lines[folded] = key.Line
			if r.err != nil || !yield(key.Value, pair[1]) {
				return
			}
		}
	}
}

// mapping yields the entries of a mapping whose keys are among known.
func (r *reader) mapping(n *yaml.Node, known []string) iter.Seq2[string, *yaml.Node] {
	return r.entries(n, func(key *yaml.Node) {
		if !slices.Contains(known, key.Value) {
			r.fail(key, "unknown key %.40q; the keys here are: %s", key.Value, cmp.Or(strings.Join(known, ", "), "none"))
		}
	})
}

// record returns the values of a mapping that has all the required keys and any of the optional ones.
func (r *reader) record(n *yaml.Node, required []string, optional ...string) map[string]*yaml.Node {
	values := maps.Collect(r.mapping(n, slices.Concat(required, optional)))
	for _, key := range required {
		if values[key] == nil {
			r.fail(n, "the key %q is missing", key)
		}
	}
	return values
}

// labelled yields the entries of a mapping that is not empty and whose keys are labels of the user's choosing.
func (r *reader) labelled(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	const want = "at least one label: {...} entry"
	if mapping := r.expect(n, yaml.MappingNode, want); mapping != nil && len(mapping.Content) == 0 {
		r.fail(n, "found no entries, want %s", want)
	}
	return r.entries(n, func(key *yaml.Node) {
		if !labelPattern.MatchString(key.Value) {
			r.fail(key, "%.40q cannot be a label: %s", key.Value, labelRule)
		}
	})
}
