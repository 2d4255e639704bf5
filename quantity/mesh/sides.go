package mesh

import (
	"cmp"
	"iter"
	"slices"
)

// A sideRef names a side of a cell. In a polyhedron, index is where the face starts among the nodes.
type sideRef struct{ cell, index int32 }

// sides yields the sides of the cells of the domain.
func (m *Mesh) sides() iter.Seq[sideRef] {
	return func(yield func(sideRef) bool) {
		for c := range m.domain() {
			count := len(elements[m.Types[c]].sides)
			switch m.Types[c] {
			case Polygon:
				count = len(m.Cell(c))
			case Polyhedron:
				for start := range Faces(m.Cell(c)) {
					if !yield(sideRef{int32(c), int32(start)}) {
						return
					}
				}
			}
			for index := range count {
				if !yield(sideRef{int32(c), int32(index)}) {
					return
				}
			}
		}
	}
}

// side returns the type and the nodes of a side, in the memory of buffer.
func (m *Mesh) side(buffer []int32, s sideRef) (Type, []int32) {
	nodes, buffer := m.Cell(int(s.cell)), buffer[:0]
	switch m.Types[s.cell] {
	case Polygon:
		return Line, append(buffer, nodes[s.index], nodes[(int(s.index)+1)%len(nodes)])
	case Polyhedron:
		face := nodes[s.index:]
		return Polygon, append(buffer, face[:slices.Index(face, EndOfFace)]...)
	}
	side := &elements[m.Types[s.cell]].sides[s.index]
	for _, i := range side.nodes {
		buffer = append(buffer, nodes[i])
	}
	return side.kind, buffer
}

// corners returns the corners of a side without repeats, in the memory of buffer. There are none if it has collapsed,
// as one face does in a hexahedron that stands for a wedge.
func (m *Mesh) corners(buffer []int32, s sideRef) []int32 {
	kind, corners := m.side(buffer, s)
	if kind != Polygon {
		corners = corners[:len(elements[kind].corners)]
	}
	corners = slices.Compact(corners)
	if last := len(corners) - 1; last > 0 && corners[0] == corners[last] {
		corners = corners[:last]
	}
	if len(corners) <= kind.Dim() {
		return corners[:0]
	}
	return corners
}

// A sharedSide is a side as one of the cells that have it sees it.
type sharedSide struct {
	sideRef
	key     uint64   // a hash of its corners that ignores their order
	beside  [2]int32 // the corners next to the least, in rising order
	forward bool     // two cells that are numbered alike and do not overlap differ in this
}

func newSharedSide(s sideRef, corners []int32) sharedSide {
	n, least := len(corners), slices.Index(corners, slices.Min(corners))
	next, previous := corners[(least+1)%n], corners[(least+n-1)%n]
	shared := sharedSide{sideRef: s, forward: next < previous}
	shared.beside = [2]int32{min(next, previous), max(next, previous)}
	for _, corner := range corners {
		shared.key += scramble(uint64(corner))
	}
	switch n {
	case 1:
		shared.forward = s.index == 1
	case 2:
		shared.forward = least == 0
	}
	return shared
}

// scramble is the output function of the SplitMix64 generator.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// matchSides calls visit once for each distinct side, with the cells that have it in rising order. Sides are first
// sorted into a bucket for each least corner, so the time is nearly linear.
func (m *Mesh) matchSides(visit func([]sharedSide)) {
	var corners []int32
	ends := make([]int, m.NumPoints()+1)
	for s := range m.sides() {
		corners = m.corners(corners, s)
		if len(corners) > 0 {
			ends[slices.Min(corners)+1]++
		}
	}
	for p := range m.NumPoints() {
		ends[p+1] += ends[p]
	}
	buckets := make([]sideRef, ends[m.NumPoints()])
	for s := range m.sides() { // moves ends[p] from the start of bucket p to its end
		corners = m.corners(corners, s)
		if len(corners) > 0 {
			least := slices.Min(corners)
			buckets[ends[least]] = s
			ends[least]++
		}
	}

	var shared []sharedSide
	start := 0
	for _, end := range ends[:m.NumPoints()] {
		shared = shared[:0]
		for _, s := range buckets[start:end] {
			corners = m.corners(corners, s)
			shared = append(shared, newSharedSide(s, corners))
		}
		start = end
		slices.SortFunc(shared, func(a, b sharedSide) int {
			return cmp.Or(cmp.Compare(a.key, b.key), int(a.cell-b.cell))
		})
		for first, i := 0, 1; i <= len(shared); i++ {
			if i == len(shared) || shared[i].key != shared[first].key {
				visit(shared[first:i])
				first = i
			}
		}
	}
}
