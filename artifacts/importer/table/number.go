package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// words holds what programs and spreadsheets write in place of digits.
var words = func() map[string]float64 {
	words := map[string]float64{"": math.NaN(), "true": 1, "false": 0}
	for word := range strings.FieldsSeq("na n/a -nan -nan(ind) 1.#qnan -1.#ind 1.#inf -1.#inf " +
		"#n/a #div/0! #num! #value! #ref! #name? #null!") {
		words[word] = math.NaN()
	}
	return words
}()

var (
	// respell takes Fortran's exponent, the typographic minus and the blanks that group digits to one spelling.
	respell = strings.NewReplacer("D", "e", "d", "e", "−", "-", "\u00a0", "'", "\u202f", "'", "’", "'")
	// grouped matches the whole part of a number with separators of thousands.
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+|('\d{3})+)$`)
	// Fortran leaves out the E of an exponent of three digits.
	bareExponent = regexp.MustCompile(`^([-+]?\d*\.\d+)([-+]\d{3})$`)
)

// parseNumber reads a cell whose decimal mark is '.' or ','. One that is empty or marked as missing is NaN.
func parseNumber(text string, mark rune) (float64, bool) {
	const longest = 1100                                    // the digits of the smallest float64
	if len(text) > longest || strings.Contains(text, "_") { // Go would read 1_2 as 12
		return 0, false
	}
	if plain, ok := withPoint(text, mark); ok {
		if value, err := strconv.ParseFloat(plain, 64); err == nil {
			return value, true
		}
	}
	if value, ok := words[strings.ToLower(text)]; ok {
		return value, true
	}
	if len(text) > 1 && strings.Trim(text, "*") == "" { // Fortran's number that does not fit
		return math.NaN(), true
	}
	text = width.Fold.String(text)
	if strings.IndexAny(text, "0123456789+-.,−") != 0 {
		return 0, false
	}
	text, isPercent := strings.CutSuffix(respell.Replace(text), "%")
	if isPercent {
		text = strings.TrimRight(text, " '") + "e-2"
	}
	end := strings.IndexAny(text+"e", "eE"+string(mark))
	if strings.ContainsAny(text[:end], ".,'") && grouped.MatchString(text[:end]) {
		text = strings.ReplaceAll(text[:end], text[end-4:end-3], "") + text[end:]
	}
	text, ok := withPoint(text, mark)
	value, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		value, err = strconv.ParseFloat(bareExponent.ReplaceAllString(text, "${1}e$2"), 64)
	}
	return value, ok && !errors.Is(err, strconv.ErrSyntax)
}

func withPoint(text string, mark rune) (string, bool) {
	if mark != ',' {
		return text, true
	}
	return strings.Replace(text, ",", ".", 1), !strings.Contains(text, ".") && !strings.HasSuffix(text, ",")
}

// anyNumber reads a cell with whichever decimal mark suits it.
func anyNumber(text string) (float64, bool) {
	if value, ok := parseNumber(text, '.'); ok {
		return value, true
	}
	return parseNumber(text, ',')
}

// Number reads one number with no others to show its decimal mark, and so refuses 1,500.
func Number(text string) (float64, bool) {
	value, ok := anyNumber(text)
	return value, ok && (decimalMark(text) != 0 || !strings.Contains(text, ","))
}

// isValue reports whether a cell holds a number, or says that one is missing.
func isValue(cell string) bool {
	_, ok := anyNumber(cell)
	return ok && cell != ""
}

func isWord(cell string) bool { return cell != "" && !isValue(cell) }

// decimalMark returns the only mark under which a cell is a number, or else 0, as for 15 and 1,500.
func decimalMark(cell string) rune {
	_, point := parseNumber(cell, '.')
	_, comma := parseNumber(cell, ',')
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}
