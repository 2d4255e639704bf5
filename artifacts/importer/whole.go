package importer

import (
	"context"
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
)

// readWhole returns all the values of an array, in C order. They must be finite, and no more than a sample may have.
func readWhole(files *array.Files, source formats.Source) ([]float64, *array.Array, error) {
	a, err := source.Open(files)
	if err != nil {
		return nil, nil, err
	}
	size := a.Rows() * a.RowSize()
	if size > artifacts.MaxSampleValues {
		return nil, nil, fmt.Errorf("%s: has %d values, and the limit is %d", source, size, artifacts.MaxSampleValues)
	}
	values := make([]float64, size)
	if err := a.Read(values, 0); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", source, err)
	}
	if at := artifacts.FirstNotFinite(values); at >= 0 {
		return nil, nil, fmt.Errorf("%s: has %v at position %d", source, values[at], at)
	}
	return values, a, nil
}

// ReadColumns returns the named columns of a table, each whole.
func ReadColumns(ctx context.Context, path string, wanted []string) (map[string][]float64, error) {
	files := array.NewFiles(ctx)
	defer files.Close()
	values, a, err := readWhole(files, formats.Source{Path: path, Table: table.Options{
		Choose: func(names []string, _ int) ([]int, error) { return table.Named(wanted, names) },
	}})
	if err != nil {
		return nil, err
	}
	if len(a.Labels) != len(wanted) {
		return nil, fmt.Errorf("%s: is not a table with the columns %s", path, lists.Quote(wanted))
	}
	return byColumn(values, wanted), nil
}

// byColumn separates rows that hold a value for each name.
func byColumn(values []float64, names []string) map[string][]float64 {
	columns := map[string][]float64{}
	for i, v := range values {
		name := names[i%len(names)]
		columns[name] = append(columns[name], v)
	}
	return columns
}

// A LabelledRow is a line of a table that names something and gives numbers for it.
type LabelledRow struct {
	Line   int
	Label  string
	Values []float64
}

// ReadLabelled reads a table of text: the words in the column label, and the numbers in the given columns.
func ReadLabelled(ctx context.Context, source formats.Source, label string, columns ...string) ([]LabelledRow, error) {
	var rows []LabelledRow
	var labelAt int
	wanted := append([]string{label}, columns...)
	source.Table.Choose = func(names []string, _ int) ([]int, error) {
		positions, err := table.Named(wanted, names)
		if err != nil {
			return nil, err
		}
		labelAt = positions[0]
		return positions[1:], nil
	}
	source.Table.KeepTotals = true
	source.Table.Visit = func(line int, cells []string) {
		rows = append(rows, LabelledRow{Line: line})
		if labelAt < len(cells) {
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
		return nil, fmt.Errorf("%s: is not a table of text with the columns %s", source, lists.Quote(wanted))
	}
	for i := range rows {
		rows[i].Values = values[i*len(columns):][:len(columns)]
	}
	return rows, nil
}
