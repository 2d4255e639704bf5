package trainset

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Grids returns the named column as each file has it. A file that does not state its grid has that of one which does,
// with the same shape.
func (f Files) Grids(name string) ([]quantity.Quantity, error) {
	grids, pixels := make([]quantity.Quantity, len(f)), f.pixels()
	for i, file := range f {
		found, err := file.Quantities(name)
		if err != nil {
			return nil, err
		}
		grids[i] = pixels.Centres(found[0])
	}
	first := max(0, slices.IndexFunc(f, func(file *artifacts.Dataset) bool { return file.StatesGrid(name) }))
	for i, file := range f {
		q, like := grids[i], first
		for j, other := range f {
			if other.StatesGrid(name) && slices.Equal(grids[j].Shape(), q.Shape()) {
				like = j
				break
			}
		}
		switch {
		case !file.StatesGrid(name) && slices.Equal(q.Shape(), grids[like].Shape()):
			grids[i].Axes, grids[i].Components = grids[like].Axes, grids[like].Components
		case !file.StatesGrid(name) || len(q.Axes) != len(grids[first].Axes) || q.Channels() != grids[first].Channels():
			return nil, fmt.Errorf("%s: has %v, but %s has %v", file.Path, q, f[first].Path, grids[first])
		case !q.Equal(grids[first]) && (q.IsScattered() || grids[first].IsScattered()):
			return nil, fmt.Errorf("%s: has %v on other points than %s has, and only grids may differ",
				file.Path, q, f[first].Path)
		}
	}
	return grids, nil
}

func (f Files) pixels() (all quantity.Pixels) {
	for _, file := range f {
		all = append(all, quantity.PixelsOf(file.Observables)...)
	}
	return all
}

// finest returns the position of the first quantity with the most points.
func finest(grids []quantity.Quantity) (at int) {
	for i, q := range grids {
		if q.Points() > grids[at].Points() {
			at = i
		}
	}
	return at
}

// toFinest returns, for each file, what interpolates each of the named columns to the grid that [Files.Quantities] has.
func (f Files) toFinest(names []string) ([][]quantity.Regridder, error) {
	regridders := make([][]quantity.Regridder, len(f))
	for _, name := range names {
		grids, err := f.Grids(name)
		if err != nil {
			return nil, err
		}
		for i, q := range grids {
			regridders[i] = append(regridders[i], quantity.Interpolating(q, grids[finest(grids)]))
		}
	}
	return regridders, nil
}

// finestFirst puts first the files whose walls and cells go with those of [Files.Quantities].
func (f Files) finestFirst() Files {
	points := func(file *artifacts.Dataset) (n int) {
		for _, c := range file.Columns {
			n = max(n, c.Points())
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(f), func(a, b *artifacts.Dataset) int { return points(b) - points(a) })
}
