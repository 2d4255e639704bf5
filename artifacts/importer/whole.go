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

// readWhole is readAll for values that must be finite.
func readWhole(files *array.Files, source formats.Source) ([]float64, *array.Array, error) {
	values, a, err := readAll(files, source)
	if at := artifacts.FirstNotFinite(values); at >= 0 {
		return nil, nil, fmt.Errorf("%s: has %v at position %d", source, values[at], at)
	}
	return values, a, err
}

// readAll returns all the values of an array, in C order. They must be no more than a sample may have.
func readAll(files *array.Files, source formats.Source) ([]float64, *array.Array, error) {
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

// ReadTable returns the columns that the source's options choose, row by row, and what the file says of them.
func ReadTable(ctx context.Context, source formats.Source) ([]float64, *array.Array, error) {
	files := array.NewFiles(ctx)
	defer files.Close()
	return readAll(files, source)
}
