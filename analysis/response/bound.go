package response

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"fnmflow/quantity"
)

// A Bound says that a named value lies above a level, or below it. If it is Inclusive, the level itself meets it.
type Bound struct {
	Name             string
	Level            float64
	Below, Inclusive bool
}

// ParseBound reads a name, one of <, <=, > and >=, and a number. The name may hold such signs too, or be a formula.
// A formula in place of the number is taken from it.
func ParseBound(text string) (b Bound, err error) {
	at := strings.LastIndexAny(text, "<>")
	if at < 1 {
		return b, errors.New("write 'NAME<=VALUE' or 'NAME>=VALUE', or with < or >, " +
			"with the quotes that keep a shell from reading it")
	}
	value, inclusive := strings.CutPrefix(text[at+1:], "=")
	value = strings.TrimSpace(value)
	level, err := strconv.ParseFloat(value, 64)
	name := strings.TrimSpace(text[:at])
	if errors.Is(err, strconv.ErrSyntax) && strings.ContainsFunc(value, unicode.IsLetter) {
		name, err = name+" - ("+value+")", nil
	}
	if err != nil || !quantity.IsFinite(level) {
		return b, fmt.Errorf("%q is not a finite number", value)
	}
	return Bound{Name: name, Level: level, Below: text[at] == '<', Inclusive: inclusive}, nil
}
