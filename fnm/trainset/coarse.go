package trainset

import (
	"context"
	"fmt"
	"slices"
)

// Coarse returns the usable rows of some files of a cheaper solver, to be read on the grids of f.
func (f Files) Coarse(ctx context.Context, coarse Files, inputs, outputs []string) (Selection, error) {
	all, err := slices.Concat(f, coarse).Join(inputs, outputs, true)
	if err != nil {
		return Selection{}, err
	}
	columns := slices.Concat(inputs, outputs)
	for _, name := range columns {
		grids, err := all.Grids(name)
		if err != nil {
			return Selection{}, err
		}
		if at := finest(grids); at >= len(f) {
			return Selection{}, fmt.Errorf("%s: has %v, which is finer than in %v; swap --data and --coarse",
				all[at].Path, grids[at], f)
		}
	}
	usable, _, err := all[len(f):].Usable(ctx, columns, 1)
	return Selection{all, append(make([][]int32, len(f)), usable.positions...)}, err
}
