package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const maxLineBytes = 64 << 20

// A record is a line that is not blank.
type record struct {
	line int
	// cells have no blanks around them. Of the number written, the empty ones at the end are dropped.
	cells   []string
	written int
	// emptyAbove counts the rows of empty cells since the record before. At io.EOF, it is all that is set.
	emptyAbove int
}

// records reads a table's lines from its start.
type records struct {
	limit  io.LimitedReader
	reader *csv.Reader
}

func newRecords(data *io.SectionReader, delimiter rune) *records {
	text := transform.NewReader(io.NewSectionReader(data, 0, data.Size()), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	if delimiter == ' ' {
		text = transform.NewReader(text, runes.Map(func(r rune) rune {
			if r == '\t' {
				return ' '
			}
			return r
		}))
	}
	r := &records{limit: io.LimitedReader{R: text}}
	r.reader = csv.NewReader(&r.limit)
	r.reader.Comma, r.reader.FieldsPerRecord, r.reader.LazyQuotes = delimiter, -1, true
	r.reader.TrimLeadingSpace = delimiter != '\t'
	return r
}

// next returns the next record, or io.EOF.
func (r *records) next() (record, error) {
	for empty := 0; ; {
		r.limit.N = maxLineBytes
		cells, err := r.reader.Read()
		switch {
		case r.limit.N == 0:
			return record{}, fmt.Errorf("has a line of more than %d bytes, which is the limit", maxLineBytes)
		case errors.Is(err, io.EOF):
			return record{emptyAbove: empty}, err
		case err != nil:
			return record{}, fmt.Errorf("cannot be read: %w", err)
		}
		filled := 0
		for i, cell := range cells {
			if strings.Contains(strings.TrimSpace(cell), "\r") {
				return record{}, errors.New("is no text, or ends its lines with CR alone; save a table with LF or CRLF")
			}
			if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
				filled = i + 1
			}
		}
		if filled > 0 {
			line, _ := r.reader.FieldPos(0)
			return record{line, cells[:filled], len(cells), empty}, nil
		}
		if len(cells) > 1 || r.reader.Comma == ' ' { // a line of blanks has no cells otherwise
			empty++
		}
	}
}

func (r record) cell(at int) string {
	if at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

// numbers returns the values of the cells that are written as numbers, or as missing ones.
func (r record) numbers() []float64 {
	var values []float64
	for _, cell := range r.cells {
		if value, ok := parseNumber(cell); ok && cell != "" {
			values = append(values, value)
		}
	}
	return values
}

// isOverflow reports whether a cell holds the asterisks that Fortran prints for a number that does not fit.
func isOverflow(cell string) bool { return len(cell) > 1 && strings.Trim(cell, "*") == "" }

var failureWord = regexp.MustCompile(`(?i)^(\?+|none|null|missing|err(or)?|time ?out|(fail|crash|diverg|abort)\w*)$`)

// holdsOnly reports whether each cell that is not empty is one of the words, or satisfies is.
func (r record) holdsOnly(words []string, is func(cell string) bool) bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool {
		return cell != "" && !is(cell) && !slices.Contains(words, cell)
	})
}

func (r record) isComment() bool { return r.cells[0] == "#" || strings.HasPrefix(r.cells[0], "# ") }

// uncommented returns the record without the "#" that NumPy and gnuplot write before a header.
func (r record) uncommented() record {
	first, isMarked := strings.CutPrefix(r.cells[0], "#")
	switch {
	case !isMarked:
	case first != "":
		r.cells = append([]string{strings.TrimSpace(first)}, r.cells[1:]...)
	case len(r.cells) > 1:
		r.cells, r.written = r.cells[1:], r.written-1
	}
	return r
}

// swallowsRow reports whether a cell of several lines holds a row of the table, as it does after a stray quote.
func (r record) swallowsRow(delimiter rune, width int) bool {
	for _, cell := range r.cells {
		_, below, _ := strings.Cut(cell, "\n")
		for line := range strings.Lines(below) {
			inner := record{cells: strings.Split(strings.TrimSpace(line), string(delimiter))}
			if delimiter == ' ' {
				inner.cells = strings.Fields(line)
			}
			if len(inner.cells) >= width-1 && len(inner.numbers()) > 0 {
				return true
			}
		}
	}
	return false
}
