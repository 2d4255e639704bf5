package strictyaml

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// YAML's own rules would truncate 2.7 to 2 and read 010 as 8.
var (
	integerPattern = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	numberPattern  = regexp.MustCompile(`^[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
)

// A Reader turns YAML nodes into checked values. It keeps the first error and returns zero values from then on, so
// its callers need no checks. A nil node is a key that the file leaves out.
type Reader struct {
	path string
	err  error
}

// Fail records an error on the line of n, unless there already is one.
func (r *Reader) Fail(n *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.path, n.Line, fmt.Sprintf(format, args...))
	}
}

// Failed reports whether there has been an error, so that values may be zero where the file's are not.
func (r *Reader) Failed() bool { return r.err != nil }

// Folder returns the folder of the file, which the paths in it are relative to.
func (r *Reader) Folder() string { return filepath.Dir(r.path) }

// expect returns n, or the node that it is an alias of, if that is of the wanted kind, and nil otherwise.
func (r *Reader) expect(n *yaml.Node, kind yaml.Kind, want string) *yaml.Node {
	if n == nil || r.err != nil {
		return nil
	}
	if target := cmp.Or(n.Alias, n); target.Kind == kind {
		return target
	}
	r.mismatch(n, want)
	return nil
}

func (r *Reader) mismatch(n *yaml.Node, want string) {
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
	r.Fail(n, "found %s, want %s", found, want)
}

// Scalar returns the text of n if valid accepts it.
func (r *Reader) Scalar(n *yaml.Node, want string, valid func(*yaml.Node) bool) string {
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

// Integer reads a whole number that is at least least.
func (r *Reader) Integer(n *yaml.Node, least int) (value int) {
	want := fmt.Sprintf("a whole number from %d to %d, without leading zeros", least, math.MaxInt32)
	r.Scalar(n, want, func(n *yaml.Node) bool {
		var err error
		value, err = strconv.Atoi(n.Value)
		inRange := err == nil && least <= value && value <= math.MaxInt32
		return n.Style == 0 && integerPattern.MatchString(n.Value) && inRange
	})
	return value
}

// Number reads a finite number.
func (r *Reader) Number(n *yaml.Node) float64 {
	return r.number(n, "a number, such as -0.25 or 1e-3", math.Inf(-1))
}

// NotNegative reads a finite number from 0.
func (r *Reader) NotNegative(n *yaml.Node) float64 {
	return r.number(n, "a number that is not negative, such as 0.25 or 1e-3", 0)
}

// Positive reads a finite number above 0.
func (r *Reader) Positive(n *yaml.Node) float64 {
	return r.number(n, "a number above 0, such as 0.25 or 1e-3", math.SmallestNonzeroFloat64)
}

func (r *Reader) number(n *yaml.Node, want string, least float64) (value float64) {
	r.Scalar(n, want, func(n *yaml.Node) bool {
		var err error
		value, err = strconv.ParseFloat(n.Value, 64)
		return n.Style == 0 && numberPattern.MatchString(n.Value) && err == nil && value >= least
	})
	return value
}

// Bool reads true or false.
func (r *Reader) Bool(n *yaml.Node) bool { return r.OneOf(n, []string{"true", "false"}) == "true" }

// Text reads one line of text that is not empty.
func (r *Reader) Text(n *yaml.Node) string {
	return r.Scalar(n, "a line of text", func(n *yaml.Node) bool {
		return n.Value != "" && !strings.ContainsFunc(n.Value, unicode.IsControl)
	})
}

// OneOf reads one of the choices.
func (r *Reader) OneOf(n *yaml.Node, choices []string) string {
	return r.Scalar(n, "one of "+strings.Join(choices, ", "), func(n *yaml.Node) bool {
		return slices.Contains(choices, n.Value)
	})
}

// Choose returns the option that n names.
func Choose[T any](r *Reader, n *yaml.Node, options map[string]T) T {
	return options[r.OneOf(n, slices.Sorted(maps.Keys(options)))]
}
