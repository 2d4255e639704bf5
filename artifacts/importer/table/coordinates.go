package table

import (
	"regexp"
	"strings"

	"fnmflow/quantity"
)

var numberInName = regexp.MustCompile(`^(\D*?)([-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?)(\D*)$`)

// Coordinates returns the numbers in a header that gives the place of each column, as 0.5, t=0.5 and 400nm do, or else
// nil. counts says that they may as well number the columns: they are bare integers that count from 0 or 1.
func Coordinates(header []string) (values []float64, counts bool) {
	if len(header) < 2 {
		return nil, false
	}
	first, hasFraction := numberInName.FindStringSubmatch(header[0]), false
	for _, name := range header {
		parts := numberInName.FindStringSubmatch(name)
		if parts == nil || parts[1] != first[1] || parts[3] != first[3] {
			return nil, false
		}
		value, ok := anyNumber(strings.Replace(parts[2], ",", ".", 1))
		if !ok || !quantity.IsFinite(value) {
			return nil, false
		}
		values = append(values, value)
		hasFraction = hasFraction || strings.ContainsAny(parts[2], ".,")
	}
	before, after := strings.TrimSpace(first[1]), first[3]
	if before != "" && !strings.HasSuffix(before, "=") && !hasFraction { // names such as u1, u2 or T101, T205
		return nil, false
	}
	return values, before == "" && after == "" && !hasFraction && areCounts(values)
}

// areCounts reports whether the values go up by one from 0 or 1.
func areCounts(values []float64) bool {
	for i, value := range values {
		if value != values[0]+float64(i) {
			return false
		}
	}
	return len(values) > 0 && (values[0] == 0 || values[0] == 1)
}
