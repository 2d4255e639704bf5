package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A block is the rows of numbers at the start of a table. It fixes the delimiter and the columns.
type block struct {
	delimiter rune
	width     int
	// above holds the lines over the first full row, without the empty ones. rows holds that and its like.
	above, rows []record
	// isNumeric says for each column whether a typical row has a number there.
	isNumeric []bool
	score     int
}

// A Tecplot zone in these forms has numbers that are no rows.
var notPoints = regexp.MustCompile(`(?i)\b(datapacking|zonetype|f)\s*=\s*(block|fe\w+)`)

// findBlock tries each delimiter on the head of a table, and returns the block with the most and cleanest rows.
func findBlock(text *lines, options Options) (best block, err error) {
	const mostLines, enoughRows, enoughBytes = 100_000, 1000, 1 << 20
	end := 0
	for rows, size := 0, 0; end < mostLines && text.has(end); end++ {
		if rows >= enoughRows || rows >= 8 && size > enoughBytes || end >= 3 && size > maxLineBytes {
			break
		}
		size += len(text.ahead[end])
		if end >= options.Header && text.ahead[end] != "" && !comment.MatchString(text.ahead[end]) {
			rows++
		}
	}
	candidates := "\t;|, " // of equals the first wins
	if options.Delimiter != 0 {
		candidates = string(options.Delimiter)
	} else if options.Decimal == ',' {
		candidates = "\t;| ,"
	}
	for _, delimiter := range candidates {
		var head []record
		for at := 0; at < end && text.err == nil; {
			r := text.record(nil, at, delimiter)
			at += r.lines
			if len(r.cells) > 0 {
				head = append(head, r)
			}
		}
		if b := blockOf(head, delimiter, options); b.score > best.score {
			best = b
		}
	}
	switch {
	case text.err != nil:
		return best, text.err
	case best.score == 0 && options.Header > 0:
		return best, fmt.Errorf("has no rows of numbers below line %d", options.Header)
	case best.score == 0:
		return best, errors.New("has no rows of numbers")
	}
	for _, r := range best.above {
		if form := notPoints.FindString(r.text); form != "" {
			return best, fmt.Errorf("line %d has %.40q; save an ordered zone in Tecplot's point format", r.line, form)
		}
	}
	return best, nil
}

// blockOf takes the rows with that number of cells which holds the most numbers.
func blockOf(head []record, delimiter rune, options Options) block {
	b := block{delimiter: delimiter}
	values := map[int]int{} // by line
	rows := slices.DeleteFunc(slices.Clone(head), func(r record) bool {
		// Unless the user says so, a line without the delimiter has none, and 1,5 is not one number.
		isUnsplit := r.written == 1 && (delimiter != ' ' || options.Decimal != ',' && isValue(r.text) &&
			strings.Contains(r.text, ","))
		if r.line > options.Header && (!isUnsplit || options.Delimiter != 0) && !r.isComment() {
			values[r.line] = r.values()
		}
		return values[r.line] == 0
	})
	if len(rows) == 0 {
		return b
	}
	cleanness := func(r record) int {
		switch {
		case values[r.line] == r.filled():
			return 200
		case isSetting(r.cells):
			return 1
		}
		return 100
	}
	numbers := func(r record) int { return values[r.line] * cleanness(r) }
	b.rows = commonest(rows, func(r record) int { return r.written }, numbers)
	for _, r := range b.rows {
		b.score += cleanness(r)
	}
	full := commonest(b.rows, func(r record) int { return values[r.line] }, numbers)
	typical := full[len(full)/2]
	b.width = len(typical.cells)
	for _, cell := range typical.cells {
		b.isNumeric = append(b.isNumeric, isValue(cell))
	}
	isFirst := func(r record) bool { return r.line == full[0].line }
	b.above, b.rows = head[:slices.IndexFunc(head, isFirst)], b.rows[slices.IndexFunc(b.rows, isFirst):]
	return b
}

// commonest returns the rows of the kind that has the greatest weight in all, and of equals the last.
func commonest(rows []record, kind, weight func(record) int) []record {
	weights, best := map[int]int{}, 0
	for _, r := range rows {
		weights[kind(r)] += weight(r)
		if weights[kind(r)] >= weights[best] {
			best = kind(r)
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return kind(r) != best })
}

func (b block) fits(r record) bool { return len(r.cells) <= b.width && b.width <= r.written }

// overNumbers returns the cells that lie in the columns of numbers.
func (b block) overNumbers(cells []string) (over []string) {
	for at, cell := range cells[:min(len(cells), len(b.isNumeric))] {
		if b.isNumeric[at] {
			over = append(over, cell)
		}
	}
	return over
}
