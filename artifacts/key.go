package artifacts

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/quantity"
)

// keyColumn holds the names of the rows of a data set, where they are not whole numbers that id could hold.
const keyColumn = "key"

// A Key is a column that names the rows of a table.
type Key struct {
	Name   string
	Values []string
}

var keyName = regexp.MustCompile(`^(?i:` +
	`(run|case|sample|trial|row)[ _.-]?(id|no\.?|nr\.?|num|number|index|name|#)?` +
	`|id|key|index|idx|no\.|#|.+[ _.-]id` +
	`)$|[a-z]I[dD]$`)

// IsKeyName reports whether a column's name says that it names the rows, as id, Run No. and eval_id do.
func IsKeyName(name string) bool { return keyName.MatchString(name) }

func parseDecimal(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil && quantity.IsFinite(value) && !strings.Contains(text, "_")
}

// IsFraction reports whether text is a number that is not whole. A column with one is a quantity whatever its name,
// as an inner diameter ID is.
func IsFraction(text string) bool {
	value, ok := parseDecimal(text)
	return ok && value != math.Trunc(value)
}

// wholeNumber reads 7, 007 and 7.0. It takes 1e7 for text, as a hash may look so.
func wholeNumber(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	value, ok := parseDecimal(text)
	isExact := value == math.Trunc(value) && math.Abs(value) <= 1<<53
	return int64(value), ok && isExact && strings.ContainsAny(text, ".,")
}

// Canonical returns the value of a row in one spelling for all ways to write it.
func (k Key) Canonical(row int) string {
	text := strings.TrimPrefix(k.Values[row], "'") // from SpreadsheetText
	if n, ok := wholeNumber(text); ok {
		return strconv.FormatInt(n, 10)
	}
	return text
}

// Repeat returns the first row whose value an earlier one has, or -1.
func (k Key) Repeat() int {
	seen := make(map[string]bool, len(k.Values))
	for row := range k.Values {
		value := k.Canonical(row)
		if seen[value] {
			return row
		}
		seen[value] = true
	}
	return -1
}

// Integers returns the values if all are whole numbers, and otherwise nil.
func (k Key) Integers() (integers []int64) {
	for _, text := range k.Values {
		n, ok := wholeNumber(text)
		if !ok {
			return nil
		}
		integers = append(integers, n)
	}
	return integers
}

// RowNames puts a Key into the rows of a data set that is being written: whole numbers as their ids, and anything else
// in a last column of text. The zero value leaves rows as they are.
type RowNames struct {
	ids   []int64
	texts []string
}

// RowNames returns the form in which the key is stored.
func (k Key) RowNames() RowNames {
	if ids := k.Integers(); ids != nil {
		return RowNames{ids: ids}
	}
	return RowNames{texts: k.Values}
}

// Extend returns columns with the one for text added, if that is needed.
func (n RowNames) Extend(columns []Column) []Column {
	if n.texts == nil {
		return columns
	}
	return append(slices.Clip(columns), Column{Quantity: quantity.Quantity{Name: keyColumn}, Type: Text, Note: true})
}

// Apply returns row with the name at that position of the key.
func (n RowNames) Apply(row Row, position int) Row {
	if n.ids != nil {
		row.ID = n.ids[position]
	}
	if n.texts != nil {
		row.Texts = append(slices.Clip(row.Texts), n.texts[position])
	}
	return row
}

// Describe names a row, at that position of the key, for a message.
func (n RowNames) Describe(row Row, position int) string {
	if n.texts != nil {
		return fmt.Sprintf("the row %q", n.texts[position])
	}
	return fmt.Sprint("the row with id ", row.ID)
}

// textKey reports whether the column key names the rows, so that id only counts them.
func textKey(leaves map[string]leaf) bool { return leaves[keyColumn].Type == Text }

func hasIDs(leaves map[string]leaf) bool { return leaves[idColumn].isBookkeeping() && !textKey(leaves) }

// HasIDs reports whether the rows are named by integers in a column id, which is not among the Columns.
func (d *Dataset) HasIDs() bool { return hasIDs(d.leaves) }

// Key returns a column of single values as text.
func (d *Dataset) Key(name string) (key Key, err error) {
	key.Name = name
	switch d.leaves[name].Type {
	case Text:
		key.Values, err = d.Texts(name)
	case Int64:
		var integers []int64
		integers, err = d.Integers(name)
		for _, n := range integers {
			key.Values = append(key.Values, strconv.FormatInt(n, 10))
		}
	default:
		err = d.Scan([]string{name}, nil, func(b *Batch) error {
			for _, v := range b.Values[0] {
				key.Values = append(key.Values, strconv.FormatFloat(v, 'f', -1, 64))
			}
			return nil
		})
	}
	return key, err
}

// RowNames returns what a file made from d's rows must carry besides their ids: the text in the column key, or in a
// plain file without ids the first column that is named like a key and tells the rows apart.
func (d *Dataset) RowNames() (RowNames, error) {
	if textKey(d.leaves) {
		texts, err := d.Texts(keyColumn)
		return RowNames{texts: texts}, err
	}
	for _, c := range d.Columns {
		if d.HasIDs() || !IsKeyName(c.Name) || c.isTensor() {
			continue
		}
		key, err := d.Key(c.Name) // a column with nulls is no key, and an error only where it is needed
		if err == nil && !slices.ContainsFunc(key.Values, IsFraction) && key.Repeat() < 0 {
			return key.RowNames(), nil
		}
	}
	return RowNames{}, nil
}
