package cell

import "fnmflow/internal/compute"

// A lattice lays out a periodic field of n × n nodes with a border of ghost nodes, so that a step to a neighbour is a
// fixed offset and whole-field arithmetic is one long vector operation. The gaps between the rows are unused.
type lattice struct {
	n     int
	width int // the offset of a step along x1
}

// alignment is the number of float32 in a cache line. Each row of nodes starts on one.
const alignment = 16

func newLattice(n int) lattice { return lattice{n, (n + 2 + alignment - 1) / alignment * alignment} }

// at returns the position of node (i, j), for i and j from −1 to n.
func (l lattice) at(i, j int) int { return alignment + (i+1)*l.width + j }

// row returns the nodes (i, 0) to (i, n − 1).
func (l lattice) row(field []float32, i int) []float32 { return field[l.at(i, 0):][:l.n] }

// shape is that of a field's memory.
func (l lattice) shape() compute.Shape { return compute.Dims("x", l.at(l.n+1, alignment)) }

// nodes views the rows 0 to n − 1 of a field as one vector.
func (l lattice) nodes(field compute.Tensor) compute.Tensor {
	return field.Slice('x', l.at(0, 0), l.at(l.n, 0))
}

// grid views a vector of nodes as [i][j].
func (l lattice) grid(nodes compute.Tensor) compute.Tensor {
	return nodes.Regroup("x", compute.Dims("ij", l.n, l.width)).Slice('j', 0, l.n)
}

// wrap copies the nodes on each side of a field to the ghosts on the other.
func (l lattice) wrap(field []float32) {
	for i := range l.n {
		row := field[l.at(i, -1):][:l.n+2]
		row[0], row[l.n+1] = row[l.n], row[1]
	}
	copy(field[l.at(-1, -1):][:l.n+2], field[l.at(l.n-1, -1):])
	copy(field[l.at(l.n, -1):][:l.n+2], field[l.at(0, -1):])
}
