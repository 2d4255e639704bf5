package mesh

import (
	"math"
	"slices"
)

// A box is the points between two corners.
type box struct{ low, high [3]float64 }

var emptyBox = box{
	low:  [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)},
	high: [3]float64{math.Inf(-1), math.Inf(-1), math.Inf(-1)},
}

func (b *box) include(x vector) { b.join(&box{x.array(), x.array()}) }

func (b *box) join(other *box) {
	for k := range 3 {
		b.low[k] = min(b.low[k], other.low[k])
		b.high[k] = max(b.high[k], other.high[k])
	}
}

// squaredDistance is 0 inside the box.
func (b *box) squaredDistance(x *[3]float64) (sum float64) {
	for k := range 3 {
		if below := b.low[k] - x[k]; below > 0 {
			sum += below * below
		} else if above := x[k] - b.high[k]; above > 0 {
			sum += above * above
		}
	}
	return sum
}

// leafSize is the most items under a leaf of a tree.
const leafSize = 8

// A tree finds the items near a place. Node 1 holds all items, and node n gives half of its own to each of 2n and 2n+1.
type tree struct {
	items []int32
	boxes []box // around the items of each node
}

// A placed item is one with the centre of its box.
type placed struct {
	centre [3]float64
	item   int32
}

// newTree arranges items 0 to n − 1, given the box around each, in O(n log n).
func newTree(n int, boxOf func(item int32) box) *tree {
	items := make([]placed, n)
	for i := range items {
		b := boxOf(int32(i))
		items[i] = placed{meanOf([][3]float64{b.low, b.high}), int32(i)}
	}
	nodes := 2
	for nodes/2*leafSize < n {
		nodes *= 2
	}
	t := &tree{items: make([]int32, 0, n), boxes: make([]box, nodes)}
	t.build(1, items, boxOf)
	return t
}

func (t *tree) build(node int, items []placed, boxOf func(int32) box) {
	t.boxes[node] = emptyBox
	if len(items) <= leafSize {
		for _, p := range items {
			b := boxOf(p.item)
			t.boxes[node].join(&b)
			t.items = append(t.items, p.item)
		}
		return
	}
	splitAtMedian(items, longestAxis(items))
	for half, part := range [][]placed{items[:len(items)/2], items[len(items)/2:]} {
		t.build(2*node+half, part, boxOf)
		t.boxes[node].join(&t.boxes[2*node+half])
	}
}

func longestAxis(items []placed) (axis int) {
	b := emptyBox
	for i := 0; i < len(items); i += 1 + len(items)/101 { // a sample is enough
		b.join(&box{items[i].centre, items[i].centre})
	}
	for k := range 3 {
		if b.high[k]-b.low[k] > b.high[axis]-b.low[axis] {
			axis = k
		}
	}
	return axis
}

// splitAtMedian moves the lower half of the items along an axis to the front, by Hoare's selection.
func splitAtMedian(items []placed, axis int) {
	median := len(items) / 2
	random := uint64(len(items)) // so that no regular order of the items is a bad case
	for low, high := 0, len(items)-1; low < high; {
		random = scramble(random)
		pivot := items[low+int(random>>33)%(high-low+1)].centre[axis]
		i, j := low, high
		for i <= j {
			for items[i].centre[axis] < pivot {
				i++
			}
			for items[j].centre[axis] > pivot {
				j--
			}
			if i <= j {
				items[i], items[j] = items[j], items[i]
				i++
				j--
			}
		}
		if j < median {
			low = i
		}
		if median < i {
			high = j
		}
	}
}

// search visits items, the nearer first. Each visit returns the squared distance from x at which items cease to matter.
func (t *tree) search(x vector, visit func(item int32) float64) {
	at := x.array()
	t.descend(1, t.items, &at, math.Inf(1), visit)
}

func (t *tree) descend(node int, items []int32, x *[3]float64, limit float64, visit func(int32) float64) float64 {
	if len(items) <= leafSize {
		for _, item := range items {
			limit = visit(item)
		}
		return limit
	}
	halves := [2][]int32{items[:len(items)/2], items[len(items)/2:]}
	distances := [2]float64{t.boxes[2*node].squaredDistance(x), t.boxes[2*node+1].squaredDistance(x)}
	order := [2]int{0, 1}
	if distances[1] < distances[0] {
		order = [2]int{1, 0}
	}
	for _, half := range order {
		if distances[half] < limit {
			limit = t.descend(2*node+half, halves[half], x, limit, visit)
		}
	}
	return limit
}

// A neighbourSearch finds the points of a mesh that are nearest to a place. It serves one goroutine.
type neighbourSearch struct {
	mesh  *Mesh
	tree  *tree
	found []neighbour
}

type neighbour struct {
	point   int32
	squared float64 // distance
}

func (m *Mesh) newNeighbourSearch() *neighbourSearch {
	boxOf := func(p int32) box { return box{m.point(p).array(), m.point(p).array()} }
	return &neighbourSearch{mesh: m, tree: newTree(m.NumPoints(), boxOf)}
}

// nearest returns up to k points, the nearest first. The list is valid until the next call.
func (s *neighbourSearch) nearest(x vector, k int) []neighbour {
	s.found = s.found[:0]
	s.tree.search(x, func(p int32) float64 {
		squared := s.mesh.point(p).minus(x).squared()
		rank := len(s.found)
		for rank > 0 && s.found[rank-1].squared > squared {
			rank--
		}
		s.found = slices.Insert(s.found, rank, neighbour{p, squared})
		if len(s.found) < k {
			return math.Inf(1)
		}
		s.found = s.found[:k]
		return s.found[k-1].squared
	})
	return s.found
}
