// Package trainset chooses the rows that a model learns from: it joins several [Files], leaves out failed and repeated
// rows, takes a seeded [Draw] of the rest, and splits that into training and validation rows. It holds only row numbers.
package trainset

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Files are the data sets that a model learns from. What one of them leaves unsaid, as a plain file does its grids and
// priors, it takes from the others. What two of them say must be the same.
type Files []*artifacts.Dataset

func (f Files) String() string {
	paths := make([]string, len(f))
	for i, file := range f {
		paths[i] = file.Path
	}
	return strings.Join(paths, ", ")
}

// Rows counts failed and repeated rows too.
func (f Files) Rows() (n int) {
	for _, file := range f {
		n += file.Rows()
	}
	return n
}

// Quantities returns those in the named columns, which every file must have.
func (f Files) Quantities(names ...string) (agreed []quantity.Quantity, err error) {
	for _, name := range names {
		first := f[max(0, slices.IndexFunc(f, func(file *artifacts.Dataset) bool { return file.StatesGrid(name) }))]
		found, err := first.Quantities(name)
		if err != nil {
			return nil, err
		}
		q, labelled := found[0], first
		for _, file := range f {
			if found, err = file.Quantities(name); err != nil {
				return nil, err
			}
			other := found[0]
			switch {
			case !slices.Equal(other.Shape(), q.Shape()) || file.StatesGrid(name) && other.String() != q.String():
				return nil, fmt.Errorf("%s: has %v, but %s has %v", file.Path, other, first.Path, q)
			case file.StatesGrid(name) && !other.Equal(q):
				return nil, fmt.Errorf("%s: has %v on other points than %s has", file.Path, other, first.Path)
			case len(q.Labels) == 0 && len(other.Labels) == q.Channels():
				q.Labels, labelled = other.Labels, file
			case len(other.Labels) > 0 && !slices.Equal(other.Labels, q.Labels):
				return nil, fmt.Errorf("%s: the values of %s are %q, but in %s they are %q", file.Path, name, other.Labels, labelled.Path, q.Labels)
			}
		}
		agreed = append(agreed, q)
	}
	return agreed, nil
}

// Declarations returns a header without columns, with the physics, priors and observables that the files agree on.
// Chosen rows may come from another random field than the others, unless its coefficients are among the inputs.
func (f Files) Declarations(inputs []string) (h artifacts.Header, err error) {
	if h.Physics, err = declared(f, "physics", func(d *artifacts.Dataset) quantity.Physics { return d.Physics }); err != nil {
		return h, err
	}
	areCoefficients := func(p quantity.Prior) bool { return p.Field != "" && slices.Contains(inputs, p.Column) }
	stating := slices.DeleteFunc(slices.Clone(f), func(d *artifacts.Dataset) bool {
		return d.Chosen && !slices.ContainsFunc(d.Priors, areCoefficients)
	})
	if len(stating) == 0 {
		stating = f
	}
	if h.Priors, err = declared(stating, "priors", func(d *artifacts.Dataset) []quantity.Prior { return d.Priors }); err != nil {
		return h, err
	}
	h.Observables, err = declared(f, "observables", func(d *artifacts.Dataset) []quantity.Observable { return d.Observables })
	return h, err
}

// Drawn describes the columns that the priors draw, and their fields, as the first file with those priors has them.
func (f Files) Drawn(priors []quantity.Prior) (drawn []quantity.Quantity) {
	file := f[max(0, slices.IndexFunc(f, func(d *artifacts.Dataset) bool { return slices.Equal(d.Priors, priors) }))]
	for _, c := range file.Columns {
		if slices.ContainsFunc(priors, func(p quantity.Prior) bool { return p.Column == c.Name || p.Field == c.Name }) {
			drawn = append(drawn, c.Quantity)
		}
	}
	return drawn
}

// declared returns the one thing that the files declare, such as their priors, or the zero value if none does.
func declared[T any](f Files, what string, of func(*artifacts.Dataset) T) (agreed T, err error) {
	var first *artifacts.Dataset
	for _, file := range f {
		switch value := of(file); {
		case reflect.ValueOf(value).IsZero():
		case first == nil:
			agreed, first = value, file
		case !reflect.DeepEqual(value, agreed):
			return agreed, fmt.Errorf("%s: differs from %s in its %s: %s", file.Path, first.Path, what, difference(value, agreed))
		}
	}
	return agreed, nil
}

// difference quotes two declarations around the first place where they differ.
func difference(a, b any) string {
	const context = 40
	var texts [2][]rune
	for i, value := range []any{a, b} {
		text, _ := json.Marshal(value) // it was read from JSON
		texts[i] = []rune(strings.ReplaceAll(string(text), `"`, ""))
	}
	at := 0
	for at < min(len(texts[0]), len(texts[1])) && texts[0][at] == texts[1][at] {
		at++
	}
	around := func(text []rune) string { return string(text[max(0, at-context):min(len(text), at+context)]) }
	return fmt.Sprintf("it has %q in place of %q", around(texts[0]), around(texts[1]))
}
