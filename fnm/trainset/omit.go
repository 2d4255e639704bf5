package trainset

import (
	"fmt"
	"maps"
	"slices"

	"fnmflow/artifacts"
)

// Parts deals the rows at random into lists of at most size, each in increasing order. It must come before Split.
func (d Draw) Parts(size int) (parts [][]int32) {
	count := (d.Len() + size - 1) / size
	for part := range slices.Chunk(d.order, (d.Len()+count-1)/count) {
		parts = append(parts, slices.Sorted(slices.Values(part)))
	}
	return parts
}

// Where returns the rows whose numbers meet a condition.
func (s Selection) Where(keep func(number int32) bool) Selection {
	var numbers []int32
	for number := range int32(s.Len()) {
		if keep(number) {
			numbers = append(numbers, number)
		}
	}
	return s.Only(numbers)
}

// Cite returns some remarks about rows, in their order, each after the row's file and its key or id.
func (s Selection) Cite(remarks map[int32]string) (cited []string, err error) {
	numbers := slices.Sorted(maps.Keys(remarks))
	for i, positions := range s.Only(numbers).positions {
		if len(positions) == 0 {
			continue
		}
		file := s.Files[i]
		names, err := file.RowNames()
		if err != nil {
			return nil, err
		}
		err = scanPositions(file, nil, positions, func(b *artifacts.Batch) error {
			for k, position := range b.Rows {
				row := names.Apply(artifacts.Row{ID: b.IDs[k]}, position)
				name := fmt.Sprint("id ", row.ID)
				if row.Texts != nil {
					name = fmt.Sprintf("%.40q", row.Texts[0])
				}
				cited = append(cited, fmt.Sprintf("%s: %s: %s", file.Path, name, remarks[numbers[len(cited)]]))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return cited, nil
}
