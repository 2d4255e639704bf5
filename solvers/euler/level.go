package euler

import (
	"math"

	"fnmflow/solvers/euler/airfoil"
)

// A line is a row of cells from one boundary to another. Face k lies before cell k, with its normal along the line.
type line struct {
	cells []int
	faces []face
	// fromWall says that the first face is a wall. Otherwise the states outside both ends are given.
	fromWall      bool
	before, after vector
}

// A level is the finite-volume discretisation on one grid. Cell (i, j) is number i*Outward + j.
type level struct {
	airfoil.Size
	// rings run along the C. Spokes run from the wall outwards, or right across the wake; they are listed from the
	// nose downstream, upper and lower in turn.
	rings, spokes []line
	// q is the state, and residual the net outflow of each cell less source.
	q, residual, source []vector
	// left and right hold the states at the faces of one line.
	left, right []vector
}

// newLevel returns a level that still needs its grid.
func newLevel(size airfoil.Size) *level {
	cells, faces := size.Cells(), max(size.Around(), 2*size.Outward)+1
	return &level{
		Size: size, q: make([]vector, cells), residual: make([]vector, cells), source: make([]vector, cells),
		left: make([]vector, faces), right: make([]vector, faces),
	}
}

// setGrid lays the lines on g. outside gives the state beyond each point of the outer boundary.
func (l *level) setGrid(g airfoil.Grid, outside func(complex128) vector) {
	// trace returns the line of n cells whose face k lies between the two points that edge gives.
	trace := func(n int, cell func(k int) int, edge func(k int) (a, b complex128)) line {
		beyond := func(a, b complex128) vector { return outside((a + b) / 2) }
		ln := line{cells: make([]int, n), faces: make([]face, n+1), before: beyond(edge(0)), after: beyond(edge(n))}
		for k := range ln.cells {
			ln.cells[k] = cell(k)
		}
		for k := range ln.faces {
			ln.faces[k] = faceBetween(edge(k))
		}
		return ln
	}
	// spoke starts at j = from. Negative j continue through the wake to the other side.
	spoke := func(i, from int) line {
		opposite := g.Around() - 1 - i
		ln := trace(g.Outward-from, func(k int) int {
			if j := from + k; j < 0 {
				return opposite*g.Outward - 1 - j
			}
			return i*g.Outward + from + k
		}, func(k int) (a, b complex128) {
			if j := from + k; j < 0 {
				return g.At(opposite+1, -j), g.At(opposite, -j)
			}
			return g.At(i, from+k), g.At(i+1, from+k)
		})
		ln.fromWall = from == 0
		return ln
	}
	l.rings, l.spokes = l.rings[:0], l.spokes[:0]
	for j := range g.Outward {
		l.rings = append(l.rings, trace(g.Around(),
			func(i int) int { return i*g.Outward + j },
			func(i int) (a, b complex128) { return g.At(i, j+1), g.At(i, j) }))
	}
	nose := g.Side + g.Wake
	for k := range g.Side {
		l.spokes = append(l.spokes, spoke(nose-1-k, 0), spoke(nose+k, 0))
	}
	for k := range g.Wake {
		l.spokes = append(l.spokes, spoke(g.Wake-1-k, -g.Outward))
	}
}

// An order of accuracy says whether the state is constant on each cell or reconstructed from its neighbours.
type order int

const (
	firstOrder order = iota + 1
	secondOrder
)

// evaluate computes the residual of q.
func (l *level) evaluate(accuracy order) {
	for c, s := range l.source {
		l.residual[c] = s.times(-1)
	}
	for _, lines := range [][]line{l.rings, l.spokes} {
		for n := range lines {
			ln := &lines[n]
			left, right := l.faceStates(ln, accuracy)
			in := roeFlux(left[0], right[0], ln.faces[0])
			for k, c := range ln.cells {
				out := roeFlux(left[k+1], right[k+1], ln.faces[k+1])
				l.residual[c] = l.residual[c].plus(out.minus(in))
				in = out
			}
		}
	}
}

// faceStates returns the states on the two sides of each face of a line. They last until the next call.
func (l *level) faceStates(ln *line, accuracy order) (left, right []vector) {
	n := len(ln.cells)
	left, right = l.left[:n+1], l.right[:n+1]
	for k, c := range ln.cells {
		right[k], left[k+1] = l.q[c], l.q[c]
	}
	if accuracy == secondOrder {
		// The line continues straight past both ends.
		before := right[0].times(2).minus(right[1])
		right[n] = right[n-1].times(2).minus(right[n-2])
		for k := range n {
			q := right[k]
			right[k], left[k+1] = reconstruct(before, q, right[k+1])
			before = q
		}
	}
	left[0], right[n] = ln.before, ln.after
	if ln.fromWall {
		left[0] = ln.faces[0].reflect(right[0])
	}
	return left, right
}

// residualNorm returns the root mean square, over the cells, of the residual per length of their two faces on the ring.
func (l *level) residualNorm() float64 {
	var sum float64
	for _, ln := range l.rings {
		for k, c := range ln.cells {
			length := ln.faces[k].length + ln.faces[k+1].length
			sum += l.residual[c].dot(l.residual[c]) / (length * length)
		}
	}
	return math.Sqrt(sum / float64(len(l.q)))
}
