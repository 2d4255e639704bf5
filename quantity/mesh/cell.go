package mesh

import (
	"iter"
	"math"
	"slices"
)

// A piece is an image of a reference cell: a whole cell, or a simplex of a polygon or a polyhedron.
type piece struct {
	*element
	origin vector
	// Node i is at origin + offsets[i]. It stands for the mean of the mesh's points in points[i].
	offsets [maxElementNodes]vector
	points  [maxElementNodes][]int32
}

// tangents returns the columns of the Jacobian, given the gradients of the shape functions.
func (p *piece) tangents(gradients []vector) (a, b, c vector) {
	for i, g := range gradients {
		a = a.plus(p.offsets[i].times(g.X))
		b = b.plus(p.offsets[i].times(g.Y))
		c = c.plus(p.offsets[i].times(g.Z))
	}
	return a, b, c
}

// orientedMeasure returns a vector whose length is the measure of a quadrature point. It points along a line, along
// the normal of a surface, and along z times the Jacobian's sign in a volume.
func (p *piece) orientedMeasure(q *quadraturePoint) vector {
	a, b, c := p.tangents(q.gradients)
	switch p.dim {
	case 0:
		return vector{Z: 1}
	case 1:
		return a.times(q.weight)
	case 2:
		return a.cross(b).times(q.weight)
	}
	return vector{Z: q.weight * a.cross(b).dot(c)}
}

// A cellView looks at the cells of a mesh one at a time, without allocating. It serves one goroutine.
type cellView struct {
	*Mesh
	piece    piece
	distinct []int32
	measures []vector
}

// pieces calls visit with each piece of cell c. The piece is valid during the call.
func (v *cellView) pieces(c int, visit func(*piece)) {
	nodes, p := v.Cell(c), &v.piece
	p.origin = v.point(nodes[0])
	set := func(i int, points []int32) {
		p.points[i] = points
		p.offsets[i] = v.mean(points).minus(p.origin)
	}
	fan := func(outline []int32, first int) {
		set(first, outline)
		for i := range outline {
			next := (i + 1) % len(outline)
			set(first+1, outline[i:i+1])
			set(first+2, outline[next:next+1])
			visit(p)
		}
	}
	switch v.Types[c] {
	case Polygon:
		p.element = elements[Triangle]
		fan(nodes, 0)
	case Polyhedron:
		p.element = elements[Tetra]
		v.distinct = AppendDistinct(v.distinct[:0], nodes)
		set(0, v.distinct)
		for _, face := range Faces(nodes) {
			fan(face, 1)
		}
	default:
		p.element = elements[v.Types[c]]
		for i, node := range nodes {
			p.points[i] = nodes[i : i+1]
			p.offsets[i] = v.point(node).minus(p.origin)
		}
		visit(p)
	}
}

// A cellSize is the outcome of integrating over a cell.
type cellSize struct {
	measure  float64
	oriented vector  // the sum of orientedMeasure over the cell
	reach    float64 // the greatest distance from the first node to another
	unsigned float64 // the measure if no part counted negatively
}

func (v *cellView) size(c int) (s cellSize) {
	v.measures = v.measures[:0]
	v.pieces(c, func(p *piece) {
		for q := range p.rule {
			v.measures = append(v.measures, p.orientedMeasure(&p.rule[q]))
		}
		for i := range p.nodes {
			s.reach = max(s.reach, p.offsets[i].squared())
		}
	})
	s.reach = math.Sqrt(s.reach)
	for _, part := range v.measures {
		s.oriented = s.oriented.plus(part)
		s.unsigned += part.norm()
	}
	if v.Types[c].NumNodes() == 0 { // where it is not convex, pieces count negatively
		s.measure = s.oriented.norm()
		return s
	}
	for _, part := range v.measures {
		if part.dot(s.oriented) > 0 {
			s.measure += part.norm()
		} else {
			s.measure -= part.norm()
		}
	}
	s.measure = max(s.measure, 0)
	return s
}

// shares splits the measure of cell c into positive parts, and calls add with each and the point that it goes to.
func (v *cellView) shares(c int, add func(point int32, part float64)) {
	size := v.size(c)
	if size.unsigned == 0 {
		return
	}
	measures := v.measures
	v.pieces(c, func(p *piece) {
		var parts [maxElementNodes]float64
		for q := range p.rule {
			part := measures[q].norm() * size.measure / size.unsigned
			for i, share := range p.rule[q].shares {
				parts[i] += share * part
			}
		}
		measures = measures[len(p.rule):]
		for i := range p.nodes {
			for _, point := range p.points[i] {
				add(point, parts[i]/float64(len(p.points[i])))
			}
		}
	})
}

// domain yields the cells of the highest dimension.
func (m *Mesh) domain() iter.Seq[int] {
	dim := m.CellDim()
	return func(yield func(int) bool) {
		for c, t := range m.Types {
			if t.Dim() == dim && !yield(c) {
				return
			}
		}
	}
}

// Faces yields each face of a polyhedron, and where it starts among the cell's nodes.
func Faces(nodes []int32) iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		start := 0
		for i, node := range nodes {
			if node != EndOfFace {
				continue
			}
			if !yield(start, nodes[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

// AppendDistinct appends the points of a polyhedron to dst, once each and in rising order.
func AppendDistinct(dst, nodes []int32) []int32 {
	start := len(dst)
	for _, face := range Faces(nodes) {
		dst = append(dst, face...)
	}
	slices.Sort(dst[start:])
	return dst[:start+len(slices.Compact(dst[start:]))]
}
