package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/quantity"
)

// A column is one of those that are read.
type column struct {
	at        int
	isPercent bool
	// low and high bound its numbers so far.
	low, high float64
	// A choice holds text, which is read as a position among its values. isOpen lets the table add to them.
	isChoice, isOpen bool
	values           []string
}

// chooseColumns finds the status, the keys, the columns to read and their decimal mark.
func (p *parser) chooseColumns() error {
	if slices.ContainsFunc(p.header.cells, isWord) {
		p.names = p.header.cells
	}
	if p.options.FindKeys {
		p.findStatus()
		if err := p.findKeys(); err != nil {
			return err
		}
	}
	positions, err := p.options.Pick(p.names, p.width)
	if p.options.Choose == nil && count(positions, p.isKey) < p.width {
		positions = slices.DeleteFunc(positions, p.isKey)
	}
	for i, key := range p.keys {
		p.keys[i].IsValue = slices.Contains(positions, key.Column)
	}
	if p.options.Choose == nil {
		positions, err = p.withoutIdle(positions)
	}
	for i, at := range positions {
		_, unit := quantity.SplitUnit(p.header.cell(at))
		c := column{at: at, isPercent: unit == "%" || p.units.cell(at) == "%", low: math.Inf(1), high: math.Inf(-1)}
		if i < len(p.options.Choices) {
			c.values = p.options.Choices[i]
		}
		c.isOpen = c.values == nil && p.options.FindChoices && p.holdsChoice(at)
		c.isChoice = c.isOpen || c.values != nil
		p.columns = append(p.columns, c)
	}
	for _, r := range p.rows {
		for i := 0; p.mark == 0 && i < len(p.columns); i++ {
			if !p.columns[i].isChoice {
				p.mark = decimalMark(r.cell(p.columns[i].at))
			}
		}
	}
	return err
}

// anyRow reports whether a column has such a cell in the head of the table.
func (p *parser) anyRow(at int, is func(cell string) bool) bool {
	return slices.ContainsFunc(p.rows, func(r record) bool { return is(r.cell(at)) })
}

// findStatus looks for a column of words called status.
func (p *parser) findStatus() {
	at := slices.IndexFunc(p.names, func(name string) bool { return strings.EqualFold(name, "status") })
	if at >= len(p.isNumeric) || at >= 0 && !p.isNumeric[at] {
		p.status, p.hasOK = at, p.anyRow(at, func(cell string) bool { return strings.EqualFold(cell, "ok") })
	}
}

// findKeys takes the columns that the user states or that are named like keys, or else the first.
func (p *parser) findKeys() error {
	add := func(at int, evidence array.Evidence) {
		key := artifacts.Key{Name: cmp.Or(p.name(at), strconv.Itoa(at+1))}
		p.keys = append(p.keys, array.Key{Key: key, Column: at, Evidence: evidence})
	}
	stated, err := Select(p.options.Key)(p.names, p.width)
	for _, at := range stated {
		add(at, array.Stated)
	}
	for at, name := range p.names {
		if artifacts.IsKeyName(name) && !slices.Contains(stated, at) && !p.anyRow(at, artifacts.IsFraction) {
			add(at, array.Named)
		}
	}
	if p.keys == nil && p.width > 1 && !p.anyRow(0, artifacts.IsFraction) {
		add(0, array.First)
	}
	return err
}

func (p *parser) isKey(at int) bool {
	return slices.ContainsFunc(p.keys, func(key array.Key) bool { return key.Column == at && key.IsSure() })
}

// withoutIdle leaves out the status, and text that never changes.
func (p *parser) withoutIdle(positions []int) ([]int, error) {
	positions = slices.DeleteFunc(positions, func(at int) bool {
		text := p.rows[0].cell(at)
		isMargin := text == "" && p.header.cell(at) == ""
		isTag := len(p.rows) > 1 && p.isName(text) && unicode.IsLetter([]rune(text)[0])
		differs := func(r record) bool { return r.cell(at) != text && !summary.MatchString(r.label()) }
		isConstant := at != p.status && (isMargin || isTag) && !slices.ContainsFunc(p.rows, differs)
		if isConstant {
			p.constants = append(p.constants, at)
		}
		return isConstant || at == p.status
	})
	switch {
	case len(positions) == 0:
		return nil, errors.New("has no column of numbers besides its keys")
	case p.header.line > 0 && p.header.cells[0] == "" && positions[0] == 0:
		return nil, fmt.Errorf("column 1 has no name, like the index that pandas writes; choose the columns, as in "+
			"--columns 2-%d", p.width)
	}
	return positions, nil
}

// name returns "" if a column has none.
func (p *parser) name(at int) string { return record{cells: p.names}.cell(at) }

func (p *parser) columnName(at int) string {
	if p.name(at) == "" {
		return strconv.Itoa(at + 1)
	}
	return fmt.Sprintf("%.40q", p.name(at))
}
