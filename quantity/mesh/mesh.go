// Package mesh is the geometry of unstructured meshes and point clouds: their validity, quadrature weights, boundary,
// and the value of a field at a place. Cell types and the order of their nodes are VTK's.
//
// A mesh from a file must pass [Mesh.Validate] first: the other methods may panic on one that does not.
package mesh

import (
	"fmt"
	"math"
	"slices"
)

// The limits of one mesh.
const (
	MaxPoints    = 50_000_000
	MaxCells     = 100_000_000
	MaxNodes     = 1 << 30 // entries of Mesh.Nodes
	MaxCellNodes = 4096    // entries of Mesh.Nodes for one polygon or polyhedron
)

// EndOfFace follows each face among the nodes of a polyhedron.
const EndOfFace = -1

// A Mesh is points in 2D or 3D, with or without cells. Its cells of the highest dimension make up its domain; lower
// ones, such as the tagged faces of a solid, are kept but have no measure.
type Mesh struct {
	Dim    int       // 2 or 3
	Points []float64 // coordinate k of point p is Points[p*Dim+k]
	Types  []Type    // of each cell
	Ends   []int32   // cell c has the points Nodes[Ends[c-1]:Ends[c]], and the first starts at 0
	Nodes  []int32
}

// A Field holds channels on the points or the cells of a mesh; channel k of point or cell i is Values[i*Channels+k].
type Field struct {
	Name     string
	OnCells  bool
	Channels int
	Labels   []string // of each channel, or none
	Values   []float64
}

// String describes f for messages, as in "velocity [3] on points".
func (f Field) String() string {
	if f.OnCells {
		return fmt.Sprintf("%s [%d] on cells", f.Name, f.Channels)
	}
	return fmt.Sprintf("%s [%d] on points", f.Name, f.Channels)
}

// NumPoints returns the number of points.
func (m *Mesh) NumPoints() int { return len(m.Points) / m.Dim }

// NumCells returns the number of cells.
func (m *Mesh) NumCells() int { return len(m.Types) }

// Cell returns the nodes of cell c, in the mesh's memory.
func (m *Mesh) Cell(c int) []int32 {
	if c == 0 {
		return m.Nodes[:m.Ends[0]]
	}
	return m.Nodes[m.Ends[c-1]:m.Ends[c]]
}

// AddCell appends a cell.
func (m *Mesh) AddCell(t Type, nodes ...int32) {
	m.Types = append(m.Types, t)
	m.Nodes = append(m.Nodes, nodes...)
	m.Ends = append(m.Ends, int32(len(m.Nodes)))
}

// CellDim returns the dimension of the domain: 3 for volumes, 2 for surfaces, 1 for lines and 0 for points alone.
func (m *Mesh) CellDim() int {
	dim := 0
	for _, t := range m.Types {
		dim = max(dim, t.Dim())
	}
	return dim
}

// Bounds returns the least and the greatest value of each coordinate.
func (m *Mesh) Bounds() (low, high []float64) {
	bounds := emptyBox
	for p := range m.NumPoints() {
		bounds.include(m.point(int32(p)))
	}
	return bounds.low[:m.Dim], bounds.high[:m.Dim]
}

// IsFlat reports whether the mesh lies in the plane z = 0, to within rounding.
func (m *Mesh) IsFlat() bool {
	if m.Dim == 2 {
		return true
	}
	low, high := m.Bounds()
	return max(-low[2], high[2]) <= 1e-14*max(high[0]-low[0], high[1]-low[1]) && m.CellDim() < 3
}

// WithDim returns a mesh with the same cells, whose points have lost z or gained z = 0.
func (m *Mesh) WithDim(dim int) *Mesh {
	if dim == m.Dim {
		return m
	}
	other := *m
	other.Dim = dim
	other.Points = make([]float64, 0, m.NumPoints()*dim)
	for p := range m.NumPoints() {
		x := m.point(int32(p))
		other.Points = append(other.Points, []float64{x.X, x.Y, x.Z}[:dim]...)
	}
	return &other
}

// SameCells reports whether two meshes differ in the positions of their points at most.
func (m *Mesh) SameCells(other *Mesh) bool {
	return m.Dim == other.Dim && len(m.Points) == len(other.Points) &&
		slices.Equal(m.Types, other.Types) && slices.Equal(m.Ends, other.Ends) && slices.Equal(m.Nodes, other.Nodes)
}

// Equal reports whether two meshes have the same points and cells.
func (m *Mesh) Equal(other *Mesh) bool {
	return m.SameCells(other) && slices.Equal(m.Points, other.Points)
}

// CheckSize refuses counts of points, cells and entries of Nodes that are past the limits. A reader calls it before it
// allocates.
func CheckSize(points, cells, nodes int) error {
	switch {
	case points < 0 || points > MaxPoints:
		return fmt.Errorf("it has %d points, and the limit is %d", points, MaxPoints)
	case cells < 0 || cells > MaxCells:
		return fmt.Errorf("it has %d cells, and the limit is %d", cells, MaxCells)
	case nodes < 0 || nodes > MaxNodes:
		return fmt.Errorf("its cells name %d points in all, and the limit is %d", nodes, MaxNodes)
	}
	return nil
}

func (m *Mesh) point(p int32) vector {
	x := m.Points[int(p)*m.Dim:]
	if m.Dim == 2 {
		return vector{X: x[0], Y: x[1]}
	}
	return vector{X: x[0], Y: x[1], Z: x[2]}
}

// mean returns the mean position of some points.
func (m *Mesh) mean(points []int32) vector {
	var sum vector
	for _, p := range points {
		sum = sum.plus(m.point(p))
	}
	return sum.times(1 / float64(len(points)))
}

// A vector is a position or a direction. In 2D its Z is 0.
type vector struct{ X, Y, Z float64 }

func (a vector) plus(b vector) vector   { return vector{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }
func (a vector) minus(b vector) vector  { return vector{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }
func (a vector) times(s float64) vector { return vector{s * a.X, s * a.Y, s * a.Z} }
func (a vector) dot(b vector) float64   { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }
func (a vector) squared() float64       { return a.dot(a) }
func (a vector) norm() float64          { return math.Sqrt(a.dot(a)) }
func (a vector) array() [3]float64      { return [3]float64{a.X, a.Y, a.Z} }

func (a vector) cross(b vector) vector {
	return vector{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X}
}

// unit returns a/|a|, or 0 for 0.
func (a vector) unit() vector {
	if norm := a.norm(); norm > 0 {
		return a.times(1 / norm)
	}
	return vector{}
}
