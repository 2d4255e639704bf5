package report

import (
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis"
	"fnmflow/analysis/picture"
)

const panelWidth, panelHeight = 320, 290

// drawErrors writes a PNG of error against N, a panel for each table. Several groups each get a column.
// A table of one N and several projections is drawn against their dimension.
func drawErrors(w io.Writer, tables []analysis.Table) error {
	var groups, quantities, labels []string
	for _, t := range tables {
		t, _ = t.ByDimension()
		groups = appendNew(groups, t.Group)
		quantities = appendNew(quantities, t.Quantity.Name)
		for _, curve := range t.Curves {
			if curve.Label != analysis.MeanLabel {
				labels = appendNew(labels, curve.Label)
			}
		}
	}
	tables = slices.Clone(tables)
	slices.SortStableFunc(tables, func(a, b analysis.Table) int {
		return slices.Index(quantities, a.Quantity.Name) - slices.Index(quantities, b.Quantity.Name)
	})
	panels := make([]picture.Panel, len(tables))
	for i, t := range tables {
		shown, byDimension := t.ByDimension()
		p, entries := errorPlot(shown, labels)
		if byDimension {
			p.X.Label.Text = "dimension of the projection, at N = " + strconv.Itoa(t.Sizes[0])
		}
		panels[i] = withLegend(p, entries)
	}
	return picture.Sheet(w, panels, min(len(panels), max(len(groups), 2), 3), panelWidth, panelHeight)
}

func appendNew(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}

// errorPlot draws a table. A label's place in labels decides its look.
func errorPlot(t analysis.Table, labels []string) (*plot.Plot, []legendEntry) {
	p := picture.NewPlot(tableTitle(t), "training samples N", t.Measure.Title())
	bottom, top := errorRange(t)
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 0xe8}, Width: 0.5}})
	var entries []legendEntry
	var foreground []plot.Plotter
	for _, curve := range t.Curves {
		look := lookOf(slices.Index(labels, curve.Label))
		entries = append(entries, legendEntry{curve.Label, look})
		hasSpread := func(p analysis.Point) bool { return p.Seeds > 1 }
		for _, points := range unbrokenStretches(curve.Points, t.Measure, hasSpread) {
			p.Add(band{points, t.Measure, bottom, look.colour})
		}
		for _, points := range unbrokenStretches(curve.Points, t.Measure, func(analysis.Point) bool { return true }) {
			means := make(plotter.XYs, len(points))
			for i, point := range points {
				means[i] = plotter.XY{X: float64(point.N), Y: point.In(t.Measure)}
			}
			foreground = append(foreground, look.curve(means)...)
		}
	}
	p.Add(foreground...)
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, sizeTicks(t.Sizes)
	p.X.Min, p.X.Max = float64(t.Sizes[0])/1.2, float64(t.Sizes[len(t.Sizes)-1])*1.2
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	p.Y.Min, p.Y.Max = bottom, top
	return p, entries
}

// withLegend draws p above its legend. It draws the vertical label itself, for on a log axis gonum leaves room for one
// near the top.
func withLegend(p *plot.Plot, entries []legendEntry) picture.Panel {
	label := p.Y.Label
	label.TextStyle.Rotation = math.Pi / 2
	p.Y.Label.Text = " "
	return func(tile draw.Canvas) {
		tile = drawLegend(tile, entries, p.Legend.TextStyle)
		picture.Fitted(p)(tile)
		data := p.DataCanvas(tile)
		at := vg.Point{X: tile.Min.X + label.TextStyle.Font.Size, Y: data.Center().Y}
		tile.FillText(label.TextStyle, at, picture.Shortened(label.Text, label.TextStyle, data.Size().Y))
	}
}

// unbrokenStretches splits points around those that a log axis cannot show or that keep rejects, so that no line
// bridges a missing result.
func unbrokenStretches(points []analysis.Point, m analysis.Measure, keep func(analysis.Point) bool) [][]analysis.Point {
	var stretches [][]analysis.Point
	start := 0
	for i := range len(points) + 1 {
		if i < len(points) && points[i].In(m) > 0 && keep(points[i]) {
			continue
		}
		if i > start {
			stretches = append(stretches, points[start:i])
		}
		start = i + 1
	}
	return stretches
}

// errorRange holds every positive mean and the top of its band, and spans at least a factor of five.
func errorRange(t analysis.Table) (bottom, top float64) {
	bottom, top = math.Inf(1), 0
	for _, curve := range t.Curves {
		for _, p := range curve.Points {
			mean, deviation := p.In(t.Measure), p.Deviation.In(t.Measure)
			if mean > 0 {
				bottom, top = min(bottom, mean), max(top, mean)
			}
			if deviation > 0 {
				top = max(top, mean+2*deviation)
			}
		}
	}
	if top == 0 {
		return 0.1, 1
	}
	return min(bottom/2, top/4), top * 1.3
}

// A band shades two standard deviations either side of the mean, down to the bottom of the axis at most.
type band struct {
	points  []analysis.Point
	measure analysis.Measure
	bottom  float64
	colour  color.NRGBA
}

// Plot implements plot.Plotter.
func (b band) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var upper, lower []vg.Point
	for _, point := range b.points {
		at, mean, deviation := x(float64(point.N)), point.In(b.measure), point.Deviation.In(b.measure)
		upper = append(upper, vg.Point{X: at, Y: y(mean + 2*deviation)})
		lower = append(lower, vg.Point{X: at, Y: y(max(mean-2*deviation, b.bottom))})
	}
	slices.Reverse(lower)
	outline := slices.Concat(upper, lower)
	b.colour.A = 0x28
	if len(b.points) == 1 {
		c.StrokeLines(draw.LineStyle{Color: b.colour, Width: 10}, outline)
	} else {
		c.FillPolygon(b.colour, outline)
	}
}

// sizeTicks marks every training size.
func sizeTicks(sizes []int) (ticks plot.ConstantTicks) {
	for _, n := range sizes {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	return ticks
}

// logTicks labels powers of ten, and on a short axis their doubles and quintuples too.
func logTicks(lo, hi float64) []plot.Tick {
	var ticks []plot.Tick
	for exponent := int(math.Floor(math.Log10(lo))); math.Pow10(exponent) <= hi; exponent++ {
		for digit := 1; digit <= 9; digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(exponent)}
			if digit == 1 || hi < 300*lo && (digit == 2 || digit == 5) {
				tick.Label = strconv.FormatFloat(tick.Value, 'g', 3, 64)
			}
			if lo <= tick.Value && tick.Value <= hi {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

func tableTitle(t analysis.Table) string {
	if t.Group == "" {
		return t.Quantity.Name
	}
	return t.Group + ": " + t.Quantity.Name
}
