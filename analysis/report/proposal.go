package report

import (
	"context"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/picture"
	"fnmflow/analysis/proposal"
	"fnmflow/artifacts"
)

// proposalFindings shows the progress of each purpose of propose-runs, and then the best runs for each goal.
func proposalFindings(ctx context.Context, batches, solved []*artifacts.Dataset) (findings []finding, err error) {
	var purposes []string
	var withGoal []*artifacts.Dataset
	rounds, hasEnded := map[string][]proposal.Details{}, map[string]bool{}
	for _, file := range batches {
		d, err := proposal.ReadDetails(file)
		if err != nil {
			return nil, err
		}
		purpose := d.String()
		purposes = appendNew(purposes, purpose)
		rounds[purpose] = append(rounds[purpose], d)
		hasEnded[purpose] = file.Rows() == 0
		if d.Goal != nil && file.Rows() > 0 {
			withGoal = append(withGoal, file)
		}
	}
	for _, purpose := range purposes {
		own := rounds[purpose]
		first, last := own[0], own[len(own)-1]
		text := fmt.Sprintf("The %s was %.2g with %d runs, and %.2g with %d.",
			first.Measure(), first.Remaining, first.Rows, last.Remaining, last.Rows)
		if hasEnded[purpose] {
			text += " That meets the tolerance, so no more runs were made."
		}
		f := finding{Title: "Chosen runs for " + purpose, Paragraphs: []string{text}}
		draw := func(w io.Writer) error {
			return picture.Sheet(w, []picture.Panel{progressPanel(own)}, 1, panelWidth+40, panelHeight)
		}
		if err := f.addFigure("The "+first.Measure()+", as the model saw it before each round.", draw); err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	solved = slices.DeleteFunc(slices.Clone(solved), func(data *artifacts.Dataset) bool { return data.Rows() == 0 })
	best, err := optimizationFindings(ctx, withGoal, solved)
	return append(findings, best...), err
}

func progressPanel(rounds []proposal.Details) picture.Panel {
	const least = 1e-9 // a logarithmic axis has no 0
	p := picture.NewPlot("Progress", "solved runs", "left to gain")
	var points plotter.XYs
	for _, d := range rounds {
		points = append(points, plotter.XY{X: float64(d.Rows), Y: max(d.Remaining, least)})
	}
	p.Add(lookOf(0).curve(points)...)
	p.X.Min, p.X.Max = p.X.Min-1, p.X.Max+1
	p.Y.Min, p.Y.Max = p.Y.Min/2, p.Y.Max*2
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	return withLegend(p, []legendEntry{{"estimate", lookOf(0)}})
}

// addFront draws the Pareto front of the checked candidates, with the first objective against each other one.
func (f *finding) addFront(r optimization.Review) error {
	var runs []optimization.Run
	for _, round := range r.Rounds {
		runs = append(runs, round.Solved...)
	}
	runs = slices.DeleteFunc(runs, func(run optimization.Run) bool { return !r.Goal.Admits(run) })
	if len(runs) == 0 {
		return nil
	}
	front := optimization.NonDominated(runs, func(run optimization.Run) []float64 { return r.Goal.Costs(run.Y) })
	f.Paragraphs = append(f.Paragraphs, fmt.Sprintf(
		"Of the %d checked candidates that will do, %d are beaten by no other in every objective.",
		len(runs), len(front)))
	var panels []picture.Panel
	for _, other := range r.Goal.Others {
		p := picture.NewPlot("Pareto front", r.Goal.Name(), other.Name())
		for i, shown := range [][]optimization.Run{runs, front} {
			var points plotter.XYs
			for _, run := range shown {
				points = append(points, plotter.XY{X: r.Goal.Value(run.Y), Y: other.Value(run.Y)})
			}
			p.Add(&plotter.Scatter{XYs: points, GlyphStyle: lookOf(i - 1).marker})
		}
		p.X.Min, p.X.Max = withRoom(p.X.Min, p.X.Max)
		p.Y.Min, p.Y.Max = withRoom(p.Y.Min, p.Y.Max)
		entries := []legendEntry{{"on the front", markerOnly(lookOf(0))}, {"beaten", markerOnly(lookOf(-1))}}
		panels = append(panels, withLegend(p, entries))
	}
	return f.addFigure("The solver's values for the candidates that meet the constraints.", func(w io.Writer) error {
		return picture.Sheet(w, panels, len(panels), panelWidth+40, panelHeight)
	})
}
