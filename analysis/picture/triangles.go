package picture

import (
	"image"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"fnmflow/quantity/mesh"
)

// eachPixel calls paint with each pixel in a triangle, and the weights of its corners there. Pixel (x, y) is at x + iy.
func eachPixel(bounds image.Rectangle, a, b, c complex128, paint func(x, y int, weights [3]float64)) {
	cross := func(a, b complex128) float64 { return imag(cmplx.Conj(a) * b) }
	area := cross(b-a, c-a)
	left, right := min(real(a), real(b), real(c)), max(real(a), real(b), real(c))
	top, bottom := min(imag(a), imag(b), imag(c)), max(imag(a), imag(b), imag(c))
	for y := math.Ceil(max(top, 0)); y <= min(bottom, float64(bounds.Dy()-1)); y++ {
		for x := math.Ceil(max(left, 0)); x <= min(right, float64(bounds.Dx()-1)); x++ {
			z := complex(x, y)
			weights := [3]float64{cross(b-z, c-z) / area, cross(c-z, a-z) / area, cross(a-z, b-z) / area}
			if slices.Min(weights[:]) >= -1e-9 {
				paint(int(x), int(y), weights)
			}
		}
	}
}

// A camera looks at the origin from afar, with z upwards. Its axes point to the right, upwards and towards it.
type camera [3]r3.Vec

var (
	overhead = camera{{X: 1}, {Y: 1}, {Z: 1}}
	// These two look from opposite corners, so that together they show all of a convex body.
	frontCamera = cameraAt(r3.Vec{X: 1, Y: -1.5, Z: 0.9})
	backCamera  = cameraAt(r3.Vec{X: -1, Y: 1.5, Z: -0.9})
)

func cameraAt(position r3.Vec) camera {
	towards := r3.Unit(position)
	right := r3.Unit(r3.Cross(r3.Vec{Z: 1}, towards))
	return camera{right, r3.Cross(towards, right), towards}
}

func (c camera) project(x r3.Vec) r3.Vec {
	return r3.Vec{X: r3.Dot(x, c[0]), Y: r3.Dot(x, c[1]), Z: r3.Dot(x, c[2])}
}

// A rendering says what each pixel shows of a mesh, so that any number of fields can be coloured in.
type rendering struct {
	camera
	window Window
	bounds image.Rectangle
	points []r3.Vec // as the camera sees them
	pixels []sight  // row by row, from the top
}

// A sight is the nearest place on a mesh behind a pixel.
type sight struct {
	nearness float64 // or −∞ where there is nothing
	light    float64
	cell     int
	points   [3]int32
	weights  [3]float64
}

// visible returns the cells that can be seen of a mesh, and for each the cell of the mesh that it belongs to.
func visible(m *mesh.Mesh) (surface *mesh.Mesh, owner func(int) int) {
	if m.CellDim() < 3 {
		return m, func(c int) int { return c }
	}
	boundary := m.Boundary()
	return boundary.Mesh, func(c int) int { return int(boundary.Owners[c]) }
}

// newRendering projects the points of a surface. A nil window is one that holds all that is drawn of it.
func newRendering(m *mesh.Mesh, c camera, window *Window) *rendering {
	r := &rendering{camera: c}
	for x := range slices.Chunk(m.WithDim(3).Points, 3) {
		r.points = append(r.points, c.project(r3.Vec{X: x[0], Y: x[1], Z: x[2]}))
	}
	isDrawn := slices.Repeat([]bool{m.CellDim() == 0}, len(r.points))
	for _, nodes := range m.Simplices() {
		for _, p := range nodes {
			isDrawn[p] = true
		}
	}
	var seen []float64
	for p, point := range r.points {
		if isDrawn[p] {
			seen = append(seen, point.X, point.Y)
		}
	}
	r.window = Extent(seen).widened(m.CellDim() < 2 || m.Dim == 3)
	if window != nil {
		r.window = *window
	}
	const columns = 640
	r.bounds = image.Rect(0, 0, columns, int(math.Round(r.window.aspect()*columns)))
	r.pixels = slices.Repeat([]sight{{nearness: math.Inf(-1)}}, r.bounds.Dx()*r.bounds.Dy())
	return r
}

// The least and the greatest height of a picture of a mesh, over its width.
const minAspect, maxAspect = 0.2, 2

func (w Window) aspect() float64 {
	return min(max((w.Top-w.Bottom)/(w.Right-w.Left), minAspect), maxAspect)
}

// widened returns a window around w whose proportions can be drawn to scale, with a margin if asked for.
func (w Window) widened(withMargin bool) Window {
	width, height := w.Right-w.Left, w.Top-w.Bottom
	margin := 0.0
	if withMargin {
		margin = 0.02 * max(width, height)
	}
	across := margin + max(height/maxAspect-width, 0)/2
	up := margin + max(width*minAspect-height, 0)/2
	return Window{w.Left - across, w.Right + across, w.Bottom - up, w.Top + up}
}

func (r *rendering) pixel(point int32) complex128 {
	x := (r.points[point].X - r.window.Left) / (r.window.Right - r.window.Left) * float64(r.bounds.Dx())
	y := (r.window.Top - r.points[point].Y) / (r.window.Top - r.window.Bottom) * float64(r.bounds.Dy())
	return complex(x-0.5, y-0.5)
}

// draw adds the triangles or lines of a surface, or its points if it has no cells.
func (r *rendering) draw(surface *mesh.Mesh, owner func(int) int) {
	if surface.CellDim() == 0 {
		radius := min(max(0.3*float64(r.bounds.Dx())/math.Sqrt(float64(len(r.points))), 1), 8)
		for p := range int32(len(r.points)) {
			r.dot(p, radius)
		}
		return
	}
	for c, nodes := range surface.Simplices() {
		if len(nodes) == 2 {
			r.stroke(owner(c), nodes[0], nodes[1])
			continue
		}
		points := [3]int32(nodes)
		r.triangle(sight{cell: owner(c), points: points, light: r.light(points)},
			r.pixel(points[0]), r.pixel(points[1]), r.pixel(points[2]))
	}
}

// light returns how bright a triangle is. In 3D a lamp stands above the camera's left, to bring out the shape.
func (r *rendering) light(points [3]int32) float64 {
	if r.camera == overhead {
		return 1
	}
	a, b, c := r.points[points[0]], r.points[points[1]], r.points[points[2]]
	normal, lamp := r3.Cross(r3.Sub(b, a), r3.Sub(c, a)), r3.Vec{X: -0.3, Y: 0.5, Z: 1}
	return 0.55 + 0.45*math.Abs(r3.Cos(normal, lamp))
}

// triangle shows s within three corners, which stand for its points, wherever nothing nearer is shown.
func (r *rendering) triangle(s sight, a, b, c complex128) {
	eachPixel(r.bounds, a, b, c, func(x, y int, weights [3]float64) {
		s.weights, s.nearness = weights, 0
		for i, p := range s.points {
			s.nearness += weights[i] * r.points[p].Z
		}
		if shown := &r.pixels[y*r.bounds.Dx()+x]; s.nearness > shown.nearness {
			*shown = s
		}
	})
}

func (r *rendering) stroke(cell int, from, to int32) {
	const halfWidth = 3
	a, b := r.pixel(from), r.pixel(to)
	across := cmplx.Rect(halfWidth, cmplx.Phase(b-a)+math.Pi/2)
	r.triangle(sight{cell: cell, points: [3]int32{from, from, to}, light: 1}, a-across, a+across, b+across)
	r.triangle(sight{cell: cell, points: [3]int32{from, to, to}, light: 1}, a-across, b+across, b-across)
}

func (r *rendering) dot(point int32, radius float64) {
	const sides = 8
	centre := r.pixel(point)
	corner := func(i int) complex128 { return centre + cmplx.Rect(radius, 2*math.Pi*float64(i)/sides) }
	for i := range sides {
		r.triangle(sight{points: [3]int32{point, point, point}, light: 1}, centre, corner(i), corner(i+1))
	}
}

// colour shows a value for each point or for each cell. What the mesh does not cover stays transparent.
func (r *rendering) colour(values []float64, onCells bool, s scale) *image.RGBA {
	img := image.NewRGBA(r.bounds)
	for i, seen := range r.pixels {
		if math.IsInf(seen.nearness, -1) {
			continue
		}
		value := 0.0
		if onCells {
			value = values[seen.cell]
		}
		for k := 0; k < len(seen.points) && !onCells; k++ {
			value += seen.weights[k] * values[seen.points[k]]
		}
		c := s.colour(min(max(value, s.lo), s.hi))
		for _, part := range []*uint8{&c.R, &c.G, &c.B} {
			*part = uint8(math.Round(float64(*part) * seen.light))
		}
		img.SetRGBA(i%r.bounds.Dx(), i/r.bounds.Dx(), c)
	}
	return img
}
