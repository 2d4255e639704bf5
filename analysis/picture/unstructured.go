package picture

import (
	"io"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// maxMeshPanels is the number of channels of all fields on a mesh that are drawn.
const maxMeshPanels = 24

// MeshSample draws each channel of some fields on a mesh: in 2D within a window, which is the whole mesh if it is nil,
// and in 3D on its surface, from two opposite sides. Without fields it draws the size of the cells.
func MeshSample(w io.Writer, m *mesh.Mesh, window *Window, fields []quantity.Quantity, values [][]float64) error {
	if len(fields) == 0 {
		size := mesh.Field{Name: "Size of the cells", OnCells: true, Channels: 1, Values: m.Measures()}
		if m.CellDim() == 0 {
			size = mesh.Field{Name: "Weight of the points", Channels: 1, Values: m.Weights()}
		}
		fields, values = []quantity.Quantity{quantity.FieldOn("mesh", size)}, [][]float64{size.Values}
	}
	var channels []meshView
	for i, q := range fields {
		channels = append(channels, meshViews(q, values[i])...)
	}
	renderings := render(m, window)
	var panels []Panel
	for _, v := range channels[:min(len(channels), maxMeshPanels)] {
		for _, r := range renderings {
			panels = append(panels, r.panel(v, sequentialScale(v.values)))
		}
	}
	columns := 2
	if len(panels) > 8 {
		columns = 4
	}
	return meshSheet(w, panels, min(len(panels), columns), renderings[0].window)
}

// MeshComparison is Comparison for a field on a mesh. In 3D each channel has a row for each side.
func MeshComparison(w io.Writer, m *mesh.Mesh, q quantity.Quantity, truth, prediction []float64) error {
	truths, predictions := meshViews(q, truth), meshViews(q, prediction)
	differences := meshViews(q, floats.SubTo(make([]float64, len(truth)), prediction, truth))
	renderings := render(m, nil)
	var panels []Panel
	for i := range truths {
		t, p, d := truths[i], predictions[i], differences[i]
		t.title, p.title, d.title = "True "+t.title, "Predicted "+p.title, "Prediction − truth"
		shared := sequentialScale(t.values, p.values)
		for _, r := range renderings {
			panels = append(panels, r.panel(t, shared), r.panel(p, shared), r.panel(d, divergingScale(d.values)))
		}
	}
	return meshSheet(w, panels, 3, renderings[0].window)
}

// meshSheet sizes the panels so that what the labels and the colour bar leave has the window's proportions.
func meshSheet(w io.Writer, panels []Panel, columns int, window Window) error {
	const width, marginsAcross, marginsDown = 400, 116, 66
	return Sheet(w, panels, columns, width, vg.Length(window.aspect())*(width-marginsAcross)+marginsDown)
}

// A meshView is one channel of a field on a mesh.
type meshView struct {
	title   string
	onCells bool
	values  []float64
}

func meshViews(q quantity.Quantity, values []float64) []meshView {
	var result []meshView
	for _, c := range shownChannels(q) {
		channel := make([]float64, len(values)/q.Channels())
		for i := range channel {
			channel[i] = values[i*q.Channels()+c]
		}
		result = append(result, meshView{channelName(q, c), q.On.Per == quantity.PerCell, channel})
	}
	return result
}

func render(m *mesh.Mesh, window *Window) (renderings []*rendering) {
	cameras := []camera{overhead}
	if m.Dim == 3 {
		cameras, window = []camera{frontCamera, backCamera}, nil
	}
	surface, owner := visible(m)
	for _, c := range cameras {
		r := newRendering(surface, c, window)
		r.draw(surface, owner)
		renderings = append(renderings, r)
	}
	return renderings
}

func (r *rendering) panel(v meshView, s scale) Panel {
	p := NewPlot(v.title, "x", "y")
	img := r.colour(v.values, v.onCells, s)
	if r.camera == overhead {
		p.Add(plotter.NewImage(img, r.window.Left, r.window.Bottom, r.window.Right, r.window.Top))
		return withColourBar(p, s)
	}
	p.X.Label.Text, p.Y.Label.Text = "", ""
	p.HideAxes()
	p.Add(plotterFunc(func(area draw.Canvas, p *plot.Plot) {
		const room = 36 // for the directions, on the left
		size := area.Size()
		width := min(size.X-room, size.Y/vg.Length(r.window.aspect()))
		half := vg.Point{X: width, Y: width * vg.Length(r.window.aspect())}.Scale(0.5)
		centre := area.Center().Add(vg.Point{X: room / 2})
		area.DrawImage(vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}, img)
		r.drawDirections(area, area.Min.Add(vg.Point{X: room / 2, Y: room / 2}), p.X.Tick.Label)
	}))
	return withColourBar(p, s)
}

type plotterFunc func(draw.Canvas, *plot.Plot)

func (f plotterFunc) Plot(area draw.Canvas, p *plot.Plot) { f(area, p) }

// drawDirections shows which way x, y and z point.
func (c camera) drawDirections(area draw.Canvas, origin vg.Point, label draw.TextStyle) {
	const length, gap = 14, 5
	label.XAlign, label.YAlign = draw.XCenter, draw.YCenter
	for k, axis := range overhead {
		seen := c.project(axis)
		direction := vg.Point{X: vg.Length(seen.X), Y: vg.Length(seen.Y)}
		tip := origin.Add(direction.Scale(length))
		area.StrokeLines(draw.LineStyle{Color: ink, Width: 0.75}, []vg.Point{origin, tip})
		beyond := length + gap/vg.Length(math.Hypot(seen.X, seen.Y))
		area.FillText(label, origin.Add(direction.Scale(beyond)), "xyz"[k:k+1])
	}
}
