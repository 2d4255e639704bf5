// Package trainset chooses the rows that a model learns from: it joins several [Files], leaves out failed and repeated
// rows, takes a seeded [Draw] of the rest, and splits that into training and validation rows. It holds only row numbers.
package trainset

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Files are the data sets that a model learns from. What one of them leaves unsaid, as a plain file does its grids and
// priors, it takes from the others. What two of them say must fit: see Join.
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

// Quantities returns those in the named columns, which every file must have on the same points.
func (f Files) Quantities(names ...string) (agreed []quantity.Quantity, err error) {
	for _, name := range names {
		first := f[max(0, slices.IndexFunc(f, func(file *artifacts.Dataset) bool { return file.StatesGrid(name) }))]
		found, err := first.Quantities(name)
		if err != nil {
			return nil, err
		}
		q := found[0]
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
				q.Labels = other.Labels
			}
		}
		agreed = append(agreed, q)
	}
	return agreed, nil
}

// Drawn describes the columns that the priors draw, and their fields, as the first file with those priors has them.
func (f Files) Drawn(priors []quantity.Prior) (drawn []quantity.Quantity) {
	for _, c := range f.withPriors(priors).Columns {
		if slices.ContainsFunc(priors, func(p quantity.Prior) bool { return p.Column == c.Name || p.Field == c.Name }) {
			drawn = append(drawn, c.Quantity)
		}
	}
	return drawn
}
