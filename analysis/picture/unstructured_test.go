package picture

import (
	"bytes"
	"image/png"
	"math"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// twoCubes returns a cube on top of another.
func twoCubes() *mesh.Mesh {
	m := &mesh.Mesh{Dim: 3}
	for z := range 3 {
		m.Points = append(m.Points, 0, 0, float64(z), 1, 0, float64(z), 1, 1, float64(z), 0, 1, float64(z))
	}
	m.AddCell(mesh.Hexahedron, 0, 1, 2, 3, 4, 5, 6, 7)
	m.AddCell(mesh.Hexahedron, 4, 5, 6, 7, 8, 9, 10, 11)
	return m
}

func TestEachCameraSeesTheFacesThatAreTurnedToIt(t *testing.T) {
	m := twoCubes()
	for side, r := range render(m, nil) {
		faces, shown := [][3]float64{{1, 0, 2}, {0, 1, 0}}[side], 0
		for _, s := range r.pixels {
			if math.IsInf(s.nearness, -1) {
				continue
			}
			var x [3]float64
			for i, p := range s.points {
				for k := range x {
					x[k] += s.weights[i] * m.Points[3*int(p)+k]
				}
			}
			offFaces := min(math.Abs(x[0]-faces[0]), math.Abs(x[1]-faces[1]), math.Abs(x[2]-faces[2]))
			if !expect.Near(offFaces, 0, 1e-6) || !expect.Near(x[2], float64(s.cell)+0.5, 0.5+1e-6) {
				t.Fatalf("camera %d sees %v, in cell %d", side, x, s.cell)
			}
			shown++
		}
		if shown < len(r.pixels)/2 {
			t.Errorf("camera %d sees the mesh in %d of %d pixels", side, shown, len(r.pixels))
		}
	}
}

func TestAFlatMeshIsColouredByItsValues(t *testing.T) {
	m := &mesh.Mesh{Dim: 2, Points: []float64{0, 0, 2, 0, 0, 1}}
	m.AddCell(mesh.Triangle, 0, 1, 2)
	s := sequentialScale([]float64{0, 2})
	img := render(m, nil)[0].colour([]float64{0, 2, 0}, false, s)
	if got, want := img.RGBAAt(160, 300), s.colour(2*160.5/640); got != want || img.Rect.Dy() != 320 {
		t.Errorf("the colour at x = 0.5 is %v, want %v", got, want)
	}
	if img.RGBAAt(600, 20).A != 0 {
		t.Error("a pixel outside the mesh is coloured")
	}
}

func TestEveryKindOfMeshIsDrawn(t *testing.T) {
	solid := twoCubes()
	line := &mesh.Mesh{Dim: 2, Points: []float64{0, 0, 1, 0}}
	line.AddCell(mesh.Line, 0, 1)
	for _, m := range []*mesh.Mesh{solid, line, {Dim: 3, Points: solid.Points}, {Dim: 2, Points: []float64{1, 2}}} {
		var sample, comparison bytes.Buffer
		q, values := quantity.FieldOn("m", mesh.Field{Name: "x", Channels: 1}), m.Points[:m.NumPoints()]
		if err := MeshSample(&sample, m, nil, nil, nil); err != nil {
			t.Fatal(err)
		}
		if err := MeshComparison(&comparison, m, q, values, make([]float64, len(values))); err != nil {
			t.Fatal(err)
		}
		for _, picture := range []*bytes.Buffer{&sample, &comparison} {
			if _, err := png.DecodeConfig(picture); err != nil {
				t.Error(err)
			}
		}
	}
}
