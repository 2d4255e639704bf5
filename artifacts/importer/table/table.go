// Package table reads tables of numbers from text, as programs and spreadsheets save them. Where a file can be read in
// two ways it returns an error that names the option to settle it. Errors are worded to follow the name of the file.
package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"fnmflow/artifacts/importer/array"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// NoHeader is the Options.Header of a table that starts with its data.
const NoHeader = -1

// The errors of a cell.
var (
	ErrNotANumber = errors.New("not a number")
	ErrNotFinite  = errors.New("not a finite number")
)

// Options settle what a file leaves open. The zero value finds out what can be told, and takes every column.
type Options struct {
	// Header is the number of the line that names the columns, from 1, or NoHeader.
	Header int
	// Delimiter is ',', ';', '\t', '|', or ' ' for any run of blanks.
	Delimiter rune
	// Decimal is '.' or ','.
	Decimal rune
	// Choose returns the positions of the columns to read. names is nil if the table has none.
	Choose func(names []string, width int) ([]int, error)
	// Wanted lists the names that Choose looks for, if it would otherwise go by position. Text above a table without a
	// header is then an error, unless it is a comment that has none of them, and so is plain text between its rows.
	Wanted []string
	// AllowNaN lets a cell be empty, NaN or infinite.
	AllowNaN bool
	// Missing lists words that mark a row as failed.
	Missing []string
	// FindKeys looks for columns that name the rows. Key lists some, as Select takes them.
	FindKeys bool
	Key      []string
	// Visit, if set, sees each row's line number and text, without the empty cells at its end.
	Visit func(line int, cells []string)
	// Choices holds, for each chosen column, the texts that it may have in place of numbers, or nil. FindChoices takes
	// any column of repeated words for a choice. Each is read as a quantity.OneHot.
	Choices     [][]string
	FindChoices bool
	// KeepTotals makes rows called total or mean rows like any other.
	KeepTotals bool

	isSheet bool
}

// Pick returns the positions of the chosen columns.
func (o Options) Pick(names []string, width int) ([]int, error) {
	if o.Choose != nil {
		return o.Choose(names, width)
	}
	positions := make([]int, width)
	for i := range positions {
		positions[i] = i
	}
	return positions, nil
}

// Read returns the chosen columns as an array, [rows][columns].
func Read(files *array.Files, stream io.Reader, options Options) (*array.Array, error) {
	text := newLines(stream, options.isSheet)
	l, err := findLayout(text, options)
	if err != nil {
		return nil, err
	}
	p := parser{layout: l, mark: options.Decimal, status: -1, failures: map[int]string{}}
	if err := p.chooseColumns(); err != nil {
		return nil, err
	}
	values, err := files.Spool(func(w io.Writer) error { return p.parse(w, text) })
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.columns, func(c column) bool { return c.isChoice }) {
		if values, err = files.Spool(func(w io.Writer) error { return p.writeOneHots(w, values) }); err != nil {
			return nil, err
		}
	}
	var labels, units, choices []string
	for _, c := range p.columns {
		own := []string{l.header.cell(c.at)}
		if c.isChoice {
			choices = append(choices, own[0])
			own = quantity.OneHot{Name: own[0], Values: lists.Pick(nil, c.values, c.order())}.Labels()
		}
		labels = append(labels, own...)
		units = append(units, slices.Repeat([]string{l.units.cell(c.at)}, len(own))...)
	}
	a, err := array.Dense(values, array.Float64, []int{p.count, len(labels)}, false)
	if err != nil {
		return nil, err
	}
	if l.header.line > 0 {
		a.Header = labels
	}
	if p.names != nil {
		a.Labels, a.Choices = labels, choices
	}
	if l.units.cells != nil {
		a.Units = units
	}
	a.Keys, a.Gaps, a.Failures, a.Origin = p.keys, p.gaps, p.failures, p.String()
	return a, nil
}

// String tells the user how the table was understood.
func (p *parser) String() string {
	text := "table"
	for name, delimiter := range delimiters {
		if delimiter == p.delimiter && p.width > 1 && !p.options.isSheet {
			text = name + "-separated table"
		}
	}
	add := func(holds bool, format string, args ...any) {
		if holds {
			text += ", " + fmt.Sprintf(format, args...)
		}
	}
	add(p.header.line == 0, "no header")
	add(p.header.line > 0, "header on line %d", p.header.line)
	add(p.units.cells != nil, "units on line %d", p.units.line)
	add(true, "data from line %d", p.firstLine)
	add(p.mark == ',', "decimal commas")
	add(p.passed != nil, "lines passed over: %d, such as %v", len(p.passed), p.passed[:min(len(p.passed), 5)])
	for _, at := range p.constants[:min(len(p.constants), 5)] {
		add(true, "column %s left out as it is always %.40q", p.columnName(at), p.rows[0].cell(at))
	}
	return text
}
