package picture

import (
	"fmt"
	"image"
	"io"
	"math"

	"gonum.org/v1/plot/plotter"

	"fnmflow/quantity"
)

// A Window is the part of the plane that is drawn.
type Window struct{ Left, Right, Bottom, Top float64 }

// Extent returns the window that holds all of points, which are pairs (x, y).
func Extent(points []float64) Window {
	var x, y []float64
	for k := 0; k < len(points); k += 2 {
		x = append(x, points[k])
		y = append(y, points[k+1])
	}
	var w Window
	w.Left, w.Right = span(x)
	w.Bottom, w.Top = span(y)
	return w
}

// OnMesh draws each channel of some 2D fields in physical space, where their grid point k lies at points[2k:2k+2].
func OnMesh(w io.Writer, points []float64, window Window, fields []quantity.Quantity, values [][]float64) error {
	var panels []Panel
	for i, q := range fields {
		if len(q.Axes) != 2 || 2*q.Points() != len(points) {
			return fmt.Errorf("%v is no 2D field on a mesh of %d points", q, len(points)/2)
		}
		for _, v := range views(q, values[i]) {
			s := sequentialScale(v.values)
			p := NewPlot(v.title, "x", "y")
			img := meshRaster(v, points, window, s)
			p.Add(plotter.NewImage(img, window.Left, window.Bottom, window.Right, window.Top))
			panels = append(panels, withColourBar(p, s))
		}
	}
	return meshSheet(w, panels, min(len(panels), 2), window)
}

// meshRaster cuts each cell into two triangles, on which the field is linear. What no cell covers stays transparent.
func meshRaster(v view, points []float64, window Window, s scale) *image.RGBA {
	const columns = 640
	rows := math.Round(window.aspect() * columns)
	img := image.NewRGBA(image.Rect(0, 0, columns, int(rows)))
	pixel := func(k int) complex128 {
		return complex((points[2*k]-window.Left)/(window.Right-window.Left)*columns-0.5,
			(window.Top-points[2*k+1])/(window.Top-window.Bottom)*rows-0.5)
	}
	fill := func(i, j, k int) {
		eachPixel(img.Rect, pixel(i), pixel(j), pixel(k), func(x, y int, w [3]float64) {
			value := w[0]*v.values[i] + w[1]*v.values[j] + w[2]*v.values[k]
			img.SetRGBA(x, y, s.colour(min(max(value, s.lo), s.hi)))
		})
	}
	n := v.axes[1].Len()
	for i := range v.axes[0].Len() - 1 {
		for j := range n - 1 {
			k := i*n + j
			fill(k, k+n, k+n+1)
			fill(k, k+n+1, k+1)
		}
	}
	return img
}
