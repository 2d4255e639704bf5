package main

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
)

// A page is a title and sections of aligned cells. A section appears when it gets its first line.
type page struct {
	title   string
	section string
	lines   []string
}

func (p *page) add(section string, cells ...string) {
	if section != p.section {
		p.section, p.lines = section, append(p.lines, "", section)
	}
	for i, cell := range cells {
		// Names and reasons come from the file, and must neither break the table nor drive the terminal.
		cells[i] = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, cell)
	}
	p.lines = append(p.lines, "  "+strings.Join(cells, "\t"))
}

var trailingSpaces = regexp.MustCompile(`(?m) +$`)

func (p *page) text() (string, error) {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintf(table, "%s\n%s\n", p.title, strings.Join(p.lines, "\n")); err != nil {
		return "", err
	}
	err := table.Flush()
	return trailingSpaces.ReplaceAllString(out.String(), ""), err
}
