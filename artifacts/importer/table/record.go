package table

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A record is the cells of a line, or of several if a quoted cell spans them.
type record struct {
	line, lines int
	text        string
	// cells have no blanks around them. Of the number written, the empty ones at the end are dropped.
	cells   []string
	written int
	// vectors holds, if the line has numbers in brackets, the count of numbers in each outermost item.
	vectors []int
	// isOpen says that a cell starts with a quote that is not closed.
	isOpen bool
}

var (
	comment = regexp.MustCompile(`^\s*"?([#%!]+|//)\s*`)
	rule    = regexp.MustCompile(`^[\s|:+]*[-=_]{3}[-=_\s|:+]*$|^\x60{3}|^\x1a$`)
	failure = regexp.MustCompile(`(?i)^(\?+|no(t|ne)?|null|missing|err(or)?|time ?out|` +
		`(fail|crash|diverg|abort)\w*)[.:!]?$`)
)

// split divides text at a delimiter, where ' ' stands for any run of blanks.
func split(cells []string, text string, delimiter rune) record {
	r := record{text: text, cells: cells[:0]}
	ends := func(c byte) bool { return c == byte(delimiter) || c == '\t' && delimiter == ' ' }
	skipBlanks := func(at int) int {
		for at < len(text) && (text[at] == ' ' || text[at] == '\t' && delimiter != '\t') {
			at++
		}
		return at
	}
	filled := 0
	for at := skipBlanks(0); len(r.cells) <= maxColumns && (at < len(text) || delimiter != ' '); {
		quoted := quotedStart(text[at:])
		end := at + len(quoted)
		for end < len(text) && !ends(text[end]) {
			end++
		}
		cell := strings.TrimSpace(text[at:end])
		if quoted != "" && cell == quoted {
			cell = strings.TrimSpace(strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`))
		} else if strings.HasPrefix(cell, `"`) { // open if it has no end, or ends at the opening quote of another cell
			r.isOpen = r.isOpen || quoted == "" || strings.ContainsAny(quoted, "\n"+string(delimiter))
		}
		r.cells = append(r.cells, cell)
		if cell != "" {
			filled = len(r.cells)
		}
		if end == len(text) {
			break
		}
		at = skipBlanks(end + 1)
	}
	r.cells, r.written = r.cells[:filled], len(r.cells)
	if (delimiter == ' ' || delimiter == '\t') && strings.Contains(text, "(") {
		r.splitVectors()
	}
	return r
}

// quotedStart returns the start of text if that is in double quotes, within which two stand for one.
func quotedStart(text string) string {
	end := 0
	for end < len(text) && text[end] == '"' {
		length := strings.IndexByte(text[end+1:], '"')
		if length < 0 {
			return ""
		}
		end += length + 2
	}
	return text[:end]
}

// splitVectors gives each number a cell in a line such as 1 ((2 3) (4 5)).
func (r *record) splitVectors() {
	var cells []string
	var vectors []int
	depth := 0
	for field := range strings.FieldsSeq(r.text) {
		if depth == 0 {
			vectors = append(vectors, 0)
		}
		opened, closed := strings.Count(field, "("), strings.Count(field, ")")
		depth += opened - closed
		if cell := strings.Trim(field, "()"); cell != "" {
			if !isValue(cell) || opened*closed > 0 || len(cells) > maxColumns { // an accountant's (5) is no vector
				return
			}
			cells = append(cells, cell)
			vectors[len(vectors)-1]++
		}
	}
	if depth == 0 {
		r.cells, r.written, r.vectors = cells, len(cells), vectors
	}
}

func (r record) cell(at int) string {
	if at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

// label returns the first cell that is not empty.
func (r record) label() string { return cmp.Or(r.cells...) }

func (r record) values() int { return count(r.cells, isValue) }

func (r record) filled() int { return count(r.cells, func(cell string) bool { return cell != "" }) }

func (r record) isJustAbove(next record) bool { return r.line+r.lines == next.line }

// isSetting reports whether the cells start as in "Mach = 0.3" or "Nodes: 20".
func isSetting(cells []string) bool {
	return slices.ContainsFunc(cells[:min(len(cells), 3)], func(cell string) bool {
		return strings.HasSuffix(cell, ":") || strings.HasSuffix(cell, "=") || strings.HasPrefix(cell, ": ")
	})
}

func count[T any](list []T, is func(T) bool) (n int) {
	for _, item := range list {
		if is(item) {
			n++
		}
	}
	return n
}

// isComment reports whether the line starts with the mark of a comment, as #N/A and a run called #1 do not.
func (r record) isComment() bool {
	first := r.cell(0)
	if first == "" || !strings.ContainsAny(first[:1], "#%!/") || isValue(first) {
		return false
	}
	mark := comment.FindString(r.text)
	return mark != "" && (strings.TrimSpace(mark) != mark || len(r.cells) == 1 || r.values() == 0)
}
