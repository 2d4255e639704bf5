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
	// titles holds the lines above the table, which may come again on each page.
	titles map[string]bool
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
	l.options, l.titles = options, map[string]bool{}
	if l.block, err = findBlock(text, options); err != nil {
		return l, err
	}
	l.above = slices.DeleteFunc(l.above, func(r record) bool {
		isStars := l.width > 1 && len(r.cells) == 1 && strings.Trim(r.text, "* ") == ""
		return isStars || rule.MatchString(comment.ReplaceAllString(r.text, "")) || strings.Trim(r.text, "#% \t") == ""
	})
	if options.Header > 0 {
		err = l.takeHeader(options.Header)
	} else if options.Header != NoHeader {
		err = l.findHeader()
	}
	if err != nil {
		return l, err
	}
	first := slices.IndexFunc(l.above, func(r record) bool {
		isTitle := l.header.line == 0 && l.isNumeric[0] && l.isName(r.cells[0])
		isBelow := r.line > max(l.header.line, l.units.line)
		return isBelow && (l.isRow(r) && !isTitle || l.header.line > 0 && options.Header == 0)
	})
	l.top = l.rows[0].line - 1
	if first >= 0 {
		l.top = l.above[first].line - 1
	}
	l.width = max(l.width, len(l.header.cells))
	for _, r := range l.above {
		l.titles[r.text] = r.line <= l.top && (r.line == l.header.line || !l.isRow(r))
	}
	if l.header.line == 0 {
		return l, l.checkHeadless()
	}
	isOtherRow := func(r record) bool { return r.line < l.header.line && r.values() == r.filled() }
	if options.Header == 0 && count(l.above, isOtherRow) > 1 {
		return l, fmt.Errorf("has other rows of numbers above line %d; keep one table in a file, or say "+
			"--header %[1]d to read the one below", l.header.line)
	}
	return l, nil
}

// takeHeader takes the line that the user names, and the words below it as units.
func (l *layout) takeHeader(line int) error {
	at := slices.IndexFunc(l.above, func(r record) bool { return r.line == line })
	if at < 0 {
		return fmt.Errorf("has no header on line %d", line)
	}
	if below := l.above[min(at+1, len(l.above)-1)]; below.line > line {
		if l.areUnits(below) || !below.isComment() && !l.isRow(below) && l.namesIn(below) != nil {
			l.setUnits(below)
		}
	}
	return l.setHeader(l.above[at])
}

// findHeader takes the nearest line that can name the columns, or the one above it if it holds their units.
func (l *layout) findHeader() error {
	var upper, lower record
	for i, r := range l.above {
		if tecplotNames.MatchString(r.text) { // whose list may go on in the next lines
			for j := i + 1; j < len(l.above) && strings.HasPrefix(strings.TrimSpace(l.above[j].text), `"`); j++ {
				r.text, r.line = r.text+" "+l.above[j].text, l.above[j].line
			}
			return l.setHeader(r)
		}
		// Words such as error and divergence tell of a failed run only below a header.
		isFirst := lower.line == 0 && !r.isComment() && r.values() == 0 && r.cell(0) != r.cell(1) &&
			l.namesIn(r) != nil && !slices.ContainsFunc(r.cells, l.isMarked)
		if isFirst || l.mayHead(i) || lower.isJustAbove(r) && l.areUnits(r) {
			upper, lower = lower, r
		}
	}
	areLetters := !slices.ContainsFunc(lower.cells, func(cell string) bool { return len(cell) > 1 })
	switch {
	case lower.line == 0:
		return nil
	case upper.line == 0, upper.isComment() && !lower.isComment() && areLetters:
	case upper.isJustAbove(lower) && l.areUnits(lower):
		l.setUnits(lower)
		return l.setHeader(upper)
	case upper.isComment() || l.namesIn(upper) == nil || fluentNames.MatchString(lower.text):
	case lower.isComment():
		return l.setHeader(upper)
	case upper.isJustAbove(lower) && upper.filled() == lower.filled() && l.namesIn(lower) != nil:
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
		"that has blanks, or say --header none to take the columns by position",
		r.line, strings.TrimSpace(r.text), l.width)
}

// mayHead reports whether a line above the block names its columns, or is laid out as if it did.
func (l layout) mayHead(i int) bool {
	r, below := l.above[i], l.above[i+1:]
	isText := func(r record) bool { return r.isComment() && !l.areUnits(r) }
	if l.isRow(r) || r.isComment() && slices.ContainsFunc(below, isText) { // only the last comment counts
		return false
	}
	names, spread := l.namesIn(r), wideGap.Split(strings.TrimSpace(comment.ReplaceAllString(r.text, "")), l.width+1)
	areNames := func(cells []string) bool {
		return count(cells, isWord) > 1 && !slices.ContainsFunc(cells, hasDigits) && !isSetting(cells)
	}
	switch {
	case r.isComment():
		return areNames(names) || names == nil && areNames(spread)
	case names != nil || l.delimiter != ' ' && r.written > 1:
		return names != nil || areNames(r.cells)
	}
	isSetApart := !r.isJustAbove(l.rows[0]) && (len(below) == 0 || !r.isJustAbove(below[0]))
	words := strings.FieldsFunc(r.text, func(c rune) bool { return strings.ContainsRune(" \t,;|", c) })
	isLongEnough := areNames(words) && (len(words) == l.width || l.delimiter == ' ' && len(words) >= l.width-1)
	return !strings.ContainsAny(r.text, ":=") && (areNames(spread) || isLongEnough && !isSetApart)
}

// hasDigits reports whether a cell is written as a number, which Na and Inf are not.
func hasDigits(cell string) bool { return strings.ContainsAny(cell, "0123456789") && isValue(cell) }

func (l layout) isMarked(cell string) bool { return slices.Contains(l.options.Missing, cell) }

func (l layout) isFailure(cell string) bool { return failure.MatchString(cell) || l.isMarked(cell) }

func (l layout) isName(cell string) bool { return isWord(cell) && !l.isFailure(cell) }

// isRow reports whether a line above the block belongs to it, as a failed or ragged row does.
func (l layout) isRow(r record) bool {
	if r.isComment() || l.areUnits(r) && r.values() == 0 {
		return false
	}
	over := l.overNumbers(r.cells)
	if l.fits(r) && len(r.cells) > 1 {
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
	isUnsplit, isMarked := r.written == 1, text != r.text
	if l.delimiter == ' ' || l.delimiter == '\t' && (isUnsplit || isMarked) || isUnsplit && isMarked {
		ways = append(ways, l.spacedNames(strings.TrimSpace(text), r.isComment())...)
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
func (l layout) spacedNames(text string, isComment bool) (ways [][]string) {
	words := spacedName.FindAllString(text, 2*l.width+1)
	words = slices.DeleteFunc(words, func(word string) bool { return word == "," })
	for i, word := range words {
		words[i] = strings.Trim(word, `", `)
	}
	if isSetting(words) && !isComment {
		return nil
	}
	if vectors := l.rows[0].vectors; vectors != nil {
		ways = append(ways, strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("() \t", c) }))
		if len(words) == len(vectors) {
			items := make([]quantity.Quantity, len(words))
			for i, n := range vectors {
				items[i].Name = words[i]
				if n > 1 {
					items[i].Components = []int{n}
				}
			}
			ways = append(ways, quantity.ColumnNames(items))
		}
	}
	spread := split(nil, wideGap.ReplaceAllString(text, "\t"), '\t').cells
	return append(ways, spread, words, split(nil, text, ',').cells)
}

// unitCells returns the cells of a line that may hold units, in which the last may be empty.
func (l layout) unitCells(r record) []string {
	if names := l.namesIn(r); names != nil || !l.fits(r) {
		return names
	}
	return r.cells
}

// areUnits reports whether most cells over the numbers are units and none is a number, or all cells are dashes.
func (l layout) areUnits(r record) bool {
	cells := l.unitCells(r)
	isPlain := func(cell string) bool { return cell == "" || cell == "-" || cell == "1" }
	over := slices.DeleteFunc(l.overNumbers(cells), isPlain)
	areDashes := slices.Contains(cells, "-") && count(cells, isPlain) == len(cells)
	return areDashes || 2*count(over, quantity.IsUnit) > len(over) && !slices.ContainsFunc(over, hasDigits)
}

func (l *layout) setUnits(r record) {
	l.units.line = r.line
	for _, cell := range l.unitCells(r) {
		if _, unit := quantity.SplitUnit("x " + cell); unit != "" && quantity.IsUnit(cell) {
			cell = unit
		}
		l.units.cells = append(l.units.cells, strings.Trim(cell, "-"))
	}
}
