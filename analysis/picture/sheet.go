package picture

import (
	"image/color"
	"image/png"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	panelWidth, panelHeight vg.Length = 270, 215
	dotsPerInch                       = 144
)

var ink = color.Gray{Y: 0x30}

// A Panel draws itself on one tile of a sheet.
type Panel func(draw.Canvas)

// Sheet writes a PNG of the panels, row by row, each on a tile of the given size.
func Sheet(w io.Writer, panels []Panel, columns int, width, height vg.Length) error {
	const margin = 8
	rows := (len(panels) + columns - 1) / columns
	sheet := vgimg.NewWith(vgimg.UseWH(width*vg.Length(columns), height*vg.Length(rows)), vgimg.UseDPI(dotsPerInch))
	tiles := draw.Tiles{Rows: rows, Cols: columns}
	for i, panel := range panels {
		panel(draw.Crop(tiles.At(draw.New(sheet), i%columns, i/columns), margin, -margin, margin, -margin))
	}
	return png.Encode(w, sheet.Image())
}

// NewPlot returns empty axes in the style that all of fnmflow's figures share.
func NewPlot(title, xLabel, yLabel string) *plot.Plot {
	sans := func(size font.Length) font.Font {
		return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, xLabel, yLabel
	p.Title.TextStyle.Font, p.Title.TextStyle.Color, p.Title.Padding = sans(11), ink, 6
	p.Legend.TextStyle.Font, p.Legend.TextStyle.Color = sans(10), ink
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = sans(10), ink, 3
		axis.Tick.Label.Font, axis.Tick.Label.Color = sans(9), ink
		axis.Tick.Marker, axis.Tick.Length, axis.Padding = plot.TickerFunc(roundTicks), 4, 0
	}
	return p
}
