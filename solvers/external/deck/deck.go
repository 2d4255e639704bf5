// Package deck fills the templates of a simulator's input files. A placeholder is {{NAME}}, {{NAME[INDEX]}} or either
// with :FORMAT, and {{}} stands for two opening braces. All other bytes are kept as they are.
package deck

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
)

// A Template is a parsed file.
type Template struct {
	Placeholders []Placeholder
	// literals holds the text before each placeholder, and after the last.
	literals [][]byte
}

// A Placeholder is where a value goes.
type Placeholder struct {
	Name string
	// Index counts an array's values from 0, in C order. It is -1 if there is none.
	Index  int
	Format Format
	// Line counts from 1, and Source is the placeholder as it was written.
	Line   int
	Source string
}

var (
	opening     = []byte("{{")
	placeholder = regexp.MustCompile(`^\{\{ *([\pL\pM\pN_-]+)(?:\[(\d{1,9})\])? *(?:: *([^\s{}]+) *)?\}\}`)
)

// longestPlaceholder bounds the search for a placeholder's end, in bytes.
const longestPlaceholder = 400

// Parse reads a template. An error starts with the line's number and a colon.
func Parse(text []byte) (*Template, error) {
	t := &Template{}
	var literal []byte
	for line := 1; ; {
		start := bytes.Index(text, opening)
		if start < 0 {
			t.literals = append(t.literals, append(literal, text...))
			return t, nil
		}
		for start+2 < len(text) && text[start+2] == '{' { // the deck's own brace, as in SPICE's {{{R}}*2}
			start++
		}
		line += bytes.Count(text[:start], []byte("\n"))
		literal, text = append(literal, text[:start]...), text[start:]
		if rest, isEscape := bytes.CutPrefix(text, []byte("{{}}")); isEscape {
			literal, text = append(literal, opening...), rest
			continue
		}
		p, err := parsePlaceholder(text[:min(len(text), longestPlaceholder)])
		if err != nil {
			return nil, fmt.Errorf("%d: %w", line, err)
		}
		p.Line = line
		t.literals, t.Placeholders = append(t.literals, literal), append(t.Placeholders, p)
		literal, text = nil, text[len(p.Source):]
	}
}

func parsePlaceholder(text []byte) (p Placeholder, err error) {
	match := placeholder.FindSubmatch(text)
	if match == nil {
		shown, _, _ := bytes.Cut(text, []byte("\n"))
		return p, fmt.Errorf("found %.40q, want {{NAME}}, {{NAME[INDEX]}} or {{NAME:FORMAT}}; write {{}} for two "+
			"braces of the file's own", bytes.TrimSpace(shown))
	}
	p = Placeholder{Name: string(match[1]), Index: -1, Source: string(match[0])}
	if match[2] != nil {
		p.Index, _ = strconv.Atoi(string(match[2])) // of at most nine digits
	}
	if p.Format, err = parseFormat(string(match[3])); err != nil {
		return p, fmt.Errorf("%s: %w", p.Source, err)
	}
	return p, nil
}

// Fill returns the file with a text for each of the Placeholders. No text is searched for placeholders in its turn.
func (t *Template) Fill(texts []string) []byte {
	filled := bytes.Clone(t.literals[0])
	for i, literal := range t.literals[1:] {
		filled = append(append(filled, texts[i]...), literal...)
	}
	return filled
}
