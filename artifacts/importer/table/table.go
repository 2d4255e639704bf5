// Package table reads tables of numbers from text, as programs and spreadsheets save them. Where a file can be read in
// two ways it returns an error that names the option to settle it. Errors are worded to follow the name of the file.
package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/internal/lists"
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
	// Missing lists words that mark a row as failed.
	Missing []string
	// FindKeys looks for columns that name the rows. Key lists some, as Select takes them.
	FindKeys bool
	Key      []string
	// Visit, if set, sees each row's line number and text, without the empty cells at its end.
	Visit func(line int, cells []string)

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
func Read(files *array.Files, text io.Reader, options Options) (*array.Array, error) {
	data, err := files.Spool(func(w io.Writer) error {
		_, err := io.Copy(w, text)
		return err
	})
	if err != nil {
		return nil, err
	}
	l, err := findLayout(data, options)
	if err != nil {
		return nil, err
	}
	keys, err := options.Keys(l.names, l.width, func(at int) bool {
		return slices.ContainsFunc(l.rows, func(r record) bool { return artifacts.IsFraction(r.cell(at)) })
	})
	if err != nil {
		return nil, err
	}
	positions, err := options.Values(l.names, l.width, keys)
	if err != nil {
		return nil, err
	}
	if options.Choose == nil && l.hasIndex && positions[0] == 0 {
		return nil, fmt.Errorf("column 1 has no name, like the index that pandas writes; choose the columns, as in "+
			"--columns 2-%d", l.width)
	}
	p := parser{layout: l, options: options, positions: positions, keys: keys, failures: map[int]string{}}
	p.marks.stated = options.Decimal
	values, err := files.Spool(func(w io.Writer) error { return p.parse(w, newRecords(data, l.delimiter)) })
	if err != nil {
		return nil, err
	}
	if err := p.marks.check(l.delimiter); err != nil {
		return nil, err
	}
	a, err := array.Dense(values, array.Float64, []int{p.count, len(positions)}, false)
	if err != nil {
		return nil, err
	}
	if l.header != nil {
		a.Header = lists.Pick(nil, l.header, positions)
	}
	if l.names != nil {
		a.Labels = a.Header
	}
	a.Keys, a.Gaps, a.Failures = keys, p.gaps, p.failures
	a.Origin = l.String()
	if p.marks.comma.line > 0 {
		a.Origin += ", decimal commas"
	}
	return a, nil
}

// A parser turns the records of a table into rows of numbers.
type parser struct {
	layout
	options   Options
	positions []int
	marks     marks

	count    int
	keys     []array.Key
	gaps     []int
	failures map[int]string
}

func (p *parser) parse(w io.Writer, records *records) error {
	var raw []byte
	row := make([]float64, len(p.positions))
	for lineAbove := 0; ; {
		r, err := records.next()
		if errors.Is(err, io.EOF) {
			p.noteGaps(r.emptyAbove)
			return nil
		}
		if err != nil {
			return err
		}
		empty := r.emptyAbove
		if p.width == 1 && (p.count > 0 || p.headerLine > 0) { // where a blank line is an empty cell
			empty = r.line - lineAbove - 1
		}
		lineAbove = r.line
		if r.line < p.firstLine {
			continue
		}
		p.noteGaps(empty)
		if r.swallowsRow(p.delimiter, p.width) {
			return fmt.Errorf("line %d opens a double quote that takes in the rows below it; close it at the end of its cell", r.line)
		}
		if len(r.cells) > p.width || r.written < p.width && !p.options.isSheet {
			return fmt.Errorf("is ragged: line %d has %d values, where the table has %d columns", r.line, len(r.cells), p.width)
		}
		if err := p.numbers(row, r); err != nil {
			return err
		}
		for i := range p.keys {
			key := &p.keys[i]
			key.Values = append(key.Values, strings.Clone(r.cell(key.Column))) // or it would keep the whole line
		}
		if p.options.Visit != nil {
			p.options.Visit(r.line, r.cells)
		}
		raw = array.Float64.AppendFloats(raw[:0], row)
		if _, err := w.Write(raw); err != nil {
			return err
		}
		p.count++
	}
}

func (p *parser) noteGaps(n int) { p.gaps = append(p.gaps, slices.Repeat([]int{p.count}, n)...) }

// numbers reads the chosen cells of a record. In a row that is marked as failed, any that is no number is NaN.
func (p *parser) numbers(dst []float64, r record) (err error) {
	isMarked := func(at int) bool { return slices.Contains(p.options.Missing, r.cell(at)) }
	marked := slices.IndexFunc(p.positions, isMarked)
	if marked >= 0 {
		at := p.positions[marked]
		p.failures[p.count] = fmt.Sprintf("column %s holds %s", p.columnName(at), r.cell(at))
	}
	for i, at := range p.positions {
		dst[i], err = p.number(r, at)
		if err != nil && marked < 0 {
			return fmt.Errorf("line %d, column %s %w", r.line, p.columnName(at), err)
		}
		if err != nil {
			dst[i] = math.NaN()
		}
	}
	return nil
}

func (p *parser) number(r record, at int) (float64, error) {
	text := r.cell(at)
	value, ok := parseNumber(text)
	if !ok && isOverflow(text) {
		value, ok = math.NaN(), true
	}
	switch {
	case !ok:
		return 0, fmt.Errorf("holds %.40q, which is %w", text, ErrNotANumber)
	case !p.options.AllowNaN && (math.IsNaN(value) || math.IsInf(value, 0)):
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
