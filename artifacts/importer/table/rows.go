package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
)

// A parser turns the lines below a table's header into rows of numbers.
type parser struct {
	layout
	names   []string
	columns []column
	// constants holds the columns that are left out because their text never changes.
	constants []int
	mark      rune
	// status is the column that says which runs failed, or -1. hasOK says that it calls some "ok".
	status int
	hasOK  bool

	count, firstLine int
	keys             []array.Key
	gaps, passed     []int
	failures         map[int]string
}

// summary matches the label of a row that sums up those above it. A run may have one of the names in its group.
var summary = regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?totals?|sum|count|std\.?|std?\.? ?dev` +
	`|standard deviation|(mean|average|avg|median|min|max|minimum|maximum))(?: values?)?[.:]?$`)

func (p *parser) parse(w io.Writer, text *lines) error {
	var raw []byte
	var r record
	var doubtful string // a line that was passed over, which is right only if no row follows
	row := make([]float64, len(p.columns))
	for blank := 0; text.has(0); text.drop(r.lines) {
		r = text.record(r.cells, 0, p.delimiter)
		if len(r.cells) == 0 && (p.count > 0 || r.line > max(p.header.line, p.units.line) && p.header.line > 0) {
			if r.written > 1 || strings.Contains(r.text, `"`) {
				p.gaps = append(p.gaps, p.count)
			} else if p.width == 1 { // where a blank line is an empty cell
				blank++
			}
		}
		if len(r.cells) == 0 || r.line <= p.top {
			continue
		}
		if isRemark := p.isRemark(r); isRemark || p.isSummary(r) {
			p.passed, blank = append(p.passed, r.line), 0
			if doubtful == "" && p.mayBeRun(r, isRemark) {
				doubtful = fmt.Sprintf("line %d (%.40q)", r.line, r.text)
			}
			continue
		}
		if doubtful != "" {
			return fmt.Errorf("%s lies among the runs, and may be one; rename it if it is, or else delete it", doubtful)
		}
		p.gaps, blank = append(p.gaps, slices.Repeat([]int{p.count}, blank)...), 0
		if err := p.add(row, r); err != nil {
			return err
		}
		raw = array.Float64.AppendFloats(raw[:0], row)
		if _, err := w.Write(raw); err != nil {
			return err
		}
	}
	return text.err
}

// isRemark reports whether a line among the rows is none of them, and no trace of a failed one.
func (p *parser) isRemark(r record) bool {
	first := r.cells[0]
	switch digits := strings.TrimPrefix(first, "-"); {
	case digits != "" && '0' <= digits[0] && digits[0] <= '9' && (len(r.cells) > 1 || p.width == 1):
		return false
	case r.isComment() || p.titles[r.text] || p.isNumeric[0] && isWord(first) && comment.MatchString(first):
		return true
	case p.fits(r) && !p.isNumeric[0] && slices.ContainsFunc(r.cells[1:], isValue), isValue(first):
		return false
	case rule.MatchString(r.text):
		return true
	}
	words := strings.Fields(strings.Join(r.cells, " "))
	isLabelled := strings.ContainsAny(r.text, ":=")
	if slices.ContainsFunc(words, p.isFailure) || p.isFailure(first) || len(words) < 2 && !isLabelled {
		return false
	}
	if !isLabelled && p.width > 1 && p.namesIn(r) != nil { // a row with words, or the header of another table
		return false
	}
	if !p.isNumeric[0] { // so the line may start with a key
		return !p.fits(r) && (r.values() == 0 || isLabelled && p.delimiter == ' ')
	}
	isMostlyWords := 2*r.values() < len(r.cells) || 2*r.values() == len(r.cells) && p.delimiter == ' '
	return isMostlyWords && first != "" && (len(r.cells) != p.width || isLabelled)
}

// isSummary reports whether a row holds a total or the like. A run called max is told by a value beyond the others.
func (p *parser) isSummary(r record) bool {
	name, _, _ := strings.Cut(r.label(), " (")
	if p.count == 0 || p.options.KeepTotals || strings.ContainsFunc(name, unicode.IsDigit) {
		return false
	}
	label := summary.FindStringSubmatch(name)
	if label == nil || label[1] == "" || p.isNumeric[0] || p.rows[0].cells[0] == "" {
		return label != nil
	}
	return !slices.ContainsFunc(p.columns, func(c column) bool {
		value, ok := parseNumber(r.cell(c.at), p.mark)
		return ok && (value < c.low || value > c.high)
	})
}

// mayBeRun reports whether a line that looks like a remark or a summary could stand for a run.
func (p *parser) mayBeRun(r record, isRemark bool) bool {
	if !isRemark {
		label := summary.FindStringSubmatch(r.label())
		return label != nil && label[1] != "" && !p.isNumeric[0]
	}
	isMarked := r.isComment() || strings.ContainsAny(r.text, ":=#") || rule.MatchString(r.text)
	return p.options.Wanted != nil && !isMarked && !p.titles[r.text]
}

// failureIn returns why a row is marked as failed, or "". Beside "ok", any other status is a mark.
func (p *parser) failureIn(r record) string {
	for i := 0; p.options.Missing != nil && i < len(p.columns); i++ {
		if at := p.columns[i].at; p.isMarked(r.cell(at)) {
			return fmt.Sprintf("column %s holds %s", p.columnName(at), r.cell(at))
		}
	}
	if p.status < 0 {
		return ""
	}
	status := artifacts.Failure(r.cell(p.status))
	if p.hasOK || slices.ContainsFunc(strings.Fields(status), failure.MatchString) {
		return strings.Clone(status)
	}
	return ""
}

// add reads the chosen cells of a row. In one that is marked as failed, any that is no number is NaN.
func (p *parser) add(dst []float64, r record) (err error) {
	inCell := func(at int, err error) error {
		return fmt.Errorf("line %d, column %s holds %.40q, %w", r.line, p.columnName(at), r.cell(at), err)
	}
	failed := p.failureIn(r)
	switch {
	case r.isOpen:
		return fmt.Errorf("line %d opens a double quote that is not closed; close it at the end of its cell", r.line)
	case failed != "":
		p.failures[p.count] = failed
	case !p.fits(r):
		return fmt.Errorf("is ragged: line %d has %d values, where the table has %d columns",
			r.line, len(r.cells), p.width)
	}
	for _, at := range p.constants {
		if r.cell(at) != p.rows[0].cell(at) && failed == "" {
			return inCell(at, fmt.Errorf("which is %w", ErrNotANumber))
		}
	}
	for i := range p.columns {
		c := &p.columns[i]
		dst[i], err = p.value(c, r.cell(c.at))
		switch {
		case err != nil && failed == "":
			return inCell(c.at, err)
		case err != nil:
			dst[i] = math.NaN()
		case dst[i] < c.low || dst[i] > c.high:
			c.low, c.high = min(c.low, dst[i]), max(c.high, dst[i])
		}
	}
	for i := range p.keys {
		key := &p.keys[i]
		key.Values = append(key.Values, strings.Clone(r.cell(key.Column))) // or it would keep the whole line
	}
	if p.options.Visit != nil {
		p.options.Visit(r.line, r.cells)
	}
	p.firstLine = cmp.Or(p.firstLine, r.line)
	p.count++
	return nil
}

func (p *parser) value(c *column, text string) (float64, error) {
	if c.isPercent { // so 15% is 15 of the column's unit
		text = strings.TrimSpace(strings.TrimSuffix(text, "%"))
	}
	if c.isChoice {
		return p.choice(c, text)
	}
	if p.mark == 0 && strings.ContainsAny(text, ".,") && hasDigits(text) {
		usual, name, other := '.', "point", "comma"
		if p.delimiter == ';' {
			usual, name, other = ',', "comma", "point"
		}
		p.mark = decimalMark(text)
		if p.mark == 0 && !strings.ContainsRune(text, usual) {
			return 0, fmt.Errorf("which may be a fraction or thousands; say --decimal %s for a fraction, or "+
				"--decimal %s for thousands", other, name)
		}
		p.mark = cmp.Or(p.mark, usual)
	}
	value, ok := parseNumber(text, p.mark)
	switch {
	case !ok && isValue(text):
		return 0, fmt.Errorf("but the table's decimal mark is %q; use one decimal mark", p.mark)
	case !ok:
		return 0, fmt.Errorf("which is %w", ErrNotANumber)
	case !p.options.AllowNaN && (math.IsNaN(value) || math.IsInf(value, 0)):
		return 0, fmt.Errorf("which is %w", ErrNotFinite)
	}
	return value, nil
}
