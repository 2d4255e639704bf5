package trainset

import (
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// Sources returns how many of the rows each file gives, and the grids on which it has the outputs.
func (s Selection) Sources(outputs []quantity.Quantity) ([]train.Source, error) {
	sources := make([]train.Source, len(s.Files))
	for i := range sources {
		sources[i].Rows = s.OfFile(i).Len()
	}
	for _, q := range outputs {
		grids, err := s.Grids(q.Name)
		if err != nil {
			return nil, err
		}
		for i, grid := range grids {
			sources[i].Outputs = append(sources[i].Outputs, grid)
		}
	}
	return sources, nil
}
