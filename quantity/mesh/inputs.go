package mesh

import (
	"math"
	"slices"
)

// The scales of the inputs, as shares of the size of the geometry.
const (
	distanceScale = 0.1
	fadeScale     = 0.03
	radiusScale   = 0.2
)

// InputChannels returns the number of values that [Mesh.Inputs] gives each point of a mesh with that Dim and CellDim.
func InputChannels(dim, cellDim int) int {
	switch cellDim {
	case 0:
		return 0
	case dim - 1:
		return 2*dim + 4
	}
	return dim + 3
}

// Inputs describes the geometry at each point to a network, as [points][InputChannels] values of order 1. The size is
// the length of the geometry, and must be the same for all samples. With d the distance to the boundary, n the outward
// normal and κ the curvature at its nearest place, and f = exp(−d / 0.03 size), the channels are
//
//	d / 0.1 size,  f,  f·n,  f·asinh(0.2 size·κ)
//
// They are 0 if there is no boundary. A surface in 3D or a line in 2D adds its own n and asinh(0.2 size·κ), on the
// side that the numbering of its cells gives. Where several places are equally near, their values are averaged.
func (m *Mesh) Inputs(size float64) []float64 {
	channels := InputChannels(m.Dim, m.CellDim())
	inputs := make([]float64, m.NumPoints()*channels)
	if channels == 0 {
		return inputs
	}
	write := func(dst []float64, b bend, factor float64) {
		normal := b.normal.times(factor).array()
		copy(dst, normal[:m.Dim])
		dst[m.Dim] = factor * math.Asinh(radiusScale*size*b.curvature)
	}

	if boundary := m.Boundary(); boundary.NumCells() > 0 {
		normals := Mesh{Dim: m.Dim, Points: boundary.Normals}
		search := newSkin(boundary.Mesh, func(c int) vector { return normals.point(int32(c)) }).newSearch()
		for p := range m.NumPoints() {
			distance, nearest := search.nearest(m.point(int32(p)))
			row := inputs[p*channels:]
			row[0] = distance / (distanceScale * size)
			row[1] = math.Exp(-distance / (fadeScale * size))
			write(row[2:], nearest, row[1])
		}
	}
	if m.CellDim() == m.Dim-1 {
		for p, b := range newSkin(m, m.ownNormals()).bends {
			write(inputs[p*channels+m.Dim+3:], b, 1)
		}
	}
	return inputs
}

// ownNormals returns the normal of each cell of a surface in 3D, or of a line in 2D.
func (m *Mesh) ownNormals() func(c int) vector {
	view := cellView{Mesh: m}
	return func(c int) vector {
		oriented := view.size(c).oriented
		if m.Dim == 2 {
			return oriented.cross(vector{Z: 1})
		}
		return oriented
	}
}

// A bend is the unit normal n of a surface or line at a place, and its curvature: the divergence of n along it, which
// is 1/r on a circle and 2/r on a sphere of radius r, if n points outwards.
type bend struct {
	normal    vector
	curvature float64
}

func (b *bend) add(other bend, weight float64) {
	b.normal = b.normal.plus(other.normal.times(weight))
	b.curvature += weight * other.curvature
}

// A skin is a surface, a line or some points, split into simplices, with a bend at each of its points.
type skin struct {
	mesh      *Mesh
	corners   int     // of one simplex
	simplices []int32 // [simplices][corners]
	bends     []bend
}

func (s *skin) simplex(i int32) []int32 { return s.simplices[int(i)*s.corners:][:s.corners] }

func newSkin(m *Mesh, normalOf func(c int) vector) *skin {
	s := &skin{mesh: m, corners: m.CellDim() + 1, bends: make([]bend, m.NumPoints())}
	for c, nodes := range m.Simplices() {
		f := m.frameOf(nodes)
		if f.measure == 0 {
			continue
		}
		s.simplices = append(s.simplices, nodes...)
		normal := normalOf(c)
		for k := range f.edges {
			normal = normal.minus(f.edges[k].times(f.duals[k].dot(normal)))
		}
		for i, p := range nodes {
			s.bends[p].add(bend{normal: normal.unit()}, m.angleAt(nodes, i))
		}
	}
	for p := range s.bends {
		s.bends[p].normal = s.bends[p].normal.unit()
	}

	curvatures := newMeans(len(s.bends), 1)
	for nodes := range slices.Chunk(s.simplices, s.corners) {
		f := m.frameOf(nodes)
		divergence := 0.0
		for k, p := range nodes[1:] {
			divergence += s.bends[p].normal.minus(s.bends[nodes[0]].normal).dot(f.duals[k])
		}
		for _, p := range nodes {
			curvatures.add(int(p), f.measure, []float64{divergence})
		}
	}
	for p, curvature := range curvatures.result() {
		s.bends[p].curvature = curvature
	}
	return s
}

// angleAt returns the angle of a triangle at a corner, or 1 for a lower simplex. Normals that are averaged with these
// weights do not depend on how a flat face was split.
func (m *Mesh) angleAt(nodes []int32, i int) float64 {
	if len(nodes) < 3 {
		return 1
	}
	a := m.point(nodes[(i+1)%3]).minus(m.point(nodes[i]))
	b := m.point(nodes[(i+2)%3]).minus(m.point(nodes[i]))
	return math.Atan2(a.cross(b).norm(), a.dot(b))
}

// A frame is the edges of a simplex from its first corner, and their duals: edges[j]·duals[k] is 1 if j = k, and else
// 0. Those that the simplex lacks are 0.
type frame struct {
	edges, duals [2]vector
	measure      float64 // up to a factor for each dimension
}

func (m *Mesh) frameOf(nodes []int32) frame {
	f := frame{measure: 1}
	for k, p := range nodes[1:] {
		f.edges[k] = m.point(p).minus(m.point(nodes[0]))
	}
	a, b := f.edges[0], f.edges[1]
	switch len(nodes) {
	case 2:
		f.measure = a.norm()
		f.duals[0] = a.times(1 / a.squared())
	case 3:
		normal := a.cross(b)
		f.measure = normal.norm()
		normal = normal.times(1 / normal.squared())
		f.duals = [2]vector{b.cross(normal), normal.cross(a)}
	}
	return f
}

// closest returns the squared distance from x to a simplex, and the weights of its corners at the nearest place.
func (m *Mesh) closest(nodes []int32, x vector) (squared float64, weights [3]float64) {
	f := m.frameOf(nodes)
	offset := x.minus(m.point(nodes[0]))
	u, v := f.duals[0].dot(offset), f.duals[1].dot(offset)
	if len(nodes) == 2 {
		u = min(max(u, 0), 1)
	}
	plane := [3]float64{1 - u - v, u, v}
	if min(plane[0], u, v) >= 0 {
		return offset.minus(f.edges[0].times(u)).minus(f.edges[1].times(v)).squared(), plane
	}
	squared = math.Inf(1)
	for opposite, weight := range plane {
		if weight >= 0 {
			continue
		}
		i, j := (opposite+1)%3, (opposite+2)%3
		if toEdge, along := m.closest([]int32{nodes[i], nodes[j]}, x); toEdge < squared {
			squared = toEdge
			weights[opposite], weights[i], weights[j] = 0, along[0], along[1]
		}
	}
	return squared, weights
}

// tie is the factor within which two squared distances count as equal.
const tie = 1 + 1e-9

// A skinSearch finds the nearest place on a skin. It serves one goroutine.
type skinSearch struct {
	*skin
	tree  *tree
	found []contact
}

// A contact is the nearest place on one simplex.
type contact struct {
	simplex int32
	squared float64
	weights [3]float64
}

func (s *skin) newSearch() *skinSearch {
	boxOf := func(i int32) box { return s.mesh.boxAround(s.simplex(i)) }
	return &skinSearch{skin: s, tree: newTree(len(s.simplices)/s.corners, boxOf)}
}

func (s *skinSearch) nearest(x vector) (distance float64, mean bend) {
	least := math.Inf(1)
	s.found = s.found[:0]
	s.tree.search(x, func(i int32) float64 {
		if squared, weights := s.mesh.closest(s.simplex(i), x); squared <= least*tie {
			least = min(least, squared)
			s.found = append(s.found, contact{i, squared, weights})
		}
		return least * tie
	})
	s.found = slices.DeleteFunc(s.found, func(c contact) bool { return c.squared > least*tie })
	if len(s.found) == 0 {
		return 0, mean
	}
	for _, c := range s.found {
		for i, p := range s.simplex(c.simplex) {
			mean.add(s.bends[p], c.weights[i]/float64(len(s.found)))
		}
	}
	return math.Sqrt(least), mean
}

func (m *Mesh) boxAround(nodes []int32) box {
	b := emptyBox
	for _, p := range nodes {
		if p != EndOfFace {
			b.include(m.point(p))
		}
	}
	return b
}
