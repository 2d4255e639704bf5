package meshfile

import (
	"errors"
	"fmt"
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity/mesh"
)

// VTK's types of cell that package mesh has under other names.
const (
	vtkEmpty      = 0
	vtkPolyVertex = 2
	vtkPolyLine   = 4
	vtkStrip      = 6
	vtkPixel      = 8
	vtkVoxel      = 11
)

// lagrangeTypes gives, for VTK's cells of any order, the types that have the same nodes at orders 1 and 2.
var lagrangeTypes = map[int32][]mesh.Type{
	68: {mesh.Line, mesh.Line3},
	69: {mesh.Triangle, mesh.Triangle6},
	70: {mesh.Quad, mesh.Quad9},
	71: {mesh.Tetra, mesh.Tetra10},
	72: {mesh.Hexahedron},
	73: {mesh.Wedge},
}

// polyTypes are the types of the four lists of cells in polygonal data, in the order of the cells' values.
var polyTypes = [4]int32{vtkPolyVertex, vtkPolyLine, int32(mesh.Polygon), vtkStrip}

// A cellList holds lists of points one after another: list i ends before nodes[ends[i]].
type cellList struct{ ends, nodes []int32 }

func (l cellList) at(i int) ([]int32, error) {
	if i < 0 || i >= len(l.ends) {
		return nil, fmt.Errorf("it names entry %d of %d", i, len(l.ends))
	}
	start, end := 0, int(l.ends[i])
	if i > 0 {
		start = int(l.ends[i-1])
	}
	if start < 0 || end < start || end > len(l.nodes) {
		return nil, fmt.Errorf("it runs from entry %d to %d of %d in the connectivity", start, end, len(l.nodes))
	}
	return l.nodes[start:end], nil
}

// splitCounted reads n lists that each start with their length, and fill the stream.
func splitCounted(stream []int32, n int) (cellList, error) {
	list := cellList{nodes: make([]int32, 0, len(stream))}
	for len(stream) > 0 && stream[0] >= 0 && int(stream[0]) < len(stream) {
		list.nodes = append(list.nodes, stream[1:1+stream[0]]...)
		list.ends = append(list.ends, int32(len(list.nodes)))
		stream = stream[1+stream[0]:]
	}
	if len(stream) > 0 || len(list.ends) != n {
		return cellList{}, fmt.Errorf("its lists of points do not make the %d cells or faces that it announces", n)
	}
	return list, nil
}

// appendFace appends a face to the nodes of a polyhedron.
func appendFace(nodes []int32, faces cellList, i int) ([]int32, error) {
	face, err := faces.at(i)
	switch {
	case err != nil:
		return nil, err
	case len(nodes)+len(face) >= mesh.MaxCellNodes:
		return nil, fmt.Errorf("its faces have more than %d points, which is the limit", mesh.MaxCellNodes)
	case len(face) < 3 || slices.Min(face) < 0:
		return nil, fmt.Errorf("it has a face with the points %v", face[:min(len(face), 8)])
	}
	return append(append(nodes, face...), mesh.EndOfFace), nil
}

// polyhedronOf reads the number of faces, and for each its length and its points.
func polyhedronOf(stream []int32) (nodes []int32, err error) {
	if len(stream) == 0 {
		return nil, errors.New("it is a polyhedron without faces")
	}
	faces, err := splitCounted(stream[1:], int(stream[0]))
	for i := 0; i < len(faces.ends) && err == nil; i++ {
		nodes, err = appendFace(nodes, faces, i)
	}
	return nodes, err
}

// A piece is a VTK data set, or one part of it, as it is read. A cell of VTK's can become several cells, or none.
type piece struct {
	mesh.Mesh
	isPolygonal bool // in such data a polygon of 3 or 4 points is a triangle or a quadrilateral
	fields      []mesh.Field
	cells       int   // of VTK's so far
	sources     []int // the cell of VTK's that each cell comes from
}

func newPiece() *piece { return &piece{Mesh: mesh.Mesh{Dim: 3}} }

// addCells adds a list of VTK's cells. The nodes of polyhedron i are those that polyhedron returns.
func (p *piece) addCells(list cellList, typeOf func(i int) int32, polyhedron func(i int) ([]int32, error)) error {
	p.Nodes = slices.Grow(p.Nodes, len(list.nodes))
	p.Ends = slices.Grow(p.Ends, len(list.ends))
	p.sources = slices.Grow(p.sources, len(list.ends))
	for i := range list.ends {
		nodes, err := list.at(i)
		if err == nil && typeOf(i) == int32(mesh.Polyhedron) {
			nodes, err = polyhedron(i)
			mesh.OrientFaces(nodes)
		}
		if err == nil {
			err = p.addCell(typeOf(i), nodes)
		}
		if err != nil {
			return fmt.Errorf("cell %d: %w", p.cells, err)
		}
		if err := mesh.CheckSize(0, p.NumCells(), len(p.Nodes)); err != nil {
			return err
		}
		p.cells++
	}
	return nil
}

// addPolygonal adds one of the four lists of polygonal data.
func (p *piece) addPolygonal(list cellList, which int) error {
	p.isPolygonal = true
	return p.addCells(list, func(int) int32 { return polyTypes[which] }, nil)
}

func (p *piece) addCell(vtkType int32, nodes []int32) error {
	add := func(t mesh.Type, nodes ...int32) {
		p.AddCell(t, nodes...)
		p.sources = append(p.sources, p.cells)
	}
	switch {
	case vtkType == vtkEmpty:
	case vtkType == vtkPolyVertex:
		for _, node := range nodes {
			add(mesh.Vertex, node)
		}
	case vtkType == vtkPolyLine:
		for i := range len(nodes) - 1 {
			add(mesh.Line, nodes[i], nodes[i+1])
		}
	case vtkType == vtkStrip:
		for i := range len(nodes) - 2 {
			a, b, c := nodes[i+i%2], nodes[i+1-i%2], nodes[i+2]
			if a != b && b != c && c != a { // a strip repeats a point to turn a corner
				add(mesh.Triangle, a, b, c)
			}
		}
	case vtkType == vtkPixel && len(nodes) == 4:
		add(mesh.Quad, nodes[0], nodes[1], nodes[3], nodes[2])
	case vtkType == vtkVoxel && len(nodes) == 8:
		add(mesh.Hexahedron, nodes[0], nodes[1], nodes[3], nodes[2], nodes[4], nodes[5], nodes[7], nodes[6])
	case vtkType == int32(mesh.Polygon) && len(nodes) == 3 && p.isPolygonal:
		add(mesh.Triangle, nodes...)
	case vtkType == int32(mesh.Polygon) && len(nodes) == 4 && p.isPolygonal:
		add(mesh.Quad, nodes...)
	case vtkType == int32(mesh.Type(vtkType)) && mesh.Type(vtkType).Known():
		add(mesh.Type(vtkType), nodes...)
	default:
		types := lagrangeTypes[vtkType]
		i := slices.IndexFunc(types, func(t mesh.Type) bool { return t.NumNodes() == len(nodes) })
		if i < 0 {
			return fmt.Errorf("VTK type %d with %d points is not supported", vtkType, len(nodes))
		}
		add(types[i], nodes...)
	}
	return nil
}

// ghostArray marks, in its lowest bit, the cells that a piece has copied from another.
const ghostArray = "vtkGhostType"

// finish checks the piece, drops the cells that belong to other pieces, and gives each cell the values of its source.
func (p *piece) finish() error {
	if err := p.CheckIndices(); err != nil {
		return err
	}
	for _, f := range p.fields {
		want, places := p.NumPoints(), "points"
		if f.OnCells {
			want, places = p.cells, "cells"
		}
		if len(f.Values) != want*f.Channels {
			return fmt.Errorf("array %q has %d entries for %d %s", f.Name, len(f.Values)/f.Channels, want, places)
		}
		if f.OnCells && f.Name == ghostArray {
			p.dropCells(func(source int) bool { return int(f.Values[source])&1 != 0 })
		}
	}
	p.fields = slices.DeleteFunc(p.fields, func(f mesh.Field) bool { return f.Name == ghostArray })
	for i, f := range p.fields {
		if !f.OnCells {
			continue
		}
		if err := checkRoom(p.fields[:i], f.Name, p.NumCells(), f.Channels); err != nil {
			return err
		}
		p.fields[i].Values = make([]float64, 0, p.NumCells()*f.Channels)
		for _, source := range p.sources {
			p.fields[i].Values = append(p.fields[i].Values, f.Values[source*f.Channels:][:f.Channels]...)
		}
	}
	return nil
}

func (p *piece) dropCells(drop func(source int) bool) {
	kept := mesh.Mesh{Dim: p.Dim, Points: p.Points}
	for c, source := range p.sources {
		if !drop(source) {
			kept.AddCell(p.Types[c], p.Cell(c)...)
		}
	}
	p.Mesh, p.sources = kept, slices.DeleteFunc(p.sources, drop)
}

// join makes one mesh of finished pieces. All points stay, as in VTK, but where pieces share a position their cells use
// the first piece's point, so that the cut between them is no boundary.
func (c *Content) join(pieces []*piece) error {
	if len(pieces) == 0 {
		return nil
	}
	c.Mesh, c.Fields = &pieces[0].Mesh, pieces[0].fields
	earlier, indexed := map[[3]float64]int32{}, 0
	for _, p := range pieces[1:] {
		m := c.Mesh
		err := mesh.CheckSize(m.NumPoints()+p.NumPoints(), m.NumCells()+p.NumCells(), len(m.Nodes)+len(p.Nodes))
		if err != nil {
			return err
		}
		if got, want := describeFields(p.fields), describeFields(c.Fields); !slices.Equal(got, want) {
			return fmt.Errorf("one piece has the arrays %s, and another %s", lists.Quote(want), lists.Quote(got))
		}
		for ; indexed < m.NumPoints(); indexed++ {
			if position := [3]float64(m.Points[3*indexed:]); earlier[position] == 0 {
				earlier[position] = int32(indexed) + 1
			}
		}
		for i, node := range p.Nodes {
			if node == mesh.EndOfFace {
				continue
			}
			p.Nodes[i] = int32(m.NumPoints()) + node
			if shared := earlier[[3]float64(p.Points[3*node:])]; shared > 0 {
				p.Nodes[i] = shared - 1
			}
		}
		for cell, t := range p.Types {
			m.AddCell(t, p.Cell(cell)...)
		}
		m.Points = append(m.Points, p.Points...)
		for i, f := range p.fields {
			c.Fields[i].Values = append(c.Fields[i].Values, f.Values...)
		}
	}
	return nil
}

func describeFields(fields []mesh.Field) (texts []string) {
	for _, f := range fields {
		texts = append(texts, f.String())
	}
	return texts
}

// addField keeps a field, and its labels if every channel has one.
func (p *piece) addField(f mesh.Field) {
	if slices.Contains(f.Labels, "") {
		f.Labels = nil
	}
	p.fields = append(p.fields, f)
}
