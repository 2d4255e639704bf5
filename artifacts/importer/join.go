package importer

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
)

const adviceOnKeys = "choose the key with --key, or pair the rows by position with --key none"

// A join pairs each row of a table with one of another, its parent, that has the same key.
type join struct {
	parent *column
	key    string // the name of the first
	matching
}

// alignRows decides which row of each column belongs to each sample, and returns the number of samples and their key.
// Tables that share a key are joined on it. The other arrays, the roots, are paired by position.
func alignRows(columns []*column, allowAbsent bool) (samples int, key artifacts.Key, err error) {
	longestFirst := slices.Clone(columns)
	slices.SortStableFunc(longestFirst, func(a, b *column) int { return b.array.Rows() - a.array.Rows() })
	for i, c := range longestFirst {
		for _, parent := range longestFirst[:i] {
			if c.join, err = joinOnKeys(c, parent, allowAbsent); err != nil {
				return 0, key, err
			}
			if c.join != nil {
				break
			}
		}
	}
	roots := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.join != nil })
	if samples, err = pairByPosition(roots, allowAbsent); err != nil {
		return 0, key, err
	}
	for _, c := range longestFirst {
		if c.join == nil {
			continue
		}
		if err := c.checkOrder(roots); err != nil {
			return 0, key, err
		}
		c.rows = make([]int, samples)
		for sample := range samples {
			c.rows[sample] = absent
			if row := c.join.parent.rowOf(sample); row != absent {
				c.rows[sample] = c.join.rows[row]
			}
		}
	}
	for _, c := range roots {
		if key, ok := identifying(c.keys, false); ok {
			return samples, c.bySample(key, samples), nil
		}
	}
	return samples, key, nil
}

// joinOnKeys returns nil if the two tables have no key in common.
func joinOnKeys(c, parent *column, allowAbsent bool) (*join, error) {
	if c.keys == nil || parent.keys == nil {
		return nil, nil
	}
	own, theirs, belong := sharedKeys(c.keys, parent.keys)
	m := match(own, theirs)
	areSure := own[0].IsSure() && theirs[0].IsSure()
	isPermutation := m.repeat == absent && m.extra == absent && m.lacking == absent && len(m.rows) == c.array.Rows()
	bothKeys := flagFor("key", c.Name, own[0].Name) + " " + flagFor("key", parent.Name, theirs[0].Name)
	switch {
	case m.inOrder && areSure:
	case !areSure && isPermutation && !m.inOrder:
		return nil, fmt.Errorf("%s and %s have the same values in the columns %.40q and %.40q, in another order; "+
			"say %s to join the rows on them, or --key none to pair the rows by position",
			c.source, parent.source, own[0].Name, theirs[0].Name, bothKeys)
	case !areSure, !belong && (m.repeat != absent || slices.Max(m.rows) == absent):
		return nil, nil
	case m.repeat != absent:
		return nil, fmt.Errorf("%s: has %s twice, so it cannot be joined with %s; %s",
			c.source, own.describe(m.repeat), parent.source, adviceOnKeys)
	case m.extra != absent:
		return nil, fmt.Errorf("%s: has %s, which %s lacks; correct that, or %s",
			c.source, own.describe(m.extra), parent.source, adviceOnKeys)
	case !belong && !isPermutation:
		return nil, fmt.Errorf("%s: has only some values of %.40q, which may be the key %.40q of %s; say %s to join "+
			"on them", c.source, own[0].Name, theirs[0].Name, parent.source, bothKeys)
	case m.lacking != absent && !allowAbsent:
		return nil, fmt.Errorf("%s: has no row with %s, which %s has; %s",
			c.source, theirs.describe(m.lacking), parent.source, adviceOnNaN)
	}
	return &join{parent, own[0].Name, m}, nil
}

// A matching compares the keys of a table with those of its parent.
type matching struct {
	// rows holds, for each row of the parent, the table's row with that key or absent.
	rows    []int
	inOrder bool
	// repeat and extra are a row of the table whose key it has twice, and one whose key the parent lacks. lacking is a
	// row of the parent whose key the table lacks. Each may be absent.
	repeat, extra, lacking int
}

func match(own, theirs keyList) matching {
	count := len(own[0].Values)
	m := matching{rows: make([]int, len(theirs[0].Values)), repeat: absent}
	m.inOrder = count == len(m.rows)
	for row := 0; m.inOrder && row < count; row++ {
		m.rows[row] = row
		m.inOrder = own.value(row) == theirs.value(row)
	}
	if m.inOrder {
		m.extra, m.lacking = absent, absent
		return m
	}
	rowOf, isUsed := make(map[string]int, count), make([]bool, count)
	for row := range count {
		value := own.value(row)
		if _, seen := rowOf[value]; seen {
			m.repeat = row
		}
		rowOf[value] = row
	}
	for i := range m.rows {
		m.rows[i] = absent
		if row, found := rowOf[theirs.value(i)]; found {
			m.rows[i], isUsed[row] = row, true
		}
	}
	m.extra, m.lacking = slices.Index(isUsed, false), slices.Index(m.rows, absent)
	return m
}

// checkOrder returns an error if an array that is paired by position could follow c as well as the table it joins.
func (c *column) checkOrder(roots []*column) error {
	parent := c.join.parent
	if len(roots) == 1 || c.array.Rows() < parent.array.Rows() || c.join.inOrder {
		return nil
	}
	top := parent
	for top.join != nil {
		top = top.join.parent
	}
	other := roots[slices.IndexFunc(roots, func(root *column) bool { return root != top })]
	return fmt.Errorf("%s and %s list their rows in different orders, and %s has no key to tell which it follows; "+
		"put both in the order of its samples", parent.source, c.source, other.source)
}
