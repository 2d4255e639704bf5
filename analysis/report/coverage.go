package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"fnmflow/analysis"
	"fnmflow/quantity"
)

// A coverageTable holds how the error bars of one quantity did in one group, ordered by label and N.
type coverageTable struct {
	quantity.Quantity
	entries []coverageEntry
}

// A coverageEntry is a mean over the seeds of one label, N and level. Seeds share their rows, so the sampling error is
// that of one run.
type coverageEntry struct {
	label    string
	n, seeds int
	analysis.Coverage
}

// addCoverage gives the section a table for each quantity that has error bars, and one figure of them all.
func (s *section) addCoverage(runs []timedRun, tables []analysis.Table) error {
	var all []coverageTable
	for _, t := range tables {
		if c := coverageOf(runs, t.Quantity); len(c.entries) > 0 {
			all = append(all, c)
			s.Coverage.Grids = append(s.Coverage.Grids, c.grid())
		}
	}
	if len(all) == 0 {
		return nil
	}
	const caption = "Share of the test rows inside the error bars, and their mean width, for each model at its " +
		"largest N. The dashed line is the level asked for. Whiskers here, and ± in the tables, are two sampling " +
		"errors, from the draw of both the held-out and the test rows. " +
		"A field counts as covered if all of it lies inside its band."
	return s.Coverage.addFigure(caption, func(w io.Writer) error { return drawCoverage(w, all) })
}

// coverageOf takes runs in the order of their keys.
func coverageOf(runs []timedRun, q quantity.Quantity) coverageTable {
	t := coverageTable{Quantity: q}
	for _, r := range runs {
		score, _ := r.Score(q.Name)
		if score.Coverage == nil {
			continue
		}
		c := *score.Coverage
		order, _ := quantity.OrderOf(q.Labels, score.Quantity.Labels)
		c.Components = quantity.Arrange(order, slices.Clone(c.Components))
		at := slices.IndexFunc(t.entries, func(e coverageEntry) bool {
			return e.label == r.Label && e.n == r.N && e.Level == c.Level && len(e.Components) == len(c.Components)
		})
		if at < 0 {
			t.entries = append(t.entries, coverageEntry{r.Label, r.N, 1, c})
		} else {
			t.entries[at].add(c)
		}
	}
	return t
}

func (e *coverageEntry) add(c analysis.Coverage) {
	e.seeds++
	average := func(mean *float64, value float64) { *mean += (value - *mean) / float64(e.seeds) }
	average(&e.SamplingError, c.SamplingError)
	for i, component := range c.Components {
		average(&e.Components[i].Achieved, component.Achieved)
		average(&e.Components[i].Width, component.Width)
	}
}

func (t coverageTable) grid() grid {
	g := grid{
		Title:  "Error bars of " + t.String(),
		Header: []string{"Model", "N", "Component", "Asked", "Achieved", "Mean width"},
	}
	for _, e := range t.entries {
		for i, c := range e.Components {
			row := cells(e.label, strconv.Itoa(e.n), c.Name, e.Percent())
			g.Rows = append(g.Rows, append(row,
				cell{Text: fmt.Sprintf("%.1f%%", 100*c.Achieved), Note: fmt.Sprintf("± %.1f", 200*e.SamplingError)},
				cell{Text: analysis.Size(c.Width, t.Unit(i))}))
		}
		if e.FallsShort() {
			g.Caption += fmt.Sprintf("%s at N = %d covers less than sampling error explains: "+
				"its test rows may not be drawn as its held-out rows are. ", e.label, e.n)
		}
	}
	return g
}

// largest returns each label's entries at its largest N.
func (t coverageTable) largest() []coverageEntry {
	return slices.DeleteFunc(slices.Clone(t.entries), func(e coverageEntry) bool {
		isLarger := func(other coverageEntry) bool { return other.label == e.label && other.n > e.n }
		return slices.ContainsFunc(t.entries, isLarger)
	})
}
