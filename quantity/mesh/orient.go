package mesh

// ownNormals returns a normal for each cell of a surface in 3D, or of a line in 2D. Those of a connected part lie on
// one side, however its cells are numbered: the outside if it is closed, and else the side that most of it gives.
func (m *Mesh) ownNormals() []vector {
	parts := newOrientedParts(m.NumCells())
	var rim []int32 // cells with a side that is free or a junction
	m.matchSides(func(shared []sharedSide) {
		if len(shared) == 2 {
			parts.join(shared[0].cell, shared[1].cell, shared[0].forward == shared[1].forward)
			return
		}
		for _, s := range shared {
			rim = append(rim, s.cell)
		}
	})
	isOpen := make([]bool, m.NumCells())
	for _, c := range rim {
		root, _ := parts.find(c)
		isOpen[root] = true
	}

	normals, votes := make([]vector, m.NumCells()), make([]float64, m.NumCells())
	view := cellView{Mesh: m}
	for c := range m.domain() {
		normal := view.size(c).oriented
		if m.Dim == 2 {
			normal = normal.cross(vector{Z: 1})
		}
		root, sign := parts.find(int32(c))
		normals[c] = normal.times(sign)
		if isOpen[root] {
			votes[root] += sign * normal.norm()
		} else { // ∮ x·n is positive for the outward normal
			votes[root] += normals[c].dot(m.mean(m.Cell(c)).minus(m.point(m.Cell(int(root))[0])))
		}
	}
	for c := range normals {
		if root, _ := parts.find(int32(c)); votes[root] < 0 {
			normals[c] = normals[c].times(-1)
		}
	}
	return normals
}

// orientedParts is a union-find of cells, in which each knows whether it is numbered like its parent.
type orientedParts struct {
	parents []int32
	signs   []float64 // 1 if alike, and else −1
}

func newOrientedParts(cells int) orientedParts {
	p := orientedParts{make([]int32, cells), make([]float64, cells)}
	for c := range cells {
		p.parents[c], p.signs[c] = int32(c), 1
	}
	return p
}

// find returns the root of a cell's part, and the cell's sign relative to it. It halves the path on the way.
func (p orientedParts) find(c int32) (root int32, sign float64) {
	for sign = 1; p.parents[c] != c; c = p.parents[c] {
		parent := p.parents[c]
		p.signs[c] *= p.signs[parent]
		p.parents[c] = p.parents[parent]
		sign *= p.signs[c]
	}
	return c, sign
}

func (p orientedParts) join(a, b int32, areOpposed bool) {
	rootA, signA := p.find(a)
	rootB, signB := p.find(b)
	if rootA == rootB {
		return
	}
	p.parents[rootB], p.signs[rootB] = rootA, signA*signB
	if areOpposed {
		p.signs[rootB] *= -1
	}
}
