// Package trainset chooses the rows that a model learns from: it joins several [Files], leaves out failed and repeated
// rows, takes a seeded [Draw] of the rest, and splits that into training and validation rows.
// It holds only row numbers.
package trainset

import (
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

// Quantities returns those in the named columns, each on the finest grid that a file has it on.
func (f Files) Quantities(names ...string) (agreed []quantity.Quantity, err error) {
	for _, name := range names {
		grids, err := f.Grids(name)
		if err != nil {
			return nil, err
		}
		q := grids[finest(grids)]
		for _, other := range grids {
			if len(q.Labels) == 0 && len(other.Labels) == q.Channels() {
				q.Labels, q.Units = other.Labels, other.Units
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
