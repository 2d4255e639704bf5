package formats

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/quantity"
)

// A columnar file is Parquet or Arrow.
type columnar struct {
	format     string
	columns    []artifacts.Column
	unreadable map[string]string
	scan       func(names []string, visit func(*artifacts.Batch) error) error
}

func readParquet(files *array.Files, s Source) (*array.Array, error) {
	data, err := artifacts.Open(s.Path)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return columnar{"Parquet", data.Columns, data.Unreadable, func(names []string, visit func(*artifacts.Batch) error) error {
		return data.Scan(names, nil, visit)
	}}.read(files, s)
}

func readArrow(files *array.Files, s Source) (*array.Array, error) {
	data, err := artifacts.OpenArrowTable(s.Path)
	if err != nil {
		return nil, err
	}
	return columnar{"Arrow", data.Columns, data.Unreadable, data.Scan}.read(files, s)
}

// read opens the column that the key names. Without a key, the file is a table of single numbers.
func (c columnar) read(files *array.Files, s Source) (*array.Array, error) {
	var names []string
	columns := map[string]artifacts.Column{}
	for _, column := range c.columns {
		if !strings.HasPrefix(column.Name, "__index_level_") { // pandas's index
			names, columns[column.Name] = append(names, column.Name), column
		}
	}
	names = append(names, slices.Sorted(maps.Keys(c.unreadable))...)
	chosen := []string{s.Key}
	if s.Key == "" {
		positions, err := s.Table.Pick(names, len(names))
		if err != nil {
			return nil, err
		}
		chosen = nil
		for _, at := range positions {
			chosen = append(chosen, names[at])
		}
	}
	element := array.Element{Kind: array.Float, Bytes: 4}
	for _, name := range chosen {
		column, ok := columns[name]
		switch {
		case c.unreadable[name] != "":
			return nil, fmt.Errorf("column %q %s", name, c.unreadable[name])
		case !ok:
			return nil, missingKey(name, names)
		case column.Type == artifacts.Text:
			return nil, fmt.Errorf("column %q holds text; choose others with --columns", name)
		case len(chosen) > 1 && column.Size() > 1:
			return nil, missingKey("", names)
		case column.Type != artifacts.Float32:
			element = array.Float64
		}
	}
	if len(chosen) == 0 {
		return nil, missingKey("", nil)
	}
	described := columns[chosen[0]].Quantity
	if described.Size() == 1 {
		described = quantity.Quantity{Components: []int{len(chosen)}, Labels: chosen}
	}
	a, err := c.unpack(files, chosen, described.Shape(), element)
	if err == nil {
		a.Quantity = &described
		if !described.IsField() {
			a.Labels = described.Labels
		}
	}
	return from(c.format)(a, err)
}

// unpack spools the named columns side by side.
func (c columnar) unpack(files *array.Files, names []string, shape []int, element array.Element) (*array.Array, error) {
	rows, failures := 0, map[int]string{}
	data, err := files.Spool(func(w io.Writer) error {
		var row []byte
		return c.scan(names, func(batch *artifacts.Batch) error {
			for i, failure := range batch.Failures {
				if failure != "" {
					failures[rows] = failure
				}
				row = row[:0]
				for column := range names {
					row = element.AppendFloats(row, batch.Sample(column, i))
				}
				if _, err := w.Write(row); err != nil {
					return err
				}
				rows++
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if rows == 0 {
		return nil, errors.New("has no rows")
	}
	a, err := array.Dense(data, element, append([]int{rows}, shape...), false)
	if err == nil {
		a.Failures = failures
	}
	return a, err
}
