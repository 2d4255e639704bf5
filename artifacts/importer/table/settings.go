package table

import (
	"errors"
	"strconv"
)

// A Setting is one of the Options as users write it. Errors name it as a flag.
type Setting struct {
	// Usage follows Value, which stands for what the user writes.
	Name, Value, Usage string
	Set                func(o *Options, value string) error
}

var delimiters = map[string]rune{"comma": ',', "semicolon": ';', "tab": '\t', "bar": '|', "space": ' '}

// Settings lists the options that settle an ambiguous file.
var Settings = []Setting{
	{"header", "LINE", "of a table that names its columns, or none", func(o *Options, value string) (err error) {
		o.Header = NoHeader
		if value == "none" {
			return nil
		}
		if o.Header, err = strconv.Atoi(value); err != nil || o.Header < 1 {
			return errors.New("it must be a line number from 1 on, or none")
		}
		return nil
	}},
	{"delimiter", "WORD", "between a table's cells: comma, semicolon, tab, bar or space",
		func(o *Options, value string) error {
			if o.Delimiter = delimiters[value]; o.Delimiter == 0 {
				return errors.New("the choices are comma, semicolon, tab, bar and space")
			}
			return nil
		}},
	{"decimal", "WORD", "for a table's decimal mark: point or comma", func(o *Options, value string) error {
		if o.Decimal = map[string]rune{"point": '.', "comma": ','}[value]; o.Decimal == 0 {
			return errors.New("the choices are point and comma")
		}
		return nil
	}},
}
