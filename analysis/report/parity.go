package report

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis"
	"fnmflow/analysis/picture"
	"fnmflow/fnm/score"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// addParity gives the section a parity plot of each component of its best models, or of the worst if they are many.
func (s *section) addParity(runs []timedRun, bestModels []bestModel) error {
	var panels []picture.Panel
	var components score.Components
	for _, best := range bestModels {
		run := runs[slices.IndexFunc(runs, func(r timedRun) bool { return r.Label == best.label && r.N == best.n })]
		for _, name := range slices.Sorted(maps.Keys(best.scores)) {
			scored, _ := run.Score(name)
			for _, parity := range scored.Parity {
				c := scored.Components[parity.Component]
				if bare, _ := quantity.SplitUnit(c.Name); bare != name && len(scored.Quantity.Labels) > 0 {
					c.Name = name + ": " + c.Name
				}
				panels = append(panels, parityPanel(best.label, c, parity))
				components = append(components, c)
			}
		}
	}
	if len(panels) == 0 {
		return nil
	}
	panels = lists.Pick(nil, panels, components.Worst(analysis.ShownComponents))
	const caption = "Parity plots: prediction against truth on the test rows, for the models of the verdict " +
		"at their first seed. A perfect model lies on the dashed line. " +
		"Many values are thinned, but the largest error is always drawn."
	return s.Parity.addFigure(caption, func(w io.Writer) error {
		const columns, side = 3, 250
		return picture.Sheet(w, panels, min(len(panels), columns), side+10, side)
	})
}

func parityPanel(model string, c score.Component, parity analysis.Parity) picture.Panel {
	title := fmt.Sprintf("%s\nR² %s, RMSE %s", c.Name, score.FormatR2(c.R2()), analysis.Size(c.RMSE, c.Unit))
	p := picture.NewPlot(title, analysis.Titled("truth", c.Unit), analysis.Titled("prediction of "+model, c.Unit))
	points := make(plotter.XYs, len(parity.Truth))
	for i := range points {
		points[i] = plotter.XY{X: parity.Truth[i], Y: parity.Prediction[i]}
	}
	values := slices.Concat(parity.Truth, parity.Prediction)
	low, high := withRoom(slices.Min(values), slices.Max(values))
	marker := draw.GlyphStyle{Radius: 1.8, Shape: draw.CircleGlyph{}}
	colour := colours[0]
	if c.Fails() {
		colour = colours[1]
	}
	colour.A = 0xa0
	marker.Color = colour
	p.Add(segment(low, low, high, high, lookOf(-1).line), &plotter.Scatter{XYs: points, GlyphStyle: marker})
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = low, high, low, high
	return picture.Fitted(p)
}
