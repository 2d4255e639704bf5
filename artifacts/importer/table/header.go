package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fnmflow/quantity"
)

// A layout is a block, and what the lines above it say.
type layout struct {
	block
	options Options
	// header and units have a cell for each column, if they are there. Rows may start below line top.
	header, units record
	top           int
}

var (
	tecplotNames = regexp.MustCompile(`(?i)^\s*variables\s*=`)
	fluentNames  = regexp.MustCompile(`^\s*\((".*")\s*\)\s*$`)
	wideGap      = regexp.MustCompile(`\s{2,}|\t`)
	// spacedName matches a name between blanks, which may be quoted or go on as in T (K) @ t=0, p=1.
	spacedName = regexp.MustCompile(`"[^"]*"|(\([^)]*\)|\[[^\]]*\])+|(\([^)]*\)|\[[^\]]*\]|[^\s"])+` +
		`( \([^)]*\)| \[[^\]]*\])?( @ (\d+: )?[^\s,]+(, [^\s,]+=[^\s,]+)*)?`)
)

// findLayout reads the lines above the block against its columns.
func findLayout(text *lines, options Options) (l layout, err error) {
	l.options = options
	if l.block, err = findBlock(text, options); err != nil {
		return l, err
	}
	l.above = slices.DeleteFunc(l.above, func(r record) bool {
		isStars := l.width > 1 && len(r.cells) == 1 && strings.Trim(r.text, "* ") == ""
		return isStars || rule.MatchString(comment.ReplaceAllString(r.text, "")) || strings.Trim(r.text, "#% \t") == ""
	})
	if options.Header != NoHeader {
		if err := l.findHeader(); err != nil {
			return l, err
		}
	}
	l.top = max(l.header.line, l.units.line)
	first := slices.IndexFunc(l.above, func(r record) bool {
		isTitle := l.header.line == 0 && l.isNumeric[0] && l.isName(r.cells[0])
		return r.line > l.top && (l.isRow(r) && !isTitle || l.header.line > 0 && options.Header == 0)
	})
	if first >= 0 {
		l.top = l.above[first].line - 1
	} else {
		l.top = l.rows[0].line - 1
	}
	if l.header.line == 0 {
		return l, l.checkHeadless()
	}
	l.width = len(l.header.cells)
	return l, nil
}

// findHeader takes the nearest line that can name the columns, or the one above it if it holds their units.
func (l *layout) findHeader() error {
	var heads []record
	for i, r := range l.above {
		if tecplotNames.MatchString(r.text) && r.line >= l.options.Header {
			for j := i + 1; j < len(l.above) && strings.HasPrefix(strings.TrimSpace(l.above[j].text), `"`); j++ {
				r.text += " " + l.above[j].text
				r.line = l.above[j].line
			}
			return l.setHeader(r)
		}
		isUnderStated := len(heads) == 1 && heads[0].line == l.above[max(i-1, 0)].line && !r.isComment() && !l.isRow(r)
		isFound := l.options.Header == 0 && l.mayHead(i)
		if r.line == l.options.Header || isFound || heads != nil && l.areUnits(r) || l.options.Header > 0 && isUnderStated {
			heads = append(heads, r)
		}
	}
	if l.options.Header > 0 && (heads == nil || heads[0].line != l.options.Header) {
		return fmt.Errorf("has no header on line %d", l.options.Header)
	} else if heads == nil {
		return nil
	}
	if l.options.Header > 0 {
		heads = heads[:min(len(heads), 2)]
	}
	upper, lower := heads[max(len(heads)-2, 0)], heads[len(heads)-1]
	filled := func(r record) int { return count(r.cells, func(cell string) bool { return cell != "" }) }
	switch {
	case upper.line == lower.line:
	case l.options.Header > 0, l.areUnits(lower) && upper.line+upper.lines == lower.line:
		l.units = record{line: lower.line, cells: l.unitsIn(lower)}
		return l.setHeader(upper)
	case upper.isComment() || l.namesIn(upper) == nil || fluentNames.MatchString(lower.text):
	case lower.isComment():
		return l.setHeader(upper)
	case upper.line+upper.lines == lower.line && filled(upper) == filled(lower) && l.namesIn(lower) != nil:
		return fmt.Errorf("lines %d and %d may each be the header; say --header %[2]d if the first is a title, or "+
			"--header %[1]d if the second holds units", upper.line, lower.line)
	}
	return l.setHeader(lower)
}

func (l *layout) setHeader(r record) error {
	l.header = record{line: r.line, cells: l.namesIn(r)}
	if l.header.cells == nil {
		return l.unmatched(r)
	}
	return nil
}

func (l layout) unmatched(r record) error {
	return fmt.Errorf("line %d (%.40q) does not name each of the %d columns; correct it, with quotes around a name "+
		"that has blanks, or say --header none to take the columns by position", r.line, strings.TrimSpace(r.text), l.width)
}

// mayHead reports whether a line above the block names its columns, or is laid out as if it did.
func (l layout) mayHead(i int) bool {
	r := l.above[i]
	names := l.namesIn(r)
	if r.isComment() { // only the last one counts, or the one above the units
		isLast := !slices.ContainsFunc(l.above[i+1:], func(r record) bool { return r.isComment() && !l.areUnits(r) })
		return isLast && len(names) > 1 && !slices.ContainsFunc(names, hasDigits)
	}
	if names != nil || l.delimiter != ' ' {
		return !l.isRow(r) && (names != nil || count(r.cells, isWord) > 1 && !slices.ContainsFunc(r.cells, hasDigits))
	}
	next := l.rows[0].line
	if i+1 < len(l.above) {
		next = l.above[i+1].line
	}
	isSetApart := next > r.line+1 && !wideGap.MatchString(strings.TrimSpace(r.text))
	return !isSetApart && r.values() == 0 && !strings.ContainsAny(r.text, ":=") && len(r.cells) >= max(l.width-1, 2)
}

// hasDigits reports whether a cell is written as a number, which Na and Inf are not.
func hasDigits(cell string) bool { return strings.ContainsAny(cell, "0123456789") && isValue(cell) }

func (l layout) isFailure(cell string) bool {
	return failure.MatchString(cell) || slices.Contains(l.options.Missing, cell)
}

func (l layout) isName(cell string) bool { return isWord(cell) && !l.isFailure(cell) }

// isRow reports whether a line above the block belongs to it, as a failed or ragged row does.
func (l layout) isRow(r record) bool {
	if r.isComment() || l.areUnits(r) && r.values() == 0 {
		return false
	}
	over := l.overNumbers(r.cells)
	if l.fits(r) && (len(r.cells) > 1 || l.isNumeric[0] && !l.isName(r.cells[0])) {
		return slices.ContainsFunc(over, hasDigits) || !slices.ContainsFunc(over, l.isName)
	}
	return !l.isName(r.cells[0]) && 2*count(r.cells, l.isName) <= len(r.cells) && r.cells[0] != ""
}

// namesIn returns the first way to divide a line that gives a name to each column, or nil.
func (l layout) namesIn(r record) []string {
	text := fluentNames.ReplaceAllString(tecplotNames.ReplaceAllString(r.text, ""), "$1")
	isPercent := strings.HasPrefix(r.cell(0), "%") && strings.HasPrefix(r.cell(1), "%") // as in %Cr,%Ni
	if r.isComment() && !isPercent && (r.cells[0] != "#" || l.delimiter == ' ') && !strings.HasPrefix(text, `"`) {
		text = comment.ReplaceAllString(text, "")
	}
	var ways [][]string
	if l.delimiter != ' ' {
		ways = append(ways, split(nil, oneLine.Replace(text), l.delimiter).cells)
	}
	if l.delimiter == ' ' || l.delimiter == '\t' && (r.written == 1 || r.isComment()) || text != r.text && r.written == 1 {
		ways = append(ways, l.spacedNames(strings.TrimSpace(text))...)
	}
	for _, names := range ways {
		// A column may be named although it is empty in most rows.
		if l.width <= len(names) && len(names) <= l.rows[0].written {
			return names
		}
	}
	return nil
}

// spacedNames returns the ways to divide names that stand over columns between blanks.
func (l layout) spacedNames(text string) (ways [][]string) {
	words := spacedName.FindAllString(text, l.width+l.width+1)
	words = slices.DeleteFunc(words, func(word string) bool { return word == "," })
	for i, word := range words {
		words[i] = strings.Trim(word, `", `)
	}
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, ":") || word == "=" }) {
		return nil
	}
	if vectors := l.rows[0].vectors; vectors != nil {
		ways = append(ways, strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("() \t", c) }))
		if len(words) == len(vectors) {
			var items []quantity.Quantity
			for i, n := range vectors {
				items = append(items, quantity.Quantity{Name: words[i], Components: []int{n}[:min(max(n-1, 0), 1)]})
			}
			ways = append(ways, quantity.ColumnNames(items))
		}
	}
	return append(ways, split(nil, wideGap.ReplaceAllString(text, "\t"), '\t').cells, words, split(nil, text, ',').cells)
}

func (l layout) unitsIn(r record) (units []string) {
	cells := l.namesIn(r)
	if cells == nil && l.fits(r) {
		cells = r.cells
	}
	for _, cell := range cells {
		if _, unit := quantity.SplitUnit("_ " + cell); unit != "" {
			cell = unit
		}
		units = append(units, cell)
	}
	return units
}

// areUnits reports whether most cells over the numbers are units, and no others are numbers.
func (l layout) areUnits(r record) bool {
	cells := l.namesIn(r)
	if cells == nil && l.fits(r) {
		cells = r.cells
	}
	over := slices.DeleteFunc(l.overNumbers(cells), func(cell string) bool { return slices.Contains(noUnit, cell) })
	return 2*count(over, quantity.IsUnit) > len(over) && !slices.ContainsFunc(over, hasDigits)
}

var noUnit = []string{"", "-", "1"}
