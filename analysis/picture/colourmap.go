package picture

import (
	"image"
	"image/color"
	"math"
	"sort"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/quantity"
)

// A scale spreads evenly spaced colours, written 0xRRGGBB, over the values from lo to hi.
type scale struct {
	lo, hi  float64
	colours []uint32
}

// sequentialScale runs from dark violet to yellow, as matplotlib's viridis does.
func sequentialScale(values ...[]float64) scale {
	lo, hi := span(values...)
	viridis := []uint32{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	return scale{lo, hi, viridis}
}

// divergingScale is blue below zero, white at zero and red above.
func divergingScale(values []float64) scale {
	lo, hi := span(values, []float64{0})
	reach := max(-lo, hi)
	return scale{-reach, reach, []uint32{0x2166ac, 0x67a9cf, 0xf7f7f7, 0xef8a62, 0xb2182b}}
}

// colour returns the colour of v, which is grey if v is not finite.
func (s scale) colour(v float64) color.RGBA {
	if !quantity.IsFinite(v) {
		return color.RGBA{R: 0xa0, G: 0xa0, B: 0xa0, A: 0xff}
	}
	position := (v - s.lo) / (s.hi - s.lo) * float64(len(s.colours)-1)
	below := min(int(position), len(s.colours)-2)
	blend := func(shift int) uint8 {
		a, b := float64(uint8(s.colours[below]>>shift)), float64(uint8(s.colours[below+1]>>shift))
		return uint8(math.Round(a + (b-a)*(position-float64(below))))
	}
	return color.RGBA{R: blend(16), G: blend(8), B: blend(0), A: 0xff}
}

// colourMap draws a plane with its first axis to the right and its second upwards, beside a colour bar.
func colourMap(v view, s scale) Panel {
	p := NewPlot(v.title, v.axes[0].Name, v.axes[1].Name)
	left, right := span(v.axes[0].Coordinates)
	bottom, top := span(v.axes[1].Coordinates)
	p.Add(plotter.NewImage(raster(v, s), left, bottom, right, top))
	return withColourBar(p, s)
}

// withColourBar draws p with the scale to its right.
func withColourBar(p *plot.Plot, s scale) Panel {
	const barWidth, gap = 9, 8
	labelWidth := vg.Length(44)
	for _, tick := range roundTicks(s.lo, s.hi) {
		labelWidth = max(labelWidth, p.Y.Tick.Label.Width(tick.Label))
	}
	return func(tile draw.Canvas) {
		axes := draw.Crop(tile, 0, -(gap + barWidth + labelWidth), 0, 0)
		Fitted(p)(axes)
		bar := p.DataCanvas(axes)
		bar.Min.X, bar.Max.X = axes.Max.X+gap, axes.Max.X+gap+barWidth
		drawColourBar(bar, s, p.Y)
	}
}

// drawColourBar fills bar with the scale and labels it on the right, in the style of the given axis.
func drawColourBar(bar draw.Canvas, s scale, like plot.Axis) {
	const shades = 256
	gradient := image.NewRGBA(image.Rect(0, 0, 16, shades))
	for y := range shades {
		for x := range 16 {
			gradient.SetRGBA(x, y, s.colour(s.hi-(s.hi-s.lo)*(float64(y)+0.5)/shades))
		}
	}
	bar.DrawImage(bar.Rectangle, gradient)
	label := like.Tick.Label
	label.XAlign = draw.XLeft
	for _, tick := range roundTicks(s.lo, s.hi) {
		at := bar.Max
		at.Y = bar.Y((tick.Value - s.lo) / (s.hi - s.lo))
		bar.StrokeLine2(like.Tick.LineStyle, at.X, at.Y, at.X+2, at.Y)
		at.X += 4
		bar.FillText(label, at, tick.Label)
	}
}

// raster gives each pixel the colour of the nearest grid point, so that a stretched grid is drawn to scale.
func raster(v view, s scale) *image.RGBA {
	const pixels = 384
	columns, rows := nearestPoints(v.axes[0], pixels), nearestPoints(v.axes[1], pixels)
	img := image.NewRGBA(image.Rect(0, 0, pixels, pixels))
	for x, i := range columns {
		for y, j := range rows {
			img.SetRGBA(x, pixels-1-y, s.colour(v.values[i*v.axes[1].Len()+j]))
		}
	}
	return img
}

// nearestPoints returns, for each of the pixels that cover an axis, the index of the point nearest to its centre.
func nearestPoints(axis quantity.Axis, pixels int) []int {
	x := axis.Coordinates
	lo, hi := span(x)
	nearest := make([]int, pixels)
	for p := range nearest {
		centre := lo + (hi-lo)*(float64(p)+0.5)/float64(pixels)
		nearest[p] = sort.Search(len(x)-1, func(i int) bool { return centre < (x[i]+x[i+1])/2 })
	}
	return nearest
}
