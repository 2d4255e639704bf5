package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"fnmflow/artifacts"
)

// The layout is told from the head of a table: this many records, or fewer once they have this many cells.
const (
	headRecords = 100
	headCells   = 1 << 18
)

// A layout says where the numbers of a table are.
type layout struct {
	delimiter             rune
	headerLine, firstLine int
	width                 int
	// names is the header, unless that holds only numbers.
	names  []string
	header []string
	// rows are the first of the data.
	rows []record
	// hasIndex says that the header leaves its first cell empty.
	hasIndex bool
}

func (l layout) String() string {
	text := "table"
	for name, delimiter := range delimiters {
		if delimiter == l.delimiter && l.width > 1 {
			text = name + "-separated table"
		}
	}
	if l.headerLine == 0 {
		return fmt.Sprintf("%s, no header, data from line %d", text, l.firstLine)
	}
	return fmt.Sprintf("%s, header on line %d, data from line %d", text, l.headerLine, l.firstLine)
}

func findLayout(data *io.SectionReader, options Options) (l layout, err error) {
	var head []record
	if l.delimiter, head, err = findDelimiter(data, options); err != nil {
		return l, err
	}
	header, rows, err := splitHead(head, options.Header, options.Missing)
	if err != nil {
		return l, err
	}
	l.rows, l.firstLine, l.width = rows, rows[0].line, widthOf(rows)
	if above := len(head) - len(rows) - 1; header == nil && options.Header == 0 && above >= 0 {
		if header, err = l.lastResort(head[above], rows); err != nil {
			return l, err
		}
	}
	if header == nil {
		if options.Delimiter == 0 && l.delimiter == ',' && !slices.ContainsFunc(rows, func(r record) bool { return !r.mayBeOneNumber() }) {
			return l, fmt.Errorf("line %d may be two integers or one number with a decimal comma; say --delimiter comma or --delimiter semicolon", l.firstLine)
		}
		return l, nil
	}
	if bare := header.uncommented(); len(bare.cells) >= l.width {
		header = &bare
	}
	l.headerLine, l.width, l.hasIndex = header.line, len(header.cells), header.cells[0] == ""
	l.header = header.cells
	if len(header.numbers()) < len(slices.DeleteFunc(slices.Clone(header.cells), func(name string) bool { return name == "" })) {
		l.names = header.cells
	}
	return l, nil
}

// lastResort looks at the line above a table that seems to have no header. It returns that line if it is a comment with a
// word for each column, and an error if it seems to name all columns but one, as R writes it.
func (l layout) lastResort(above record, rows []record) (*record, error) {
	names := above.uncommented()
	switch {
	case len(names.numbers()) > 0:
	case above.isComment() && len(names.cells) == l.width && l.width > 1:
		return &above, nil
	case above.cells[0] == "#" && len(above.cells) == l.width && l.delimiter != ' ': // a column of row numbers
		return &above, nil
	case above.isComment() || len(names.cells) != l.width-1 || l.width < 3:
	case l.delimiter != ' ' || rows[0].cells[0] == "1": // between blanks, any title has several cells
		return nil, fmt.Errorf("line %d has %d names for %d columns; name each column, or say --header none to pass over it",
			above.line, len(names.cells), l.width)
	}
	return nil, nil
}

// findDelimiter returns the delimiter under which the head has the most numbers, and that head.
func findDelimiter(data *io.SectionReader, options Options) (best rune, bestHead []record, err error) {
	// Of equals the first wins. 1,5;2,5 has two numbers under the comma too, and a lone column has no delimiter.
	candidates := []rune{'\t', ';', '|', ',', ' '}
	if options.Delimiter != 0 {
		candidates = []rune{options.Delimiter}
	}
	most := 0
	for _, delimiter := range candidates {
		if delimiter == ',' && options.Decimal == ',' && options.Delimiter == 0 {
			continue
		}
		head, err := readHead(newRecords(data, delimiter))
		if err != nil {
			return 0, nil, err
		}
		// Only the second half counts, as a title may have more numbers than a short table.
		count := 0
		for _, r := range head[len(head)/2:] {
			count += len(r.numbers())
		}
		if count > most {
			best, bestHead, most = delimiter, head, count
		}
	}
	if most == 0 {
		return 0, nil, errors.New("has no rows of numbers, and is not NumPy, PyTorch, MATLAB, HDF5, Parquet or Arrow")
	}
	return best, bestHead, nil
}

func readHead(records *records) (head []record, err error) {
	const least = 4 // a title, a header and two rows
	for cells := 0; len(head) < least || len(head) < headRecords && cells < headCells; {
		r, err := records.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		head, cells = append(head, r), cells+len(r.cells)
	}
	return head, nil
}

// widthOf returns the commonest number of cells among records, and of equals the last.
func widthOf(records []record) int {
	counts, width := map[int]int{}, 0
	for _, r := range records {
		if counts[len(r.cells)]++; counts[len(r.cells)] >= counts[width] {
			width = len(r.cells)
		}
	}
	return width
}

// splitHead returns the header, or nil, and the rows of data, at least one. What lies above them is titles.
// A failed run may have words or asterisks in place of its numbers, and is neither a title nor a row of units.
func splitHead(head []record, headerLine int, missing []string) (header *record, rows []record, err error) {
	hasNumbers := func(r record) bool { return !r.isComment() && len(r.numbers()) > 0 }
	if headerLine > 0 {
		at := slices.IndexFunc(head, func(r record) bool { return r.line == headerLine })
		first := slices.IndexFunc(head[at+1:], func(r record) bool { // a row of units may come between
			hasFailed := r.holdsOnly(missing, isOverflow) || r.holdsOnly(nil, failureWord.MatchString)
			return hasNumbers(r) || hasFailed && at >= 0 && r.written >= len(head[at].uncommented().cells)
		})
		if at < 0 || first < 0 {
			return nil, nil, fmt.Errorf("has no header on line %d with rows of numbers below it", headerLine)
		}
		return &head[at], head[at+1+first:], nil
	}
	numbered := slices.DeleteFunc(slices.Clone(head), func(r record) bool { return !hasNumbers(r) })
	width := widthOf(numbered)
	// A title may hold numbers too, but it starts with a word and does not have the width of the table.
	first := slices.IndexFunc(head, func(r record) bool {
		_, startsWithNumber := parseNumber(r.cells[0])
		return hasNumbers(r) && (startsWithNumber || len(r.cells) == width)
	})
	if first < 0 {
		return nil, nil, errors.New("has no rows of numbers")
	}
	for first > 0 && len(head[first-1].cells) == width && head[first-1].holdsOnly(missing, isOverflow) {
		first--
	}
	rows = head[first:]
	if headerLine == NoHeader {
		return nil, rows, nil
	}
	above := slices.DeleteFunc(slices.Clone(head[:first]), func(r record) bool { return r.isComment() || len(r.cells) < width })
	if exact := slices.DeleteFunc(slices.Clone(above), func(r record) bool { return len(r.cells) != width }); len(exact) > 0 {
		above = exact
	} else if len(above) > 0 && above[len(above)-1].written != rows[0].written {
		above = nil // a title of many words
	}
	switch {
	case len(above) > 1:
		return nil, nil, fmt.Errorf("lines %d and %d may each be the header; say which, as in --header %[1]d", above[0].line, above[1].line)
	case len(above) == 1:
		return splitHead(head, above[0].line, missing) // no row with numbers below the header is a title
	case len(rows) > 1 && hasNumbers(rows[0]) && rows[0].mayHead(rows[1]):
		return nil, nil, fmt.Errorf("line %d (%.30s) may be a header or data; say --header %[1]d or --header none",
			rows[0].line, strings.Join(rows[0].cells, " "))
	}
	return nil, rows, nil
}

// mayHead reports whether a row with numbers looks like the header of the next: it has words where the next has
// numbers, or it numbers the columns, or it lists coordinates.
func (r record) mayHead(next record) bool {
	const fewestCoordinates = 8 // fewer may rise by chance
	for i, cell := range r.cells[:min(len(r.cells), len(next.cells))] {
		_, isNumber := parseNumber(cell)
		if _, overNumber := parseNumber(next.cells[i]); overNumber && !isNumber {
			return true
		}
	}
	if artifacts.IsKeyName(r.cells[0]) {
		return true
	}
	values, below := r.numbers(), next.numbers()
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = values[i+1] - values[i]
	}
	hasFraction := func(r record) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") })
	}
	isEven := func(step, tolerance float64) bool {
		return !slices.ContainsFunc(steps, func(s float64) bool { return !(math.Abs(s-step) <= tolerance*step) })
	}
	rises := len(steps) > 0 && slices.Min(steps) > 0
	switch {
	case !hasFraction(r) && (values[0] == 0 || values[0] == 1) && isEven(1, 0):
		return true
	case !hasFraction(r) && hasFraction(next) && rises:
		return true
	case len(steps) > 1 && rises && isEven(steps[0], 1e-3):
		return true
	}
	return len(values) >= fewestCoordinates && rises && !slices.IsSorted(below)
}

// mayBeOneNumber reports whether a row that was split at commas may be one number with a decimal comma.
func (r record) mayBeOneNumber() bool {
	_, ok := parseNumber(strings.Join(r.cells, "."))
	return ok && !strings.ContainsAny(r.cells[0], ".,")
}
