package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Select returns an Options.Choose for a list of names, positions from 1, and ranges of positions such as "2-5".
func Select(items []string) func(names []string, width int) ([]int, error) {
	return func(names []string, width int) (positions []int, err error) {
		for i, at := range find(items, names) {
			item := items[i]
			from, to, isRange := parseRange(item)
			isRange = isRange && 1 <= from && from <= to && to <= width
			switch {
			case at == twice:
				return nil, fmt.Errorf("has two columns named %q; choose by position", item)
			case at >= 0 && isRange && (from != at+1 || to != from):
				return nil, fmt.Errorf("%q is both a position and the name of column %d; write a position as a "+
					"range, like 3-3", item, at+1)
			case at >= 0:
				from, to = at+1, at+1
			case !isRange && names == nil:
				return nil, fmt.Errorf("has no column %q; its columns have no names, and the positions 1-%d",
					item, width)
			case !isRange:
				return nil, fmt.Errorf("has no column %q; it has the positions 1-%d, named %s",
					item, width, lists.Quote(names))
			}
			for position := from; position <= to; position++ {
				positions = append(positions, position-1)
			}
		}
		return positions, nil
	}
}

// Named returns the position of each wanted name among the names of a table's columns.
func Named(wanted, names []string) ([]int, error) {
	positions := find(wanted, names)
	if i := slices.Index(positions, lacking); i >= 0 {
		return nil, fmt.Errorf("has no column %q; it needs %s, and has %s",
			wanted[i], lists.Quote(wanted), cmp.Or(lists.Quote(names), "no names"))
	}
	if i := slices.Index(positions, twice); i >= 0 {
		return nil, fmt.Errorf("has two columns named %q", wanted[i])
	}
	return positions, nil
}

// What find gives in place of a position.
const lacking, twice = -1, -2

// find returns the position of each wanted name: as it is, or else in another case, or else with a unit on one side
// only. A column that one name has found is not found by another spelling.
func find(wanted, names []string) []int {
	same := func(name string) string { return name }
	folded := func(name string) string { return strings.ToLower(strings.TrimLeft(name, "#% ")) }
	bare := func(name string) string {
		name, _ = quantity.SplitUnit(name)
		return name
	}
	bareFolded := func(name string) string { return folded(bare(name)) }
	positions, taken := slices.Repeat([]int{lacking}, len(wanted)), map[int]string{}
	for _, spell := range [][2]func(string) string{
		{same, same}, {same, bare}, {bare, same}, {folded, folded}, {folded, bareFolded}, {bareFolded, folded},
	} {
		sought := map[string][]int{}
		for i, name := range wanted {
			if positions[i] == lacking {
				sought[spell[0](name)] = append(sought[spell[0](name)], i)
			}
		}
		for at := 0; at < len(names) && len(sought) > 0; at++ {
			for _, i := range sought[spell[1](names[at])] {
				if by, isTaken := taken[at]; isTaken && by != wanted[i] {
					continue
				} else if positions[i] != lacking {
					positions[i] = twice
				} else {
					positions[i], taken[at] = at, wanted[i]
				}
			}
		}
	}
	return positions
}

func parseRange(text string) (from, to int, ok bool) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	from, errFrom := strconv.Atoi(first)
	to, errTo := strconv.Atoi(last)
	return from, to, errFrom == nil && errTo == nil
}
