package mesh

import "slices"

// An edge leads from one point to another.
type edge [2]int32

func edgeOf(face []int32, i int) edge { return edge{face[i], face[(i+1)%len(face)]} }

func (e edge) reversed() edge { return edge{e[1], e[0]} }

// isClosed reports whether the faces of a polyhedron pass each edge as often one way as the other.
func isClosed(nodes []int32) bool {
	var forward, backward []int64
	for _, face := range Faces(nodes) {
		if len(face) < 3 {
			return false
		}
		for i := range face {
			e := edgeOf(face, i)
			forward = append(forward, int64(e[0])<<32|int64(e[1]))
			backward = append(backward, int64(e[1])<<32|int64(e[0]))
		}
	}
	slices.Sort(forward)
	slices.Sort(backward)
	return nodes[len(nodes)-1] == EndOfFace && slices.Equal(forward, backward)
}

// OrientFaces reverses faces of a polyhedron, in place, until all turn the same way as the first.
func OrientFaces(nodes []int32) {
	if len(nodes) == 0 || isClosed(nodes) {
		return
	}
	var faces [][]int32
	having := map[edge][]int{} // the faces that pass an edge in its direction, as they were given
	for _, face := range Faces(nodes) {
		for i := range face {
			having[edgeOf(face, i)] = append(having[edgeOf(face, i)], len(faces))
		}
		faces = append(faces, face)
	}
	settled := make([]bool, len(faces))
	var settle func(f int, reverse bool)
	settle = func(f int, reverse bool) {
		if settled[f] {
			return
		}
		settled[f] = true
		if reverse {
			slices.Reverse(faces[f])
		}
		for i := range faces[f] {
			e := edgeOf(faces[f], i)
			for _, other := range having[e] {
				settle(other, true)
			}
			for _, other := range having[e.reversed()] {
				settle(other, false)
			}
		}
	}
	for f := range faces {
		settle(f, false)
	}
}
