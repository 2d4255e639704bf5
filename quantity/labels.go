package quantity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ChannelName names a channel for messages: by its label, or else by the quantity's name and its index.
func (q Quantity) ChannelName(c int) string {
	return Quantity{Name: q.Name, Components: q.Components, Labels: q.Labels}.valueName(c, true)
}

// ChannelTitle names a channel of a field, without its unit.
func (q Quantity) ChannelTitle(c int) string {
	switch {
	case q.Channels() == 1:
		return q.Name
	case c < len(q.Labels):
		return q.Name + " " + q.Labels[c]
	default:
		return fmt.Sprintf("%s, channel %d of %d", q.Name, c+1, q.Channels())
	}
}

// Unit returns the unit of a channel, or "".
func (q Quantity) Unit(c int) string {
	if c < len(q.Units) {
		return q.Units[c]
	}
	return ""
}

// WithUnit returns the name of a channel to show, followed by its unit unless the name holds that already.
func (q Quantity) WithUnit(name string, c int) string {
	if _, own := SplitUnit(name); q.Unit(c) == "" || own == q.Unit(c) {
		return name
	}
	return name + " [" + q.Unit(c) + "]"
}

// Printable returns text from a user's file with its control characters escaped, so that it cannot drive a terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// valueName names a value of a sample by its label if it has one and may use it, or else like u[3][0].
func (q Quantity) valueName(at int, mayUseLabel bool) string {
	if mayUseLabel && !q.IsField() && at < len(q.Labels) {
		return q.Labels[at]
	}
	indices := ""
	for _, n := range slices.Backward(q.Shape()) {
		indices, at = fmt.Sprintf("[%d]%s", at%n, indices), at/n
	}
	return q.Name + indices
}

// ColumnNames returns, for a table with a column for each value of the quantities, the names of those columns. They are
// a vector's labels, unless another column has one of them, and otherwise the quantity's name with indices.
func ColumnNames(quantities []Quantity) (names []string) {
	uses := map[string]int{"id": 1, "status": 1}
	for _, q := range quantities {
		for _, name := range q.Labels {
			uses[name]++
		}
		if !slices.Contains(q.Labels, q.Name) {
			uses[q.Name]++
		}
	}
	for _, q := range quantities {
		distinct := !slices.ContainsFunc(q.Labels, func(label string) bool { return uses[label] > 1 || label == "" })
		for at := range q.Size() {
			names = append(names, q.valueName(at, distinct))
		}
	}
	return names
}
