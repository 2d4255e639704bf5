package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
)

// A LabelledRow is a line of a table that names something and gives numbers for it.
type LabelledRow struct {
	Line   int
	Label  string
	Values []float64
}

// ReadLabelled reads a table of text: the words in the column label, and the numbers in the given columns. The names
// must be in lower case, and the table's may be in any.
func ReadLabelled(ctx context.Context, source formats.Source, label string, columns ...string) ([]LabelledRow, error) {
	var rows []LabelledRow
	var labelAt int
	wanted := append([]string{label}, columns...)
	source.Table.Choose = func(names []string, _ int) ([]int, error) {
		names = slices.Clone(names)
		for i, name := range names {
			names[i] = strings.ToLower(name)
		}
		positions, err := table.Named(wanted, names)
		if err != nil {
			return nil, err
		}
		labelAt = positions[0]
		return positions[1:], nil
	}
	source.Table.Visit = func(line int, cells []string) {
		if rows = append(rows, LabelledRow{Line: line}); labelAt < len(cells) {
			rows[len(rows)-1].Label = cells[labelAt]
		}
	}
	files := array.NewFiles(ctx)
	defer files.Close()
	values, _, err := readWhole(files, source)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: is not a table of text with the columns %s", source, table.List(wanted))
	}
	for i := range rows {
		rows[i].Values = values[i*len(columns):][:len(columns)]
	}
	return rows, nil
}
