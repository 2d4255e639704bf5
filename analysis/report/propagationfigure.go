package report

import (
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis/picture"
	"fnmflow/analysis/propagation"
)

// drawValues writes a PNG with a panel for each value, in rows that are as full as they can be.
func drawValues(
	w io.Writer, values []propagation.Rows, height vg.Length, panelOf func(propagation.Rows) picture.Panel,
) error {
	const width, mostColumns = 380, 3
	var panels []picture.Panel
	for _, rows := range values {
		panels = append(panels, panelOf(rows))
	}
	rows := (len(panels) + mostColumns - 1) / mostColumns
	return picture.Sheet(w, panels, (len(panels)+rows-1)/rows, width, height)
}

func drawDensities(w io.Writer, values []propagation.Rows) error {
	return drawValues(w, values, 230, densityPanel)
}

func densityPanel(rows propagation.Rows) picture.Panel {
	p := picture.NewPlot("", rows[0].Observable, "density")
	bars := rows.Of(propagation.Density)
	h := &plotter.Histogram{
		FillColor: color.NRGBA{0x8f, 0xc1, 0xdd, 0xff},
		LineStyle: draw.LineStyle{Color: color.White, Width: 0.25},
	}
	span := bars[len(bars)-1].Level - bars[0].Level
	h.Width = span / float64(max(len(bars)-1, 1))
	for _, bar := range bars {
		left, right := bar.Level-h.Width/2, bar.Level+h.Width/2
		h.Bins = append(h.Bins, plotter.HistogramBin{Min: left, Max: right, Weight: bar.Value})
	}
	p.Add(h)
	peak := p.Y.Max
	dotted := draw.LineStyle{Color: color.Gray{Y: 0x50}, Width: 0.8, Dashes: []vg.Length{1.5, 2}}
	quantiles := markers{line: dotted, height: 1.05 * peak}
	for _, row := range rows.Of(propagation.Quantile) {
		quantiles.add(row.Value, headingOf(row))
	}
	thresholds := markers{line: lookOf(1).line, height: 1.27 * peak}
	for _, row := range rows.Of(propagation.Events...) {
		if row.Level > bars[0].Level-span && row.Level < bars[0].Level+2*span { // a far one would squeeze the bars
			value, _ := row.Words()
			thresholds.add(row.Level, "P("+strings.TrimPrefix(row.Event(), row.Observable+" ")+") "+value)
		}
	}
	for _, at := range slices.Concat(quantiles.at, thresholds.at) {
		p.X.Min, p.X.Max = min(p.X.Min, at-span/50), max(p.X.Max, at+span/50)
	}
	p.Add(thresholds, quantiles)
	p.Y.Max = 1.38 * peak
	return picture.Fitted(p)
}

// markers are upright lines with labels on top. A label that would cover an earlier one goes above it, or is left out.
type markers struct {
	at     []float64
	labels []string
	line   draw.LineStyle
	height float64
}

func (m *markers) add(at float64, label string) {
	m.at = append(m.at, at)
	m.labels = append(m.labels, label)
}

// Plot implements plot.Plotter.
func (m markers) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	style := p.X.Tick.Label
	style.Color, style.XAlign, style.YAlign = m.line.Color, draw.XLeft, draw.YBottom
	backing := draw.LineStyle{Color: color.White, Width: style.Font.Size} // hides the lines of other markers

	var taken [2][][2]vg.Length // the stretches of each tier
	for _, at := range m.at {
		c.StrokeLine2(m.line, x(at), y(0), x(at), y(m.height))
	}
	for i, at := range m.at {
		top, width := y(m.height), style.Width(m.labels[i])
		left := min(max(x(at)-width/2, c.Min.X+2), c.Max.X-width)
		overlaps := func(s [2]vg.Length) bool { return left < s[1]+3 && s[0] < left+width+3 }
		for tier := range taken {
			if !slices.ContainsFunc(taken[tier], overlaps) {
				taken[tier] = append(taken[tier], [2]vg.Length{left, left + width})
				top += vg.Length(tier) * style.Font.Size * 1.2
				middle := top + style.Font.Size*0.6
				c.StrokeLine2(backing, left, middle, left+width, middle)
				c.FillText(style, vg.Point{X: left, Y: top}, m.labels[i])
				break
			}
		}
	}
}

func drawIndices(w io.Writer, values []propagation.Rows) error {
	parameters := min(len(values[0].Of(propagation.SobolTotal)), shownParameters)
	return drawValues(w, values, vg.Length(110+17*parameters), indexPanel)
}

func indexPanel(rows propagation.Rows) picture.Panel {
	p := picture.NewPlot(rows[0].Observable, "share of the variance", "")
	totals := rows.Of(propagation.SobolTotal)
	order := totals.Leading(shownParameters)
	var ticks plot.ConstantTicks
	for place, i := range order {
		const room = 130
		name := picture.Shortened(totals[i].Parameter, p.Y.Tick.Label, room)
		ticks = append(ticks, plot.Tick{Value: -float64(place), Label: name})
	}
	var entries []legendEntry
	p.X.Min, p.X.Max = 0, 0.01
	for k, statistic := range []string{propagation.SobolFirst, propagation.SobolTotal} {
		bars := indexBars{offset: 0.19 - 0.38*float64(k), colour: colours[5-k]}
		all := rows.Of(statistic)
		for _, i := range order {
			bars.estimates = append(bars.estimates, all[i].Estimate)
			if !math.IsNaN(all[i].High) {
				p.X.Max = max(p.X.Max, 1.03*all[i].High)
			}
		}
		p.Add(bars)
		swatch := look{line: draw.LineStyle{Color: bars.colour, Width: 7}}
		entries = append(entries, legendEntry{[]string{"first order", "total"}[k], swatch})
	}
	p.Y.Min, p.Y.Max = 0.4-float64(len(order)), 0.6
	p.Y.Tick.Marker, p.Y.Tick.Length = ticks, 0
	return withLegend(p, entries)
}

// indexBars lie one below another, each with its interval.
type indexBars struct {
	estimates []propagation.Estimate
	offset    float64
	colour    color.Color
}

// Plot implements plot.Plotter.
func (b indexBars) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	thickness, whisker := y(0.38)-y(0), draw.LineStyle{Color: color.Black, Width: 0.7}
	for place, e := range b.estimates {
		if math.IsNaN(e.Value) {
			continue
		}
		at := y(b.offset - float64(place))
		c.StrokeLine2(draw.LineStyle{Color: b.colour, Width: thickness}, x(0), at, x(e.Value), at)
		c.StrokeLine2(whisker, x(e.Low), at, x(e.High), at)
		for _, end := range []float64{e.Low, e.High} {
			c.StrokeLine2(whisker, x(end), at-thickness/4, x(end), at+thickness/4)
		}
	}
}
