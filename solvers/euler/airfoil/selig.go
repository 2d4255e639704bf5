package airfoil

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// ReadSelig reads an outline in Selig's format: a title, then a line of x and y for each point, from the trailing edge
// round the nose and back. It recognises and reads Lednicer's format too.
func ReadSelig(r io.Reader) (Shape, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, encoding.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("is over %d bytes, too large for an outline", maxFileBytes)
	}
	points, err := parsePoints(string(text))
	if err != nil {
		return nil, err
	}
	if points, err = fromLednicer(points); err != nil {
		return nil, err
	}
	return throughOutline(points)
}

// parsePoints returns the points of a text. Words may stand above and below them, but not between.
func parsePoints(text string) ([]complex128, error) {
	var points []complex128
	var firstNote error // for the first line of words below a point
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", `"`, "", "−", "-").Replace(text)
	for index, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		fields := splitFields(line)
		if len(fields) == 0 {
			continue
		}
		x, startsWithNumber := parseNumber(fields[0])
		y, endsWithNumber := parseNumber(fields[len(fields)-1])
		if len(fields) == 2 && startsWithNumber && endsWithNumber {
			if firstNote != nil {
				return nil, firstNote
			}
			points = append(points, complex(x, y))
			continue
		}
		notAPoint := fmt.Errorf("line %d is %.40q, not the two numbers x and y", index+1, strings.TrimSpace(line))
		if index > 0 && startsWithNumber { // only the title may start with a number
			return nil, notAPoint
		}
		if len(points) > 0 && firstNote == nil {
			firstNote = notAPoint
		}
	}
	return points, nil
}

// splitFields splits a line at blanks and semicolons, and at commas unless they are the decimal marks of two numbers.
func splitFields(line string) []string {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || r == ';' }
	fields := strings.FieldsFunc(line, isSeparator)
	if len(fields) == 2 && !strings.HasSuffix(fields[0], ",") && !strings.HasPrefix(fields[1], ",") {
		return fields
	}
	return strings.FieldsFunc(line, func(r rune) bool { return isSeparator(r) || r == ',' })
}

// numberSpellings turns decimal commas and Fortran's exponents into Go's.
var numberSpellings = strings.NewReplacer(",", ".", "D", "e", "d", "e")

func parseNumber(field string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(numberSpellings.Replace(field), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// fromLednicer puts the points in Selig's order if they are in Lednicer's: first a line that counts the points of the
// two sides, and then each side from nose to tail.
func fromLednicer(points []complex128) ([]complex128, error) {
	isCount := func(v float64) bool { return v >= 2 && v == math.Floor(v) }
	if len(points) < 3 || !isCount(real(points[0])) || !isCount(imag(points[0])) || real(points[1]) > real(points[2]) {
		return points, nil
	}
	upper, lower, points := real(points[0]), imag(points[0]), points[1:]
	if upper+lower != float64(len(points)) {
		return nil, fmt.Errorf("is in Lednicer's format and announces %g + %g points, but has %d",
			upper, lower, len(points))
	}
	slices.Reverse(points[:int(upper)])
	return points, nil
}
