package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/internal/lists"
)

// alongX returns the points from left to right.
func alongX(x, y []float64) (points plotter.XYs) {
	for _, i := range lists.Order(x, cmp.Compare[float64]) {
		points = append(points, plotter.XY{X: x[i], Y: y[i]})
	}
	return points
}

// addLine draws y against x, with a gap wherever y is NaN.
func addLine(p *plot.Plot, x, y []float64, style draw.LineStyle) {
	for points := alongX(x, y); len(points) > 0; {
		end := slices.IndexFunc(points, func(at plotter.XY) bool { return math.IsNaN(at.Y) })
		if end < 0 {
			end = len(points)
		}
		if end > 0 {
			p.Add(&plotter.Line{XYs: points[:end], LineStyle: style})
		}
		points = points[min(end+1, len(points)):]
	}
}

// addBand shades between two curves, and returns its look in a legend.
func addBand(p *plot.Plot, x, low, high []float64) look {
	colour, back := colours[0], alongX(x, high)
	colour.A = 0x40
	slices.Reverse(back)
	p.Add(&plotter.Polygon{XYs: []plotter.XYs{slices.Concat(alongX(x, low), back)}, Color: colour})
	return look{line: draw.LineStyle{Color: colour, Width: 8}}
}
