package report

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"math"

	"fnmflow/analysis"
	"fnmflow/analysis/study"
	"fnmflow/artifacts"
	"fnmflow/fnm/linear"
)

// RatesFile is the second figure of a report on studies.
const RatesFile = "rates.png"

// AggregateStudies writes the report on files from study-linear into the folder dir.
func AggregateStudies(dir string, paths []string, provenance artifacts.Provenance) error {
	summaries, err := study.Summarize(paths)
	if err != nil {
		return err
	}
	var errors, rates bytes.Buffer
	if err := drawStudyErrors(&errors, summaries); err != nil {
		return err
	}
	if err := drawRates(&rates, summaries); err != nil {
		return err
	}
	page := studyPage{Errors: inlinePNG(errors.Bytes()), Rates: inlinePNG(rates.Bytes())}
	for _, s := range summaries {
		section := studySection{Summary: s, Grids: []grid{theoryGrid(s)}}
		for _, t := range s.Tables {
			g := errorGrid(t)
			g.Title = "Relative squared error: " + t.Quantity.Name
			section.Grids = append(section.Grids, g)
		}
		section.Grids = append(section.Grids, rangeGrid(s))
		page.Sections = append(page.Sections, section)
	}
	return writeReport(dir, studyTable(summaries), provenance, pngFile(FigureFile, &errors), pngFile(RatesFile, &rates),
		file{PageFile, func(w io.Writer) error { return pageTemplate.ExecuteTemplate(w, "study.html.tmpl", page) }})
}

type studyPage struct {
	Errors, Rates template.URL
	Sections      []studySection
}

type studySection struct {
	study.Summary
	Grids []grid
}

// rateFrom fits the rate to the curve's points from the first-th on.
func rateFrom(c analysis.Curve, first int) float64 {
	return analysis.Curve{Points: c.Points[first:]}.Rate(analysis.Relative)
}

// upperHalf returns the first of the sizes that a measured rate is fitted to, as the theory is about large N.
func upperHalf(t analysis.Table) int { return (len(t.Sizes) - 1) / 2 }

// theoryGrid is the paper's Table 1.
func theoryGrid(s study.Summary) grid {
	first := upperHalf(s.Tables[0])
	g := grid{
		Title:  "Rates in theory, and as measured",
		Header: []string{"Estimator"},
		Caption: fmt.Sprintf("The exponent ρ in error ∝ N^−ρ. The measured one, in parentheses, is fitted to N ≥ %d.",
			s.Tables[0].Sizes[first]),
	}
	for _, estimator := range linear.Estimators {
		g.Rows = append(g.Rows, cells(estimator))
	}
	for i, q := range linear.Observables {
		g.Header = append(g.Header, fmt.Sprintf("%s, r = %g", q.Name, q.R))
		for e, theory := range s.Theory(q) {
			measured := rateFrom(s.Tables[i].Curves[e], first)
			c := cell{Text: fmt.Sprintf("%s (%s)", exponentText(theory.Exponent), exponentText(measured))}
			if theory.Log {
				c.Note = "the bound has a factor log N"
			}
			g.Rows[e] = append(g.Rows[e], c)
		}
	}
	return g
}

// rangeGrid shows how far each measured rate depends on the sizes that it is fitted to.
func rangeGrid(s study.Summary) grid {
	g := grid{Title: "Measured rates, by the range of the fit", Header: []string{"Estimator, observable"}}
	sizes := s.Tables[0].Sizes
	for _, n := range sizes[:len(sizes)-1] {
		g.Header = append(g.Header, fmt.Sprint("N ≥ ", n))
	}
	for e, estimator := range linear.Estimators {
		for _, t := range s.Tables {
			row := cells(estimator + ", " + t.Quantity.Name)
			for first := range len(sizes) - 1 {
				row = append(row, cell{Text: exponentText(rateFrom(t.Curves[e], first))})
			}
			g.Rows = append(g.Rows, row)
		}
	}
	return g
}

func exponentText(exponent float64) string {
	if math.IsNaN(exponent) {
		return noValue
	}
	return fmt.Sprintf("%.3f", exponent)
}

func studyTable(summaries []study.Summary) table {
	out := table{
		texts:    []string{"group", "quantity", "label"},
		integers: []string{"n", "repetitions"},
		numbers:  []string{"error", "standard_error", "rate_from_n", "theoretical_rate"},
	}
	for _, s := range summaries {
		for q, t := range s.Tables {
			for e, theory := range s.Theory(linear.Observables[q]) {
				curve := t.Curves[e]
				for i, p := range curve.Points {
					out.add([]string{t.Group, t.Quantity.Name, curve.Label}, []int{p.N, p.Seeds},
						p.Relative, p.Deviation.Relative, rateFrom(curve, i), theory.Exponent)
				}
			}
		}
	}
	return out
}
