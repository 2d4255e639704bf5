package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"fnmflow/analysis/picture"
	"fnmflow/artifacts"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/stages/internal/cli"
)

// parseWindow returns the window of the flag --window, or nil if it is not given.
func parseWindow(bounds []float64) (*picture.Window, error) {
	if bounds == nil {
		return nil, nil
	}
	isRange := func(from, to float64) bool { return from < to && !math.IsInf(to-from, 0) }
	if len(bounds) != 4 || !isRange(bounds[0], bounds[1]) || !isRange(bounds[2], bounds[3]) {
		return nil, cli.Usagef("--window is %v; it must be left,right,bottom,top with left < right and bottom < top",
			bounds)
	}
	return &picture.Window{Left: bounds[0], Right: bounds[1], Bottom: bounds[2], Top: bounds[3]}, nil
}

// drawOnMesh draws, in physical space, the fields of a sample that share their grid with the column of points mesh.
// A nil window shows the whole mesh.
func drawOnMesh(png, path string, id *int64, mesh string, window *picture.Window) error {
	data, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	defer data.Close()
	drawn, err := data.Quantities(mesh)
	if err != nil {
		return err
	}
	if len(drawn[0].Axes) != 2 || drawn[0].Channels() != 2 {
		return fmt.Errorf("%s: a mesh is a 2D field of points (x, y), not %v", path, drawn[0])
	}
	for _, c := range data.Columns {
		if c.Name != mesh && slices.EqualFunc(c.Axes, drawn[0].Axes, quantity.Axis.Equal) {
			drawn = append(drawn, c.Quantity)
		}
	}
	if len(drawn) == 1 {
		return fmt.Errorf("%s: has no other field on the grid of %v", path, drawn[0])
	}
	sample, err := readSample(data, drawn, id)
	if err != nil {
		return err
	}
	if window == nil {
		window = new(picture.Extent(sample[0]))
	}
	return durable.WriteFile(png, func(w io.Writer) error {
		return picture.OnMesh(w, sample[0], *window, drawn[1:], sample[1:])
	})
}
