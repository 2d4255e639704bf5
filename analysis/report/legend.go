package report

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis/picture"
)

// Okabe and Ito's colours stay distinct to colour-blind readers. Their number is coprime to that of the shapes.
var (
	colours = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
	}
	shapes = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{},
	}
)

// A look is how one model is drawn in every panel.
type look struct {
	colour color.NRGBA
	line   draw.LineStyle
	marker draw.GlyphStyle
}

// lookOf returns the look of model i, and for a negative i the dashed grey of the training mean.
func lookOf(i int) look {
	colour := color.NRGBA{0x80, 0x80, 0x80, 0xff}
	shape := draw.GlyphDrawer(draw.CrossGlyph{})
	dashes := []vg.Length{4, 3}
	if i >= 0 {
		colour, shape, dashes = colours[i%len(colours)], shapes[i%len(shapes)], nil
	}
	return look{
		colour: colour,
		line:   draw.LineStyle{Color: colour, Width: 1.4, Dashes: dashes},
		marker: draw.GlyphStyle{Color: colour, Radius: 2.8, Shape: shape},
	}
}

// curve joins the points with a line, and marks each.
func (l look) curve(points plotter.XYs) []plot.Plotter {
	return []plot.Plotter{
		&plotter.Line{XYs: points, LineStyle: l.line},
		&plotter.Scatter{XYs: points, GlyphStyle: l.marker},
	}
}

func segment(x0, y0, x1, y1 float64, style draw.LineStyle) *plotter.Line {
	return &plotter.Line{XYs: plotter.XYs{{X: x0, Y: y0}, {X: x1, Y: y1}}, LineStyle: style}
}

type legendEntry struct {
	label string
	look  look
}

// drawLegend flows the entries along the foot of tile, where they hide no curve, and returns the space above them.
func drawLegend(tile draw.Canvas, entries []legendEntry, style text.Style) draw.Canvas {
	const indent, swatch, gap, lineHeight = 44, 18, 4, 14
	places, labels := make([]vg.Point, len(entries)), make([]string, len(entries))
	next := vg.Point{X: tile.Min.X + indent}
	for i, entry := range entries {
		labels[i] = picture.Shortened(entry.label, style, tile.Size().X-indent-swatch-gap)
		width := swatch + gap + style.Width(labels[i])
		if i > 0 && next.X+width > tile.Max.X {
			next = vg.Point{X: tile.Min.X + indent, Y: next.Y - lineHeight}
		}
		places[i] = next
		next.X += width + 3*gap
	}
	height := max(lineHeight-next.Y, 2*lineHeight)
	style.YAlign = draw.YCenter
	for i, entry := range entries {
		x, y := places[i].X, tile.Min.Y+height+places[i].Y-lineHeight/2
		tile.StrokeLine2(entry.look.line, x, y, x+swatch, y)
		tile.DrawGlyph(entry.look.marker, vg.Point{X: x + swatch/2, Y: y})
		tile.FillText(style, vg.Point{X: x + swatch + gap, Y: y}, labels[i])
	}
	return draw.Crop(tile, 0, 0, height+gap, 0)
}
