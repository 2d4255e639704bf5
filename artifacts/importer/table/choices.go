package table

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

func (p *parser) holdsChoice(at int) bool {
	var cells []string
	for _, r := range p.rows {
		if !p.isMarked(r.cell(at)) && !summary.MatchString(r.label()) {
			cells = append(cells, r.cell(at))
		}
	}
	return at != p.status && p.name(at) != "" && AreChoices(cells)
}

// AreChoices reports whether the cells of a column are words that repeat. Numbers with a slip among them are not, nor
// are names or remarks.
func AreChoices(cells []string) bool {
	words, filled, hasLetter := map[string]bool{}, 0, false
	for _, cell := range cells {
		if hasDigits(cell) {
			return false
		}
		if mayBeChoice(cell) {
			words[strings.ToLower(cell)] = true
			hasLetter = hasLetter || unicode.IsLetter([]rune(cell)[0])
			filled++
		}
	}
	const few = 3
	return hasLetter && 2*filled > len(cells) && len(words) <= min(max(2*filled/3, few), filled-1)
}

// mayBeChoice reports whether a cell is a word that does not tell of a failed run.
func mayBeChoice(cell string) bool {
	isNone := strings.EqualFold(cell, "no") || strings.EqualFold(cell, "none")
	return isNone || isWord(cell) && !failure.MatchString(cell)
}

// choice reads a cell of a choice. Letter case does not tell two values apart.
func (p *parser) choice(c *column, text string) (float64, error) {
	at := slices.IndexFunc(c.values, func(value string) bool { return strings.EqualFold(value, text) })
	if number, ok := anyNumber(text); at < 0 && ok { // a spreadsheet may have made 4.70 of 4.7
		at = slices.IndexFunc(c.values, func(value string) bool {
			other, ok := parseNumber(value, '.')
			return ok && other == number
		})
	}
	switch {
	case at >= 0:
		return float64(at), nil
	case !c.isOpen:
		return 0, fmt.Errorf("which is none of the choices %s", lists.Quote(c.values))
	case hasDigits(text):
		return 0, errors.New("which is a number among words")
	case p.isMarked(text), p.options.AllowNaN && !isWord(text):
		return math.NaN(), nil
	case !mayBeChoice(text):
		return 0, fmt.Errorf("which is no choice, and %w", ErrNotANumber)
	case len(c.values) == quantity.MaxChoices:
		return 0, fmt.Errorf("which is %w, and a choice has up to %d values", ErrNotANumber, quantity.MaxChoices)
	}
	c.values = append(c.values, strings.Clone(text))
	return float64(len(c.values) - 1), nil
}

// order lists the positions of a choice's values as the user gave them, or else in the order of the alphabet.
func (c column) order() []int {
	return lists.Order(c.values, func(a, b string) int {
		if !c.isOpen {
			return 0
		}
		return strings.Compare(strings.ToLower(a), strings.ToLower(b))
	})
}

// writeOneHots copies the rows, with a column for each value of each choice.
func (p *parser) writeOneHots(w io.Writer, rows *io.SectionReader) error {
	levels := make([][]int, len(p.columns)) // the position that makes each new column 1
	for i, c := range p.columns {
		levels[i] = c.order()
	}
	narrow, row, wide := bufio.NewReader(rows), make([]float64, len(p.columns)), []float64{}
	for range p.count {
		err := binary.Read(narrow, binary.LittleEndian, row)
		wide = wide[:0]
		for i, v := range row {
			if !p.columns[i].isChoice {
				wide = append(wide, v)
			}
			for _, level := range levels[i] {
				wide = append(wide, 1-min(math.Abs(v-float64(level)), 1)) // which keeps NaN
			}
		}
		if err := cmp.Or(err, binary.Write(w, binary.LittleEndian, wide)); err != nil {
			return err
		}
	}
	return nil
}
