package mesh

import (
	"math"
	"slices"
)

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

// closest returns the squared distance to the simplex from a place, given from its first corner, and the weights of
// its corners at the nearest place on it.
func (f *frame) closest(offset vector) (squared float64, weights [3]float64) {
	u, v := f.duals[0].dot(offset), f.duals[1].dot(offset)
	inPlane := [3]float64{1 - u - v, u, v}
	if inPlane[0] >= 0 && u >= 0 && v >= 0 {
		return offset.minus(f.edges[0].times(u)).minus(f.edges[1].times(v)).squared(), inPlane
	}
	corners := [3]vector{{}, f.edges[0], f.edges[1]} // a line's third corner is its first
	squared = math.Inf(1)
	for opposite, weight := range inPlane {
		if weight >= 0 {
			continue
		}
		i, j := (opposite+1)%3, (opposite+2)%3
		along, from := corners[j].minus(corners[i]), offset.minus(corners[i])
		share := 0.0
		if projection := from.dot(along); projection > 0 {
			share = min(projection/along.squared(), 1)
		}
		if toEdge := from.minus(along.times(share)).squared(); toEdge < squared {
			squared = toEdge
			weights[opposite], weights[i], weights[j] = 0, 1-share, share
		}
	}
	if f.edges[1] == (vector{}) {
		weights[0] += weights[2]
	}
	return squared, weights
}

// tie is the factor within which two squared distances count as equal.
const tie = 1 + 1e-9

// A skinSearch finds the nearest place on a skin. It serves one goroutine.
type skinSearch struct {
	*skin
	tree   *tree
	facets []facet
	found  []contact
}

// A facet is what the search needs of a simplex.
type facet struct {
	box
	origin vector
	frame
}

// A contact is the nearest place on one simplex.
type contact struct {
	simplex int32
	squared float64
	weights [3]float64
}

func (s *skin) newSearch() *skinSearch {
	facets := make([]facet, len(s.simplices)/s.corners)
	for i := range facets {
		nodes := s.simplex(int32(i))
		facets[i] = facet{s.mesh.boxAround(nodes), s.mesh.point(nodes[0]), s.mesh.frameOf(nodes)}
	}
	return &skinSearch{skin: s, facets: facets, tree: newTree(len(facets), func(i int32) box { return facets[i].box })}
}

func (s *skinSearch) nearest(x vector) (distance float64, mean bend) {
	least, at := math.Inf(1), x.array()
	s.found = s.found[:0]
	s.tree.search(x, func(i int32) float64 {
		f := &s.facets[i]
		if f.squaredDistance(&at) > least*tie {
			return least * tie
		}
		if squared, weights := f.closest(x.minus(f.origin)); squared <= least*tie {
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
