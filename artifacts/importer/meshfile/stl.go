package meshfile

import (
	"bytes"
	"encoding/binary"
	"errors"

	"fnmflow/quantity/mesh"
)

// The bytes of binary STL before the first triangle, and of each.
const (
	stlHeader   = 84
	stlTriangle = 50
)

// isBinarySTL reports whether the file has as many triangles as it would announce.
func isBinarySTL(start []byte, size int) bool {
	if len(start) < stlHeader+stlTriangle {
		return false
	}
	return int(binary.LittleEndian.Uint32(start[stlHeader-4:])) == (size-stlHeader)/stlTriangle
}

// An stlFile lists triangles by their corners. Corners at one position become one point.
type stlFile struct {
	scanner
	*Content
	points map[[3]float64]int32
}

func readBinarySTL(c *Content, data []byte) error {
	f := stlFile{scanner{data: data, at: stlHeader, binary: true}, c, map[[3]float64]int32{}}
	triangles := (len(data) - stlHeader) / stlTriangle
	if err := mesh.CheckSize(0, triangles, 0); err != nil {
		return err
	}
	for range triangles {
		f.take(3 * float32Type.size) // the normal
		f.Mesh.AddCell(mesh.Triangle, f.corner(), f.corner(), f.corner())
		f.take(2)
	}
	return f.finish()
}

func readTextSTL(c *Content, data []byte) error {
	if bytes.IndexByte(data[:min(len(data), stlHeader)], 0) >= 0 {
		return errors.New("it is binary STL whose size does not fit its number of triangles; is it cut off?")
	}
	f := stlFile{scanner{data: data}, c, map[[3]float64]int32{}}
	for f.more() {
		f.expect("solid")
		f.line()
		for f.skip("facet") {
			f.expect("normal")
			for range 3 {
				f.word()
			}
			f.expect("outer", "loop")
			var corners [3]int32
			for i := range corners {
				f.expect("vertex")
				corners[i] = f.corner()
			}
			f.expect("endloop", "endfacet")
			f.Mesh.AddCell(mesh.Triangle, corners[:]...)
		}
		f.expect("endsolid")
		if f.at < len(f.data) {
			f.line()
		}
	}
	return f.finish()
}

func (f *stlFile) corner() int32 {
	t := float64Type
	if f.binary {
		t = float32Type
	}
	x := [3]float64{f.number(t), f.number(t), f.number(t)}
	point, known := f.points[x]
	if !known {
		point = int32(f.Mesh.NumPoints())
		f.points[x] = point
		f.Mesh.Points = append(f.Mesh.Points, x[:]...)
	}
	return point
}

// finish drops the triangles without area, which CAD programs leave where a surface narrows to a point.
func (f *stlFile) finish() error {
	f.check(f.Mesh.CheckIndices())
	if f.err != nil {
		return f.err
	}
	all, empty := *f.Mesh, f.Mesh.EmptyCells()
	if len(empty) == 0 {
		return nil
	}
	if len(empty) == all.NumCells() {
		return errors.New("none of its triangles has an area")
	}
	f.note("triangles without area are left out")
	*f.Mesh = mesh.Mesh{Dim: all.Dim, Points: all.Points}
	for c := range all.NumCells() {
		if len(empty) > 0 && empty[0] == c {
			empty = empty[1:]
		} else {
			f.Mesh.AddCell(mesh.Triangle, all.Cell(c)...)
		}
	}
	return nil
}
