package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"fnmflow/artifacts"
)

var word = regexp.MustCompile(`[\pL\d]+`)

// checkHeadless returns an error if a table in which no header was found may have one, or may be a lone column.
func (l layout) checkHeadless() error {
	isSplit := slices.ContainsFunc(l.rows, func(r record) bool { return !isValue(strings.TrimSpace(r.text)) })
	if l.delimiter == ',' && l.options.Delimiter == 0 && !isSplit {
		return fmt.Errorf("line %d may be two numbers or one with a comma in it; say --delimiter comma for two, or "+
			"--delimiter semicolon for one", l.rows[0].line)
	}
	first, next := l.rows[0], l.rows[min(1, len(l.rows)-1)]
	if n := len(l.above); n > 0 && l.isRow(l.above[n-1]) && l.fits(l.above[n-1]) && l.above[n-1].isJustAbove(first) {
		first, next = l.above[n-1], first
	}
	if l.options.Header != NoHeader && first.line != next.line && l.mayBeHeader(first, next) {
		return fmt.Errorf("line %d (%.30s) may be a header or data; say --header %[1]d or --header none",
			first.line, strings.Join(first.cells, " "))
	}
	wanted := map[string]bool{}
	for _, name := range l.options.Wanted {
		wanted[strings.ToLower(word.FindString(name))] = true
	}
	for _, r := range l.above {
		isNamed := func(word string) bool { return wanted[strings.ToLower(word)] }
		mayName := !r.isComment() || slices.ContainsFunc(word.FindAllString(r.text, -1), isNamed)
		if r.line <= l.top && len(wanted) > 0 && mayName {
			return l.unmatched(r)
		}
	}
	return nil
}

// mayBeHeader reports whether a row with numbers looks like the header of the next: it has names over numbers, or it
// numbers the columns, or it lists coordinates.
func (l layout) mayBeHeader(r, next record) bool {
	const fewestCoordinates = 8 // fewer may rise by chance
	if artifacts.IsKeyName(r.cells[0]) || slices.ContainsFunc(l.overNumbers(r.cells), l.isName) {
		return true
	}
	values, hasFraction := l.numbersIn(r)
	below, overFraction := l.numbersIn(next)
	rises, isEven := len(values) > 1, true
	for i := 1; i < len(values); i++ {
		step, first := values[i]-values[i-1], values[1]-values[0]
		rises = rises && step > 0
		isEven = isEven && math.Abs(step-first) <= 1e-3*first
	}
	areCoordinates := isEven && len(values) > 2 || len(values) >= fewestCoordinates && !slices.IsSorted(below)
	return !hasFraction && areCounts(values) || rises && (areCoordinates || !hasFraction && overFraction)
}

func (l layout) numbersIn(r record) (values []float64, hasFraction bool) {
	for _, cell := range l.overNumbers(r.cells) {
		if value, ok := anyNumber(cell); ok && cell != "" {
			values = append(values, value)
			hasFraction = hasFraction || strings.ContainsAny(cell, ".,")
		}
	}
	return values, hasFraction
}
