package mesh

import (
	"cmp"
	"iter"
	"slices"
)

// A Boundary is the sides that belong to one cell only: the faces around a volume, the edges around a surface, or the
// ends of a line. As a Mesh it shares all the points of the whole, so a field on those is a field on it too.
type Boundary struct {
	*Mesh
	Owners []int32 // the cell of the whole that each side belongs to
	// Normals holds the outward unit normal of each side, [sides][Dim]. On a surface in 3D it lies in the surface.
	Normals []float64
}

// Weights returns the quadrature weight of each point for integrals over the boundary, which is 0 off it.
func (b *Boundary) Weights() []float64 { return b.cellWeights() }

// Boundary returns the boundary, with its sides in the order of their cells. A closed surface and a mesh without cells
// have an empty one.
func (m *Mesh) Boundary() *Boundary {
	var free []sideRef
	m.matchSides(func(shared []sharedSide) {
		if len(shared) == 1 {
			free = append(free, shared[0].sideRef)
		}
	})
	slices.SortFunc(free, func(a, b sideRef) int { return int(cmp.Or(a.cell-b.cell, a.index-b.index)) })

	b := &Boundary{Mesh: &Mesh{Dim: m.Dim, Points: m.Points}}
	cells, sides := cellView{Mesh: m}, cellView{Mesh: b.Mesh}
	var nodes []int32
	for i, s := range free {
		var kind Type
		kind, nodes = m.side(nodes, s)
		b.AddCell(kind, nodes...)
		b.Owners = append(b.Owners, s.cell)

		cell, side := cells.size(int(s.cell)).oriented, sides.size(i).oriented
		var outward vector
		switch kind.Dim() {
		case 0:
			outward = cell.times(float64(2*s.index - 1))
		case 1:
			outward = side.cross(cell)
		default:
			outward = side.times(cell.Z)
		}
		normal := outward.unit().array()
		b.Normals = append(b.Normals, normal[:m.Dim]...)
	}
	return b
}

// Simplices splits a domain of up to two dimensions into points, straight lines or flat triangles through its nodes.
// It yields the cell and the nodes of each, which are valid until the next.
func (m *Mesh) Simplices() iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		var simplex []int32
		for c := range m.domain() {
			nodes, parts := m.Cell(c), elements[m.Types[c]].simplices
			if m.Types[c] == Polygon {
				parts = m.clipEars(nodes)
			}
			for _, part := range parts {
				simplex = simplex[:0]
				for _, i := range part {
					simplex = append(simplex, nodes[i])
				}
				if !yield(c, simplex) {
					return
				}
			}
		}
	}
}

// clipEars splits a polygon into triangles, given as positions among its nodes. An ear is a convex corner whose
// triangle holds no other corner.
func (m *Mesh) clipEars(nodes []int32) (triangles [][]int) {
	at := func(i int) vector { return m.point(nodes[i%len(nodes)]).minus(m.point(nodes[0])) }
	var normal vector
	left := make([]int, len(nodes))
	for i := range left {
		left[i] = i
		normal = normal.plus(at(i).cross(at(i + 1)))
	}
	turn := func(a, b, c int) float64 { return at(b).minus(at(a)).cross(at(c).minus(at(a))).dot(normal) }
	for i, misses := 1, 0; len(left) > 2; {
		n := len(left)
		i %= n
		a, b, c := left[(i+n-1)%n], left[i], left[(i+1)%n]
		inside := func(p int) bool {
			return p != a && p != b && p != c && min(turn(a, b, p), turn(b, c, p), turn(c, a, p)) >= 0
		}
		if misses < len(nodes)*3 && (turn(a, b, c) <= 0 || slices.ContainsFunc(left, inside)) {
			i++
			misses++ // a polygon that crosses itself can run out of ears
			continue
		}
		triangles = append(triangles, []int{a, b, c})
		left = slices.Delete(left, i, i+1)
	}
	return triangles
}
