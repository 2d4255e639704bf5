package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"fnmflow/artifacts/importer/array"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A choice is a column of text. While the rows are read, its number is a position among the values.
type choice struct {
	values []string
	// isOpen lets the table add to the values.
	isOpen bool
}

// findChoices marks the chosen columns that hold choices.
func (p *parser) findChoices() {
	p.choices = make([]*choice, len(p.positions))
	for i, at := range p.positions {
		if i < len(p.options.Choices) && p.options.Choices[i] != nil {
			p.choices[i] = &choice{values: p.options.Choices[i]}
		} else if p.options.FindChoices && p.names != nil && p.names[at] != "" && p.holdsChoice(at) {
			p.choices[i] = &choice{isOpen: true}
		}
	}
}

func (p *parser) holdsChoice(at int) bool {
	var cells []string
	for _, r := range p.rows {
		if !p.isMarked(r.cell(at)) && !summary.MatchString(r.label()) {
			cells = append(cells, r.cell(at))
		}
	}
	return at != p.status && AreChoices(cells)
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

// cellValue reads a cell of the ith chosen column. Letter case does not tell two choices apart.
func (p *parser) cellValue(i int, text string) (float64, error) {
	c := p.choices[i]
	if c == nil {
		return p.number(text)
	}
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

// withOneHots returns the table with a column for each value of each choice. Those that it found go in order.
func (p *parser) withOneHots(files *array.Files, read *array.Array) (*array.Array, error) {
	if !slices.ContainsFunc(p.choices, func(c *choice) bool { return c != nil }) {
		return read, nil
	}
	var sources []int    // the column that each new one comes from
	var levels []float64 // and the position that makes it 1
	var labels, names []string
	for i, c := range p.choices {
		name := p.header.cell(p.positions[i])
		if c == nil {
			sources, levels, labels = append(sources, i), append(levels, 0), append(labels, name)
			continue
		}
		h := quantity.OneHot{Name: name, Values: slices.Clone(c.values)}
		if c.isOpen {
			slices.SortFunc(h.Values, func(a, b string) int {
				return strings.Compare(strings.ToLower(a), strings.ToLower(b))
			})
		}
		for _, value := range h.Values {
			sources, levels = append(sources, i), append(levels, float64(slices.Index(c.values, value)))
		}
		labels, names = append(labels, h.Labels()...), append(names, name)
	}
	data, err := files.Spool(func(w io.Writer) error { return p.writeOneHots(w, read, sources, levels) })
	if err != nil {
		return nil, err
	}
	a, err := array.Dense(data, array.Float64, []int{read.Rows(), len(sources)}, false)
	if err != nil {
		return nil, err
	}
	if read.Labels != nil {
		a.Labels, a.Header, a.Choices = labels, labels, names
	}
	if read.Units != nil {
		a.Units = lists.Pick(nil, read.Units, sources)
	}
	a.Keys, a.Gaps, a.Failures, a.Origin = read.Keys, read.Gaps, read.Failures, read.Origin
	return a, nil
}

func (p *parser) writeOneHots(w io.Writer, read *array.Array, sources []int, levels []float64) error {
	var raw []byte
	var wide []float64
	row := make([]float64, read.RowSize())
	for i := range read.Rows() {
		if err := read.Read(row, i); err != nil {
			return err
		}
		wide = lists.Pick(wide[:0], row, sources)
		for j, v := range wide {
			if p.choices[sources[j]] != nil {
				wide[j] = 1 - min(math.Abs(v-levels[j]), 1) // which keeps NaN
			}
		}
		raw = array.Float64.AppendFloats(raw[:0], wide)
		if _, err := w.Write(raw); err != nil {
			return err
		}
	}
	return nil
}
