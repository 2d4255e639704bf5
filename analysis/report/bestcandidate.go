package report

import (
	"errors"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/picture"
	"fnmflow/quantity"
)

// addBest shows the best checked candidate beside the best training sample: their parameters, and an airfoil's shape.
func (f *finding) addBest(r optimization.Review) error {
	const mostParameters = 32
	best, round := optimization.Best(r.Rounds...)
	if best == nil || r.Goal.Others != nil { // no one point of a front is the best
		return nil
	}
	runs := []optimization.Run{*best}
	g := grid{Title: "Parameters", Header: []string{"", "Best candidate"}}
	if r.Baseline != nil {
		runs = append(runs, *r.Baseline)
		g.Header = append(g.Header, "Best training sample")
	}
	for _, c := range r.Rounds[round-1].Predicted[0].Data.Columns {
		lacks := func(run optimization.Run) bool { return run.Data.Expect(c.Quantity) != nil }
		if c.Note || c.IsField() || c.Size() > mostParameters || slices.ContainsFunc(runs, lacks) {
			continue
		}
		rows, err := parameterRows(c.Quantity, runs, r.Rounds[round-1].Predicted)
		if err != nil {
			return err
		}
		g.Rows = append(g.Rows, rows...)
	}
	if g.Rows != nil {
		f.Grids = append(f.Grids, g)
	}
	at := slices.IndexFunc(best.Data.Observables, func(o quantity.Observable) bool {
		return o.Kind == quantity.Forces && o.Wall == nil // so its fields lie on the surface
	})
	if at < 0 {
		return nil
	}
	fields := best.Data.Observables[at].Fields
	return f.addFigure("The shape, to scale, and the pressure on it, from the solver. The free stream's pressure is 1.",
		func(w io.Writer) error { return drawAirfoils(w, fields, r.ObjectiveTexts(), runs, g.Header[1:]) })
}

// parameterRows has a row for each value of q and a cell for each run. Its digits resolve the others too.
func parameterRows(q quantity.Quantity, runs, others []optimization.Run) (rows [][]cell, err error) {
	values := make([][]float64, q.Size()) // [value][run]
	var samples [][]float64
	for _, run := range slices.Concat(runs, others) {
		sample, err := run.Values(q.Name)
		if err != nil {
			return nil, err
		}
		samples = append(samples, sample)
		for j, v := range sample {
			values[j] = append(values[j], v)
		}
	}
	for j, name := range quantity.ColumnNames([]quantity.Quantity{q}) {
		if h, ok := q.OneHotAt(j); ok && j > h.First {
			continue
		} else if ok {
			row := cells(h.Name)
			for _, sample := range samples[:len(runs)] {
				row = append(row, cell{Text: h.Text(sample)})
			}
			rows = append(rows, row)
			continue
		}
		text := optimization.Apart(slices.Max(values[j])-slices.Min(values[j]), values[j][:len(runs)]...)
		row := cells(q.WithUnit(name, j))
		for _, v := range values[j][:len(runs)] {
			row = append(row, cell{Text: text(v)})
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// drawAirfoils writes a PNG of the shapes of some solved runs, and of the pressure along their chords.
// fields names the columns of those two.
func drawAirfoils(
	w io.Writer, fields []string, objective func(optimization.Run) string, runs []optimization.Run, labels []string,
) error {
	shapes, pressures := picture.NewPlot("Shape", "x", "y"), picture.NewPlot("Surface pressure", "x", "pressure")
	var entries []legendEntry
	for i, run := range runs {
		surface, surfaceErr := run.Values(fields[0])
		pressure, pressureErr := run.Values(fields[1])
		if err := errors.Join(surfaceErr, pressureErr); err != nil {
			return err
		}
		var outline, load plotter.XYs
		for k := range min(len(pressure), len(surface)/2) {
			outline = append(outline, plotter.XY{X: surface[2*k], Y: surface[2*k+1]})
			load = append(load, plotter.XY{X: surface[2*k], Y: pressure[k]})
		}
		line := lookOf(-i).line
		shapes.Add(&plotter.Line{XYs: outline, LineStyle: line})
		pressures.Add(&plotter.Line{XYs: load, LineStyle: line})
		entries = append(entries, legendEntry{strings.ToLower(labels[i]) + ", " + objective(run), look{line: line}})
	}
	shapes.X.Min, shapes.X.Max = withRoom(shapes.X.Min, shapes.X.Max)
	pressures.X.Min, pressures.X.Max = shapes.X.Min, shapes.X.Max
	pressures.Y.Min, pressures.Y.Max = withRoom(pressures.Y.Min, pressures.Y.Max)
	toScale := func(tile draw.Canvas) {
		tile = drawLegend(tile, entries, shapes.Legend.TextStyle)
		size := shapes.DataCanvas(tile).Size()
		middle, height := (shapes.Y.Min+shapes.Y.Max)/2, (shapes.X.Max-shapes.X.Min)*float64(size.Y/size.X)
		shapes.Y.Min, shapes.Y.Max = middle-height/2, middle+height/2
		shapes.Draw(tile)
	}
	return picture.Sheet(w, []picture.Panel{toScale, withLegend(pressures, nil)}, 2, panelWidth+40, panelHeight-60)
}
