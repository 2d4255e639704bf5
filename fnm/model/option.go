package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An Option is one setting of a family. It has the same name and values as a flag, in an experiment file and from Go.
type Option struct {
	// Help is the flag's. A word of it in backquotes names the value.
	Name, Help string
	// Default has the option's type: int, float64, string or bool. A zero leaves the choice to the recipe.
	Default any
	// Check reports what is wrong with a value of that type. It may be nil.
	Check func(value any) error
}

// spoken returns an option's name as it stands in a sentence.
func spoken(name string) string { return strings.ReplaceAll(name, "-", " ") }

// Count returns an option that takes a whole number from 1 to most.
func Count(name, help string, most int) Option {
	return Option{name, help, 0, func(value any) error {
		if n := value.(int); n < 1 || n > most {
			return fmt.Errorf("%s must be from 1 to %d, not %d", spoken(name), most, n)
		}
		return nil
	}}
}

// Between returns an option that takes a number from least to most.
func Between(name, help string, least, most float64) Option {
	return Option{name, help, 0.0, func(value any) error {
		if x := value.(float64); !(x >= least && x <= most) {
			return fmt.Errorf("%s must be from %.10g to %.10g, not %.10g", spoken(name), least, most, x)
		}
		return nil
	}}
}

// Above returns an option that takes a number above low, up to most.
func Above(name, help string, low, most float64) Option {
	return Option{name, help, 0.0, func(value any) error {
		if x := value.(float64); !(x > low && x <= most) {
			return fmt.Errorf("%s must be above %.10g and at most %.10g, not %.10g", spoken(name), low, most, x)
		}
		return nil
	}}
}

// Choice returns an option that takes one of some words.
func Choice(name, help string, choices ...string) Option {
	return Option{name, help, "", func(value any) error {
		if !slices.Contains(choices, value.(string)) {
			return fmt.Errorf("unknown %s %q; the choices are %s", spoken(name), value, strings.Join(choices, ", "))
		}
		return nil
	}}
}

// Parse returns the checked value that a text spells.
func (o Option) Parse(text string) (value any, err error) {
	switch o.Default.(type) {
	case int:
		value, err = strconv.Atoi(text)
	case float64:
		value, err = strconv.ParseFloat(text, 64)
	case bool:
		value, err = strconv.ParseBool(text)
	default:
		value = text
	}
	if err != nil {
		return nil, fmt.Errorf("%s takes a value such as %#v, not %q", spoken(o.Name), o.Default, text)
	}
	if o.Check != nil {
		err = o.Check(value)
	}
	return value, err
}

// Settings holds the checked values of the options that were given, by name.
type Settings map[string]any

// Get returns the value of an option, or otherwise if it was left out.
func Get[T int | float64 | string | bool](s Settings, name string, otherwise T) T {
	if value, ok := s[name]; ok {
		return value.(T)
	}
	return otherwise
}

// Has reports whether an option was given.
func (s Settings) Has(name string) bool { return s[name] != nil }

// Settings returns the values that some texts give to the family's options, or the first that it cannot take.
func (f Family) Settings(texts map[string]string) (s Settings, err error) {
	s, options := Settings{}, slices.Concat(f.Options, f.Ignored)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		i := slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the %s model has no %s", f.Kind, spoken(name))
		}
		if s[name], err = options[i].Parse(texts[name]); err != nil {
			return nil, err
		}
	}
	if f.Check != nil {
		err = f.Check(s)
	}
	return s, err
}
