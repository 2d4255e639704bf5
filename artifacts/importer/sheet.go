package importer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

// AddMissing takes numbers and words that mark a failed sample, or none to say that all values are true.
func (input *Input) AddMissing(items []string) {
	for _, item := range items {
		switch code, notNumber := strconv.ParseFloat(item, 64); {
		case item == "none":
			input.AllTrue = true
		case notNumber == nil && quantity.IsFinite(code):
			input.Missing = append(input.Missing, code)
		default:
			input.Source.Table.Missing = append(input.Source.Table.Missing, item)
		}
	}
}

// A Sheet is a table with a row for each run, and a column for each number.
type Sheet struct {
	// Input has the source, and what marks a failed run.
	Input
	AllowNaN bool
}

// Columns returns the columns that some items choose, each as an input that is named by its header without the unit.
// An item is a column's name, or else a list as for [table.Select].
func (s Sheet) Columns(ctx context.Context, items []string) (inputs []Input, err error) {
	files := array.NewFiles(ctx)
	defer files.Close()
	source := s.Source
	source.Table.AllowNaN = true
	source.Table.Choose = func(names []string, width int) (all []int, err error) {
		inputs = nil
		for _, item := range items {
			positions, err := table.Select([]string{item})(names, width)
			if err != nil {
				positions, err = table.Select(strings.Split(item, ","))(names, width)
			}
			if err != nil {
				return nil, err
			}
			all = append(all, positions...)
		}
		for _, at := range all {
			input := s.Input
			input.Name = fmt.Sprint("column", at+1)
			if at < len(names) && names[at] != "" {
				input.Name, _ = quantity.SplitUnit(names[at])
			}
			input.Source.Table.Choose = table.Select([]string{fmt.Sprintf("%d-%d", at+1, at+1)})
			inputs = append(inputs, input)
		}
		return all, nil
	}
	_, err = source.Open(files)
	switch {
	case inputs != nil:
		return inputs, nil // importing them tells better what is wrong with a cell
	case err == nil:
		return nil, fmt.Errorf("%s: is an array, and no table with named columns; describe it with import-data", source)
	}
	return nil, err
}

// Write makes a data set of some Columns.
func (s Sheet) Write(ctx context.Context, path string, columns ...[]Input) error {
	im, err := Open(ctx, Request{Inputs: slices.Concat(columns...), AllowNaN: s.AllowNaN})
	if err != nil {
		return err
	}
	defer im.Close()
	none := func() (artifacts.Provenance, error) { return artifacts.Provenance{}, nil }
	_, err = im.Write(ctx, path, none, func(int) {})
	return err
}
