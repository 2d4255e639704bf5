package report

import (
	"context"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"strings"

	"fnmflow/analysis"
)

//go:embed *.html.tmpl
var templates embed.FS

// pageTemplate is report.html.tmpl, and knows the other by its name.
var pageTemplate = template.Must(template.ParseFS(templates, "report.html.tmpl", "study.html.tmpl"))

const noValue = "–"

// A page is the content of report.html, in words.
type page struct {
	Runs     int
	Verdicts []verdict
	Missing  []string
	Figure   template.URL
	Sections []section
	Findings []finding
}

// A section is about one group.
type section struct {
	Group                string
	TestRows, FailedRows int
	// Leaked lists the runs that were tested on rows they were trained on.
	Leaked           []analysis.Key
	Grids            []grid
	Parity, Coverage finding
	Galleries        []gallery
}

// A grid is an HTML table. The first cell of each row is its heading.
type grid struct {
	Title, Caption string
	Header         []string
	Rows           [][]cell
}

type cell struct {
	Text, Note string
	Best       bool
}

func cells(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

func (e experiment) page(ctx context.Context, figure []byte) (page, error) {
	p := page{Runs: len(e.runs), Missing: e.missing(), Figure: inlinePNG(figure)}
	tablesByGroup := splitBy(e.Tables, func(t analysis.Table) string { return t.Group })
	for i, runs := range splitBy(e.runs, func(r timedRun) string { return r.Group }) {
		tables, first := tablesByGroup[i], runs[0]
		s := section{Group: first.Group, TestRows: first.TestRows, FailedRows: first.FailedRows}
		for _, r := range runs {
			if r.TrainingRows > 0 {
				s.Leaked = append(s.Leaked, r.Key)
			}
		}
		bestModels := bestModelsOf(tables)
		p.Verdicts = append(p.Verdicts, verdictOf(first.Run, bestModels))
		if err := s.addParity(runs, bestModels); err != nil {
			return p, err
		}
		for _, t := range tables {
			galleries, err := drawGalleries(ctx, runs, t.Quantity.Name)
			if err != nil {
				return p, err
			}
			s.Grids = append(s.Grids, errorGrid(t))
			s.Galleries = append(s.Galleries, galleries...)
			if g := componentGrid(t); g.Rows != nil {
				s.Grids = append(s.Grids, g)
			}
		}
		s.Grids = append(s.Grids, trainingGrid(runs, tables[0].Sizes))
		s.Grids = append(s.Grids, predictionGrid(runs, e.solversOf(first.TestData)))
		if err := s.addCoverage(runs, tables); err != nil {
			return p, err
		}
		p.Sections = append(p.Sections, s)
	}
	return p, nil
}

func errorGrid(t analysis.Table) grid {
	g := grid{
		Title:   t.Measure.Title() + " in " + t.Quantity.String(),
		Header:  sizeHeadings(t.Sizes, "Rate"),
		Caption: ranking(t),
	}
	for _, curve := range t.Curves {
		row := cells(curve.Label)
		for i, p := range curve.Points {
			c := pointCell(p, t.Measure)
			best, _ := t.Best(i)
			c.Best = p.Seeds > 0 && curve.Label == best
			row = append(row, c)
		}
		rate := noValue
		if r := curve.Rate(t.Measure); !math.IsNaN(r) {
			rate = strings.Replace(fmt.Sprintf("%.2f", r), "-0.00", "0.00", 1)
		}
		g.Rows = append(g.Rows, append(row, cell{Text: rate}))
	}
	return g
}

func pointCell(p analysis.Point, m analysis.Measure) cell {
	switch {
	case p.Seeds == 0 && p.MissingSeeds > 0:
		return cell{Text: "missing"}
	case math.IsNaN(p.In(m)):
		return cell{Text: noValue}
	}
	c := cell{Text: fmt.Sprintf("%.2e", p.In(m)), Note: "1 seed"}
	if p.Seeds > 1 {
		c.Note = fmt.Sprintf("± %.0e", 2*p.Deviation.In(m))
	}
	if p.MissingSeeds > 0 {
		c.Note += fmt.Sprintf(", %d missing", p.MissingSeeds)
	}
	return c
}

func sizeHeadings(sizes []int, last string) []string {
	headings := []string{"Model"}
	for _, n := range sizes {
		headings = append(headings, fmt.Sprint("N = ", n))
	}
	return append(headings, last)
}

func inlinePNG(png []byte) template.URL {
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png))
}

// splitBy cuts list wherever name changes.
func splitBy[T any](list []T, name func(T) string) [][]T {
	var parts [][]T
	for i, item := range list {
		if i == 0 || name(item) != name(list[i-1]) {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], item)
	}
	return parts
}
