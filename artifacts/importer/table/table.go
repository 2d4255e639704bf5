// Package table reads tables of numbers from text, as programs and spreadsheets save them. Where a file can be read in
// two ways it returns an error that names the option to settle it. Errors are worded to follow the name of the file.
package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"fnmflow/artifacts/importer/array"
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
	// AllowNaN lets a cell be empty, NaN or infinite.
	AllowNaN bool
	// Visit, if set, sees each row's line number and text, without the empty cells at its end.
	Visit func(line int, cells []string)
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
func Read(files *array.Files, data *io.SectionReader, options Options) (*array.Array, error) {
	l, err := findLayout(data, options)
	if err != nil {
		return nil, err
	}
	if options.Choose == nil && l.hasIndex {
		return nil, fmt.Errorf("column 1 has no name, like the index that pandas writes; choose the columns, as in --columns 2-%d", l.width)
	}
	positions, err := options.Pick(l.names, l.width)
	if err != nil {
		return nil, err
	}
	p := parser{layout: l, positions: positions, allowNaN: options.AllowNaN, visit: options.Visit, marks: marks{stated: options.Decimal}}
	values, err := files.Spool(func(w io.Writer) error { return p.parse(w, newRecords(data, l.delimiter)) })
	if err != nil {
		return nil, err
	}
	if err := p.marks.check(l.delimiter); err != nil {
		return nil, err
	}
	a, err := array.Dense(values, array.Float64, []int{p.rows, len(positions)}, false)
	if err != nil {
		return nil, err
	}
	if l.names != nil {
		for _, at := range positions {
			a.Labels = append(a.Labels, l.names[at])
		}
	}
	a.Origin = l.String()
	if p.marks.comma.line > 0 {
		a.Origin += ", decimal commas"
	}
	return a, nil
}

// A parser turns the records of a table into rows of numbers.
type parser struct {
	layout
	positions []int
	allowNaN  bool
	visit     func(line int, cells []string)
	marks     marks
	rows      int
}

func (p *parser) parse(w io.Writer, records *records) error {
	var raw []byte
	row := make([]float64, len(p.positions))
	for {
		r, err := records.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if r.line < p.firstLine {
			continue
		}
		if r.swallowsRow(p.delimiter, p.width) {
			return fmt.Errorf("line %d opens a double quote that takes in the rows below it; close it at the end of its cell", r.line)
		}
		if len(r.cells) > p.width || r.written < p.width {
			return fmt.Errorf("is ragged: line %d has %d values, where the table has %d columns", r.line, len(r.cells), p.width)
		}
		for i, at := range p.positions {
			if row[i], err = p.cell(r, at); err != nil {
				return fmt.Errorf("line %d, column %s %w", r.line, p.columnName(at), err)
			}
		}
		if p.visit != nil {
			p.visit(r.line, r.cells)
		}
		raw = array.Float64.AppendFloats(raw[:0], row)
		if _, err := w.Write(raw); err != nil {
			return err
		}
		p.rows++
	}
}

func (p *parser) cell(r record, at int) (float64, error) {
	text := ""
	if at < len(r.cells) {
		text = r.cells[at]
	}
	value, ok := parseNumber(text)
	switch {
	case !ok:
		return 0, fmt.Errorf("holds %.40q, which is %w", text, ErrNotANumber)
	case !p.allowNaN && (math.IsNaN(value) || math.IsInf(value, 0)):
		return 0, fmt.Errorf("holds %q, which is %w", text, ErrNotFinite)
	}
	return value, p.marks.note(text, r.line)
}

func (l layout) columnName(at int) string {
	if l.names != nil && l.names[at] != "" {
		return fmt.Sprintf("%.40q", l.names[at])
	}
	return strconv.Itoa(at + 1)
}
