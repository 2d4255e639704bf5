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
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

// A columnar file is Parquet or Arrow.
type columnar struct {
	format     string
	columns    []artifacts.Column
	unreadable map[string]string
	scan       func(names []string, visit func(*artifacts.Batch) error) error
	describer
}

// A describer tells what a file says besides the values in its columns.
type describer interface {
	HasIDs() bool
	Key(name string) (artifacts.Key, error)
	StatesGrid(name string) bool
}

func readParquet(files *array.Files, s Source) (*array.Array, error) {
	data, err := artifacts.Open(s.Path)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return columnar{"Parquet", data.Columns, data.Unreadable, func(names []string, visit func(*artifacts.Batch) error) error {
		return data.Scan(names, nil, visit)
	}, data}.read(files, s)
}

func readArrow(files *array.Files, s Source) (*array.Array, error) {
	data, err := artifacts.OpenArrowTable(s.Path)
	if err != nil {
		return nil, err
	}
	return columnar{"Arrow", data.Columns, data.Unreadable, data.Scan, data}.read(files, s)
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
	keys, err := c.keys(s.Table, names, columns)
	if err != nil {
		return nil, err
	}
	chosen := []string{s.Key}
	if s.Key == "" {
		positions, err := s.Table.Values(names, len(names), keys)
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
		a.Quantity, a.StatesGrid, a.Keys = &described, c.StatesGrid(chosen[0]), keys
		if len(chosen) > 1 {
			a.Header = chosen
		}
		for i := range keys {
			keys[i].IsValue = slices.Contains(chosen, keys[i].Name)
		}
		if !described.IsField() {
			a.Labels = described.Labels
		}
	}
	return from(c.format)(a, err)
}

// keys reads the columns that may name the rows. The ids are not among names, and have the position -1.
func (c columnar) keys(o table.Options, names []string, columns map[string]artifacts.Column) ([]array.Key, error) {
	if c.HasIDs() {
		names = append(slices.Clip(names), "id")
	}
	keys, err := o.Keys(names, len(names), func(at int) bool {
		column := columns[names[at]]
		isFloat := column.Type == artifacts.Float32 || column.Type == artifacts.Float64
		if column.Size() > 1 || isFloat && !artifacts.IsKeyName(column.Name) {
			return true
		}
		key, err := c.Key(names[at])
		return err != nil || slices.ContainsFunc(key.Values, artifacts.IsFraction)
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		if columns[keys[i].Name].Size() > 1 {
			return nil, fmt.Errorf("column %q holds arrays, so it is no key", keys[i].Name)
		}
		keys[i].Key, err = c.Key(keys[i].Name)
		if c.HasIDs() && keys[i].Name == "id" {
			keys[i].Column = -1
		}
	}
	return keys, err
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
