package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fnmflow/internal/lists"
)

// Select returns an Options.Choose for a list of names, positions from 1, and ranges of positions such as "2-5".
func Select(items []string) func(names []string, width int) ([]int, error) {
	return func(names []string, width int) (positions []int, err error) {
		for _, item := range items {
			at := slices.Index(names, item)
			from, to, isRange := parseRange(item)
			isRange = isRange && 1 <= from && from <= to && to <= width
			switch {
			case at >= 0 && slices.Contains(names[at+1:], item):
				return nil, fmt.Errorf("has two columns named %q; choose by position", item)
			case at >= 0 && isRange && (from != at+1 || to != from):
				return nil, fmt.Errorf("%q is both a position and the name of column %d; write a position as a range, like 3-3", item, at+1)
			case at >= 0:
				from, to = at+1, at+1
			case !isRange && names == nil:
				return nil, fmt.Errorf("has no column %q; its columns have no names, and the positions 1-%d", item, width)
			case !isRange:
				return nil, fmt.Errorf("has no column %q; it has the positions 1-%d, named %s", item, width, lists.Quote(names))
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
	const twice = -1
	found, positions := map[string]int{}, make([]int, len(wanted))
	for at, name := range names {
		if _, seen := found[name]; seen {
			at = twice
		}
		found[name] = at
	}
	for i, name := range wanted {
		at, ok := found[name]
		switch {
		case !ok:
			return nil, fmt.Errorf("has no column %q; it needs %s, and has %s", name, lists.Quote(wanted), cmp.Or(lists.Quote(names), "no names"))
		case at == twice:
			return nil, fmt.Errorf("has two columns named %q", name)
		}
		positions[i] = at
	}
	return positions, nil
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
