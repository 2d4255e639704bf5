package deck

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// freeWidth is the most characters that a number takes if its format does not say. CalculiX cuts off any further ones
// without a word, and the exponent with them.
const freeWidth = 20

// A Format is [<][WIDTH][.DIGITS][KIND]. The zero value writes a value with no padding.
type Format struct {
	isLeft bool
	width  int
	digits int
	// kind is one of "eEfgGds" as in C, 'D' for Fortran's exponent, 'n' for Nastran's, or 0.
	kind byte
}

var formatPattern = regexp.MustCompile(`^(<?)([1-9]\d?)?(?:\.(\d\d?)([eEfgGD])|([dns]))?$`)

func parseFormat(text string) (f Format, err error) {
	match := formatPattern.FindStringSubmatch(text)
	if match == nil || match[2] == "" && (match[1] != "" || match[5] == "n") {
		return f, errors.New("the format must be like 10, <10, 8n, 12.5e, 12.5E, 12.5D, 8.3f, .6g, 5d or <8s")
	}
	f.isLeft = match[1] != ""
	f.width, _ = strconv.Atoi(match[2]) // 0 if it is absent
	f.digits, _ = strconv.Atoi(match[3])
	if kind := match[4] + match[5]; kind != "" {
		f.kind = kind[0]
	}
	return f, nil
}

// Number returns the text of v, and the number that a program reads from it.
func (f Format) Number(v float64) (text string, written float64, err error) {
	switch {
	case f.kind == 'd' && v != math.Trunc(v):
		return "", 0, fmt.Errorf("%v is no whole number", v)
	case f.kind == 'd':
		text, written = strconv.FormatFloat(v, 'f', 0, 64), v
	case f.kind == 'n':
		text, written = fit(v, f.width, true)
	case f.kind == 0 && f.width > 0:
		text, written = fit(v, f.width, false)
	case f.kind == 0 || f.kind == 's':
		text, written = Shortest(v), v
		if len(text) > freeWidth {
			text, written = fit(v, freeWidth, false)
		}
	case f.kind == 'D':
		text, written = round(v, 'E', f.digits)
		text = strings.Replace(text, "E", "D", 1)
	default:
		text, written = round(v, f.kind, f.digits)
	}
	text, err = f.pad(text)
	return text, written, err
}

// Integer is Number for one that a float64 may not hold.
func (f Format) Integer(n int64) (string, error) {
	if f.kind == 'd' || f.kind == 's' || f.kind == 0 {
		return f.pad(strconv.FormatInt(n, 10))
	}
	text, _, err := f.Number(float64(n))
	return text, err
}

// plainText can end no line, field or quotation of a deck, and start no command of a shell.
var plainText = regexp.MustCompile(`^[\pL\pM\pN _.+/-]*$`)

// IsForNumbers reports whether the format says how to write a number.
func (f Format) IsForNumbers() bool { return f.kind != 0 && f.kind != 's' }

// Text returns a value that is no number, unless the program that reads it could take it for syntax.
func (f Format) Text(text string) (string, error) {
	if f.IsForNumbers() {
		return "", fmt.Errorf("%.40q is text, and the format is for a number", text)
	}
	if !plainText.MatchString(text) {
		return "", fmt.Errorf("%.40q could be read as syntax there; use only letters, digits, blanks and _ . + - /",
			text)
	}
	return f.pad(text)
}

// pad counts bytes, as the readers of fixed columns do.
func (f Format) pad(text string) (string, error) {
	if f.width > 0 && len(text) > f.width {
		return "", fmt.Errorf("%.40s does not fit in %d columns", text, f.width)
	}
	blanks := strings.Repeat(" ", max(f.width-len(text), 0))
	if f.isLeft {
		return text + blanks, nil
	}
	return blanks + text, nil
}

// Shortest gives the shortest text that reads back as v. A whole number gets no exponent, since atoi reads 1e+06 as 1.
func Shortest(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

func round(v float64, kind byte, digits int) (text string, rounded float64) {
	text = strconv.FormatFloat(v, kind, digits, 64)
	rounded, _ = strconv.ParseFloat(text, 64) // infinite past the largest number
	return text, rounded
}

// fit writes as many digits of v as the width has room for, or else one. There is always a point, as Fortran would
// otherwise imply one. A bare exponent has a sign in place of the letter, as in 1.5+8.
func fit(v float64, width int, bareExponent bool) (text string, written float64) {
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + "."
	}
	for decimals := 16; decimals >= 0; decimals-- {
		_, written = round(v, 'e', decimals)
		fixed := withPoint(strconv.FormatFloat(written, 'f', -1, 64))
		if len(fixed) > width && math.Abs(written) < 1 {
			fixed = strings.Replace(fixed, "0.", ".", 1)
		}
		if len(fixed) <= width {
			return fixed, written
		}
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(written, 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		text = fmt.Sprintf("%se%d", withPoint(mantissa), power)
		if bareExponent {
			text = fmt.Sprintf("%s%+d", withPoint(mantissa), power)
		}
		if len(text) <= width {
			break
		}
	}
	return text, written
}
