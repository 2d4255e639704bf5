package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// likeNumber matches a cell that is meant as a number. A column with one must hold nothing else.
var likeNumber = regexp.MustCompile(`^[-+−.,]*\d[-+\d.,eEdD %]*$|^(?i:true|false)$`)

// A parameterColumn is a column of a table, as the data set will hold it: as integers, as texts or as values.
type parameterColumn struct {
	artifacts.Column
	cells    artifacts.Key
	integers []int64
	values   []float64
}

// EachColumn writes a data set with a column for each of a table's, as a plain Parquet file of that table would be
// read. Whole numbers stay exact, repeated words are a choice, and other text stays text.
func EachColumn(ctx context.Context, source formats.Source, path string) error {
	files := array.NewFiles(ctx)
	defer files.Close()
	columns, err := readColumns(files, source)
	if err != nil {
		return err
	}
	var names artifacts.RowNames
	isKey := func(c *parameterColumn) bool {
		isWhole := c.Type == artifacts.Int64 || c.Type == artifacts.Text
		return isWhole && artifacts.IsKeyName(c.Name) && c.cells.Repeat() < 0
	}
	if at := slices.IndexFunc(columns, isKey); at >= 0 {
		names = columns[at].cells.RowNames()
	}
	isQuantity := func(c *parameterColumn) bool {
		return c.Name == "id" && slices.ContainsFunc(c.cells.Values, artifacts.IsFraction)
	}
	if slices.ContainsFunc(columns, isQuantity) {
		return fmt.Errorf(`%s: column "id" holds fractions, and that name is kept for the rows; rename it`, source)
	}
	rows := len(columns[0].cells.Values)
	columns = slices.DeleteFunc(columns, func(c *parameterColumn) bool {
		return c.Name == "id" || c.Type == artifacts.Text && (c.Name == "status" || isKey(c))
	})
	var header artifacts.Header
	for _, c := range columns {
		c.takeChoice()
		header.Columns = append(header.Columns, c.Column)
	}
	header.Columns = names.Extend(header.Columns)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return fmt.Errorf("%s: %w", source, cmp.Or(errors.Unwrap(err), err))
	}
	defer w.Discard()
	for index := range rows {
		row := artifacts.Row{ID: int64(index)}
		for _, c := range columns {
			switch c.Type {
			case artifacts.Text:
				row.Texts = append(row.Texts, c.cells.Values[index])
			case artifacts.Int64:
				row.Integers = append(row.Integers, c.integers[index])
			default:
				row.Values = append(row.Values, c.values[index*c.Size():][:c.Size()])
			}
		}
		if err := cmp.Or(w.Append(names.Apply(row, index)), ctx.Err()); err != nil {
			return err
		}
	}
	return w.Commit()
}

// readCells returns each column as text. The reader of tables shows its cells only while it reads numbers, so each
// column is tried in turn.
func readCells(files *array.Files, source formats.Source) (columns []*parameterColumn, err error) {
	source.Table.AllowNaN = true
	source.Table.Visit = func(_ int, cells []string) {
		for at, c := range columns {
			c.cells.Values = append(c.cells.Values, "")
			if at < len(cells) {
				c.cells.Values[len(c.cells.Values)-1] = strings.Clone(cells[at])
			}
		}
	}
	var first error
	for tried := 0; tried == 0 || tried < len(columns); tried++ {
		source.Table.Choose = func(names []string, _ int) ([]int, error) {
			columns = nil
			for _, name := range names {
				c := &parameterColumn{}
				c.Name, c.Type = name, artifacts.Text
				columns = append(columns, c)
			}
			return []int{tried}, nil
		}
		_, err = source.Open(files)
		if !errors.Is(err, table.ErrNotANumber) {
			break
		}
		first = cmp.Or(first, err)
	}
	switch {
	case errors.Is(err, table.ErrNotANumber):
		return nil, first
	case err == nil && columns == nil:
		return nil, fmt.Errorf("%s: has no header, and parameters need names", source)
	case err == nil && columns[0].cells.Values == nil:
		return nil, fmt.Errorf("%s: is not a table of parameters", source)
	}
	return columns, err
}

// readColumns returns the columns of a table with their types and values.
func readColumns(files *array.Files, source formats.Source) ([]*parameterColumn, error) {
	columns, err := readCells(files, source)
	if err != nil {
		return nil, err
	}
	arrays := source.ArrayColumns()
	var numeric []int
	for at, c := range columns {
		isNumeric := slices.ContainsFunc(c.cells.Values, likeNumber.MatchString)
		isTextKey := artifacts.IsKeyName(c.Name) && slices.ContainsFunc(c.cells.Values, func(cell string) bool {
			return !likeNumber.MatchString(cell)
		})
		switch {
		case slices.Contains(arrays, c.Name):
			values, a, err := readWhole(files, formats.Source{Path: source.Path, Key: c.Name})
			if err != nil {
				return nil, err
			}
			c.Quantity, c.Type, c.values = *a.Quantity, artifacts.Float64, values
		case c.Name != "" && isNumeric && !isTextKey: // a column without a name is the index of pandas
			numeric = append(numeric, at)
		}
	}
	if numeric != nil {
		source.Table.Choose = func([]string, int) ([]int, error) { return numeric, nil }
		values, a, err := readWhole(files, source)
		if err != nil {
			return nil, err
		}
		for i, c := range lists.Pick(nil, columns, numeric) {
			for at := i; at < len(values); at += len(numeric) {
				c.values = append(c.values, values[at])
			}
			if a.Units != nil && a.Units[i] != "" {
				c.Units = a.Units[i : i+1]
			}
			if err := c.chooseType(); err != nil {
				return nil, fmt.Errorf("%s: %w", source, err)
			}
		}
	}
	for _, c := range columns {
		if c.values != nil && len(c.values) != c.Size()*len(c.cells.Values) {
			return nil, fmt.Errorf("%s: has a row that may be a run or a summary, such as max; rename it", source)
		}
	}
	isUnnamed := func(c *parameterColumn) bool { return c.Name == "" }
	return slices.DeleteFunc(columns, isUnnamed), nil
}

// chooseType makes a column of numbers Int64 if all are written as plain integers.
func (c *parameterColumn) chooseType() error {
	c.Type = artifacts.Float64
	var tooLarge error
	for _, cell := range c.cells.Values {
		n, err := strconv.ParseInt(cell, 10, 64)
		if _, errUnsigned := strconv.ParseUint(cell, 10, 64); err != nil && errUnsigned == nil {
			tooLarge = fmt.Errorf("column %q holds %s, which is too large for an int64; write a float with an exponent",
				c.Name, cell)
		} else if err != nil {
			return nil //nolint:nilerr // it is a column of floats
		}
		c.integers = append(c.integers, n)
	}
	c.Type = artifacts.Int64
	return tooLarge
}

// takeChoice makes a column of text a choice if it can be one.
func (c *parameterColumn) takeChoice() {
	cells := slices.Clone(c.cells.Values)
	if c.Type != artifacts.Text || slices.Contains(cells, "") || !table.AreChoices(cells) {
		return
	}
	spellings := map[string]string{} // letter case does not tell two choices apart
	for row, cell := range cells {
		cells[row] = cmp.Or(spellings[strings.ToLower(cell)], cell)
		spellings[strings.ToLower(cell)] = cells[row]
	}
	h := quantity.OneHot{Name: c.Name, Values: slices.Compact(slices.Sorted(slices.Values(cells)))}
	size := len(h.Values)
	if size > quantity.MaxChoices {
		return
	}
	c.Type, c.Components, c.Labels, c.Choices = artifacts.Float64, []int{size}, h.Labels(), []string{c.Name}
	c.values = make([]float64, len(cells)*size)
	for row, cell := range cells {
		c.values[row*size+slices.Index(h.Values, cell)] = 1
	}
}
