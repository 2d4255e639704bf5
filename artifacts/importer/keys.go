package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
)

// fewestCounted rows make it unlikely that a quantity goes up in ones.
const fewestCounted = 8

var (
	stepName = regexp.MustCompile(`(?i)iter|step|time`)
	decimals = regexp.MustCompile(`[.,]\d\d`)
)

// isCounter reports whether a key holds each whole number of a range once, and too many of them for chance.
// The steps of a solver's history, and numbers printed with fixed decimals such as 2.000, are quantities.
func isCounter(key array.Key) bool {
	integers := key.Integers()
	if len(integers) < fewestCounted || stepName.MatchString(key.Name) || decimals.MatchString(key.Values[0]) {
		return false
	}
	return slices.Max(integers)-slices.Min(integers) == int64(len(integers)-1) && key.Repeat() < 0
}

// chooseKeys settles which keys to use: those that the user states, if any. It returns an error where nobody has
// chosen a table's columns, and one may be a key or a quantity.
func (c *column) chooseKeys(none bool) error {
	areChosen := c.source.Table.Choose != nil || c.source.Key != ""
	for _, key := range c.array.Keys {
		if !none && (key.Evidence == array.Stated || c.source.Table.Key == nil) {
			c.keys = append(c.keys, key)
		}
		switch {
		case !none && key.IsSure() && slices.Contains(key.Values, "") && cmp.Or(key.Values...) != "":
			return fmt.Errorf("%s: row %d has nothing in the key column %.40q; fill it in, or delete the row if it "+
				"is a total", c.source, slices.Index(key.Values, "")+1, key.Name)
		case areChosen:
		case key.Evidence == array.Named && key.IsSure() && slices.ContainsFunc(key.Values, artifacts.IsFraction):
			return fmt.Errorf("%s: column %.40q is named like a key, but has a fraction; list the values with "+
				"--columns, with or without it", c.source, key.Name)
		case key.Evidence == array.First && isCounter(key):
			return fmt.Errorf("%s: column %.40q counts the rows; say %s if it names them, or --columns %s=1-%d "+
				"if it is a value", c.source, key.Name, flagFor("key", c.Name, key.Name), c.Name, c.array.RowSize())
		case key.Evidence == array.Named && key.IsSure() && key.Column >= 0 && key.Repeat() >= 0:
			return fmt.Errorf("%s: column %.40q is named like a key, but has %.40q twice; list the values with "+
				"--columns, with or without it, or give a --field its column of times with --along",
				c.source, key.Name, key.Values[key.Repeat()])
		}
	}
	return nil
}

// flagFor returns --flag name=value as it is typed in a shell.
func flagFor(flag, name, value string) string {
	argument := name + "=" + value
	if strings.ContainsAny(argument, " #()[]*?;&|<>$") {
		argument = "'" + argument + "'"
	}
	return "--" + flag + " " + argument
}

// identifying returns the key that is to name the rows of a data set, if any: one that is sure, with id before others,
// or else a first column of names or row numbers. Unless repeats are allowed, it tells all rows apart.
func identifying(keys []array.Key, allowRepeats bool) (key artifacts.Key, ok bool) {
	keys = slices.Clone(keys)
	if at := slices.IndexFunc(keys, func(key array.Key) bool { return strings.EqualFold(key.Name, "id") }); at > 0 {
		keys[0], keys[at] = keys[at], keys[0]
	}
	for _, key := range keys {
		isDistinct := key.Repeat() < 0
		mayName := !key.IsValue && isDistinct && (key.Integers() == nil || isCounter(key))
		if key.IsSure() && (isDistinct || allowRepeats) || mayName {
			return key.Key, true
		}
	}
	return key, false
}

// A keyList is the columns of one table that together name its rows.
type keyList []array.Key

// value returns the name of a row, to compare.
func (keys keyList) value(row int) string {
	var parts []string
	for _, key := range keys {
		parts = append(parts, key.Canonical(row))
	}
	return strings.Join(parts, "\x00")
}

// describe returns the name of a row, for a message.
func (keys keyList) describe(row int) string {
	var parts []string
	for _, key := range keys {
		parts = append(parts, fmt.Sprintf("%.40s %.40q", key.Name, key.Values[row]))
	}
	return strings.Join(parts, " and ")
}

// sharedKeys returns the sure keys that two tables name alike, and true. Without any, it returns the first of each,
// and whether the user has said that these belong together.
func sharedKeys(a, b []array.Key) (ofA, ofB keyList, belong bool) {
	for _, own := range a {
		isAlike := func(key array.Key) bool { return key.IsSure() && strings.EqualFold(key.Name, own.Name) }
		if at := slices.IndexFunc(b, isAlike); own.IsSure() && at >= 0 {
			ofA, ofB = append(ofA, own), append(ofB, b[at])
		}
	}
	if ofA != nil {
		return ofA, ofB, true
	}
	return a[:1], b[:1], a[0].Evidence == array.Stated && b[0].Evidence == array.Stated
}
