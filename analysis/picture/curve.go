package picture

import (
	"image/color"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/quantity"
)

// maxNamedComponents is the length of the longest vector whose components each get a tick.
const maxNamedComponents = 8

var curveColour = color.RGBA{R: 0x00, G: 0x72, B: 0xb2, A: 0xff}

// curves draws a 1D field as a line or a vector as dots, on a vertical range that also holds the other values.
func curves(v view, others ...[]float64) Panel {
	p := NewPlot(v.title, "component", "")
	if len(v.axes) == 0 {
		addDots(p, v)
	} else {
		axis := v.axes[0]
		line := draw.LineStyle{Color: curveColour, Width: 1.5}
		p.Add(&plotter.Line{XYs: finitePoints(axis.Coordinates, v.values), LineStyle: line})
		p.X.Label.Text = axis.Name
		p.X.Min, p.X.Max = span(axis.Coordinates)
	}
	lo, hi := span(append(others, v.values)...)
	p.Y.Min, p.Y.Max = lo-(hi-lo)/20, hi+(hi-lo)/20
	return Fitted(p)
}

func addDots(p *plot.Plot, v view) {
	positions := make([]float64, len(v.values))
	ticks := make(plot.ConstantTicks, len(v.values))
	for i := range positions {
		positions[i] = float64(i + 1)
		ticks[i] = plot.Tick{Value: positions[i], Label: strconv.Itoa(i + 1)}
		if i < len(v.labels) {
			ticks[i].Label = v.labels[i]
		}
	}
	dot := draw.GlyphStyle{Color: curveColour, Radius: 1.5, Shape: draw.CircleGlyph{}}
	if len(ticks) <= maxNamedComponents {
		p.X.Tick.Marker, dot.Radius = ticks, 3
	}
	p.Add(&plotter.Scatter{XYs: finitePoints(positions, v.values), GlyphStyle: dot})
	p.X.Min, p.X.Max = 0.5, float64(len(ticks))+0.5
}

func finitePoints(x, y []float64) plotter.XYs {
	var points plotter.XYs
	for i := range x {
		if quantity.IsFinite(y[i]) {
			points = append(points, plotter.XY{X: x[i], Y: y[i]})
		}
	}
	return points
}
