package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var truthValues = map[string]float64{"true": 1, "false": 0}

// missing lists what programs write for a value that they do not have, a spreadsheet's errors included.
var missing = []string{"", "na", "n/a", "-nan", "#n/a", "#div/0!", "#num!", "#value!", "#ref!", "#name?", "#null!"}

// respell takes a decimal comma, Fortran's exponent and the typographic minus to Go's spelling.
var respell = strings.NewReplacer(",", ".", "D", "e", "d", "e", "−", "-")

// parseNumber reads a cell. One that is empty or marked as missing is NaN.
func parseNumber(text string) (float64, bool) {
	if strings.Contains(text, "_") { // Go would read 1_2 as 12
		return 0, false
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value, true
	}
	word := strings.ToLower(text)
	if value, ok := truthValues[word]; ok {
		return value, true
	}
	if slices.Contains(missing, word) {
		return math.NaN(), true
	}
	value, err := strconv.ParseFloat(respell.Replace(text), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

// marks follows the use of the point and the comma in the numbers of a table, since either may group thousands.
type marks struct {
	stated       rune
	point, comma markUse
}

type markUse struct {
	// line and text are those of the first use.
	line int
	text string
	// isDecimal says that some number cannot be a grouped integer.
	isDecimal bool
}

var groupedInteger = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)

func (m *marks) note(text string, line int) error {
	at := strings.IndexAny(text, ".,")
	if at < 0 {
		return nil
	}
	use, other := &m.point, m.comma
	if text[at] == ',' {
		use, other = &m.comma, m.point
	}
	switch {
	case m.stated != 0 && m.stated != rune(text[at]):
		return fmt.Errorf("holds %.40q, but the decimal mark is %q; save the numbers without separators of thousands", text, m.stated)
	case other.line > 0:
		return fmt.Errorf("holds %.40q, but line %d has %.40q; use one decimal mark and no separators of thousands", text, other.line, other.text)
	case use.line == 0:
		use.line, use.text = line, text
	}
	use.isDecimal = use.isDecimal || !groupedInteger.MatchString(text)
	return nil
}

// check returns an error if the mark is not the usual one beside the delimiter, and may group thousands throughout.
func (m *marks) check(delimiter rune) error {
	unusual, name := m.comma, "comma"
	if delimiter == ';' {
		unusual, name = m.point, "point"
	}
	if m.stated == 0 && unusual.line > 0 && !unusual.isDecimal {
		return fmt.Errorf("line %d has %q, which may be a fraction or thousands; say --decimal %s, or save it without separators of thousands",
			unusual.line, unusual.text, name)
	}
	return nil
}
