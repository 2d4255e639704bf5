package report

import (
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"fnmflow/analysis"
	"fnmflow/analysis/picture"
)

// drawCoverage writes a PNG with a row for each quantity: the coverage of its components, and their widths.
func drawCoverage(w io.Writer, tables []coverageTable) error {
	var labels []string
	var panels []picture.Panel
	for _, t := range tables {
		coverage := picture.NewPlot(t.Name+": coverage", "", "test rows covered, %")
		width := picture.NewPlot(t.Name+": width", "", "mean width")
		var legend []legendEntry
		entries := t.largest()
		for k, e := range entries {
			labels = appendNew(labels, e.label)
			look := lookOf(slices.Index(labels, e.label))
			legend = append(legend, legendEntry{e.label, look})
			shift := 0.6 * ((float64(k)+0.5)/float64(len(entries)) - 0.5)
			e.draw(coverage, width, shift, look)
		}
		margin := 0.1 * (coverage.Y.Max - coverage.Y.Min)
		coverage.Y.Min, coverage.Y.Max = coverage.Y.Min-margin, coverage.Y.Max+margin
		if width.Y.Max > 0 {
			width.Y.Scale, width.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
			width.Y.Min, width.Y.Max = width.Y.Min/2, width.Y.Max*2
		}
		for _, p := range []*plot.Plot{coverage, width} {
			p.X.Min, p.X.Max = -0.5, float64(len(entries[0].Components))-0.5
			p.X.Tick.Marker = componentTicks(entries[0].Components)
			panels = append(panels, withLegend(p, legend))
		}
	}
	return picture.Sheet(w, panels, 2, panelWidth, panelHeight*0.8)
}

// draw marks component i at i + shift. A width of zero has no place on a log axis.
func (e coverageEntry) draw(coverage, width *plot.Plot, shift float64, look look) {
	coverage.Add(segment(-0.5, 100*e.Level, float64(len(e.Components))-0.5, 100*e.Level, lookOf(-1).line))
	for i, c := range e.Components {
		x, y, reach := float64(i)+shift, 100*c.Achieved, 200*e.SamplingError
		coverage.Add(segment(x, max(y-reach, 0), x, min(y+reach, 100), look.line))
		coverage.Add(&plotter.Scatter{XYs: plotter.XYs{{X: x, Y: y}}, GlyphStyle: look.marker})
		if c.Width > 0 {
			width.Add(&plotter.Scatter{XYs: plotter.XYs{{X: x, Y: c.Width}}, GlyphStyle: look.marker})
		}
	}
}

func componentTicks(components []analysis.Interval) (ticks plot.ConstantTicks) {
	for i, c := range components {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: c.Name})
	}
	return ticks
}
