package fnm

import (
	"context"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// sourcesOf returns how many of the rows each file gives, and the grids on which it has the model's outputs.
func (m *Model) sourcesOf(rows trainset.Selection) ([]train.Source, error) {
	sources := make([]train.Source, len(rows.Files))
	for i := range sources {
		sources[i].Rows = rows.OfFile(i).Len()
	}
	for _, q := range m.Outputs {
		grids, err := rows.Grids(q.Name)
		if err != nil {
			return nil, err
		}
		for i, grid := range grids {
			sources[i].Outputs = append(sources[i].Outputs, grid)
		}
	}
	return sources, nil
}

// smoothScales takes each output's scale from the points of its coarsest grid. Between those, interpolated rows vary
// less than true ones, and the network would have to undo that ripple.
func (m *Model) smoothScales(f trainset.Files) error {
	for i, q := range m.Outputs {
		grids, err := f.Grids(q.Name)
		if err != nil {
			return err
		}
		coarsest := slices.MinFunc(grids, func(a, b quantity.Quantity) int { return a.Points() - b.Points() })
		if s := &m.outputs[i]; s.hasLocalScale() && !coarsest.Equal(q) {
			s.Scale = regriddedScale(quantity.Through(q, coarsest), s.Scale)
		}
	}
	return nil
}

// roundTrips returns, for each row in turn, what does to a prediction of each output what reading did to the truth:
// it keeps the values at the row's own points, and interpolates them to the model's.
func (m *Model) roundTrips(rows trainset.Selection) (next func() []quantity.Regridder, err error) {
	sources, err := m.sourcesOf(rows)
	var trips []quantity.Regridder
	left := 0
	return func() []quantity.Regridder {
		for ; left == 0; sources = sources[1:] {
			left, trips = sources[0].Rows, nil
			for i, own := range sources[0].Outputs {
				trips = append(trips, quantity.Through(m.Outputs[i], own))
			}
		}
		left--
		return trips
	}, err
}

// rememberAsStored lets the model recognise the rows whose inputs were interpolated, on their own grids too.
func (m *Model) rememberAsStored(ctx context.Context, rows trainset.Selection) error {
	names := quantity.Names(m.Inputs)
	for i, file := range rows.Files {
		stored, err := file.Quantities(names...)
		if err != nil {
			return err
		}
		asRead := func(own, read quantity.Quantity) bool {
			return m.pixels().Centres(own).Equal(read) || !file.StatesGrid(own.Name) && own.Size() == read.Size()
		}
		if slices.EqualFunc(stored, m.Inputs, asRead) {
			continue
		}
		err = rows.OfFile(i).Scan(ctx, names, func(sample [][]float64) error {
			m.seen = append(m.seen, artifacts.SampleHash(names, sample))
			return nil
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(m.seen)
	return nil
}
