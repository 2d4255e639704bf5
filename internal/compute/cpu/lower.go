package cpu

import (
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"
)

// panelBytes is the most of B that a column of tiles reuses, so that it stays in L1.
const panelBytes = 36 << 10

type call struct {
	kernel kernel.Func
	args   kernel.Args
}

// A lowering collects the kernel calls of one operation on one block.
type lowering struct {
	*kernel.Set
	loops nest
	calls []call
}

// lower returns the calls that carry out op on a domain. If continues, a product adds to the sums of earlier blocks.
func lower(kernels *kernel.Set, op compute.Op, domain compute.Shape, continues bool) []call {
	l := lowering{Set: kernels, loops: newNest(op, domain, kernels.Bytes)}
	if slices.ContainsFunc(l.loops, func(x loop) bool { return x.size == 0 && (x.stride[compute.Dst] != 0 || continues) }) {
		return nil
	}
	switch op.Kind {
	case compute.Product:
		addend := compute.C
		if continues || op.Operands[compute.C].Same(op.Operands[compute.Dst]) {
			addend = compute.Dst
		} else if !op.Operands[compute.C].Exists() {
			addend = kernel.Zeros
		}
		l.product(addend)
	case compute.Copy:
		l.copy()
	case compute.InverseCholesky:
		l.calls = []call{{l.InverseCholesky, kernel.Args{Columns: domain[0].Size}}}
	default:
		l.pointwise(op, map[compute.Kind]kernel.Func{
			compute.GELU: l.GELU, compute.GELUBackward: l.GELUBackward, compute.Power: l.Power, compute.Adam: l.Adam,
		}[op.Kind])
	}
	return l.calls
}

// addTile appends the call for one tile, or lengthens the last call if the tile is its next.
func (l *lowering) addTile(f kernel.Func, args kernel.Args) {
	args.Tiles = 1
	if len(l.calls) > 0 {
		last := &l.calls[len(l.calls)-1].args
		joined := args
		joined.Offset, joined.Tiles, joined.Next = last.Offset, last.Tiles, last.Next
		follows := joined == *last
		for p := range joined.Next {
			distance := args.Offset[p] - last.Offset[p]
			joined.Next[p] = distance / last.Tiles
			follows = follows && (last.Tiles == 1 || distance == last.Tiles*last.Next[p])
		}
		if follows {
			joined.Tiles++
			*last = joined
			return
		}
	}
	l.calls = append(l.calls, call{f, args})
}

func (l *lowering) pointwise(op compute.Op, f kernel.Func) {
	row := l.loops.take(func(stride offsets) bool {
		for p, t := range op.Operands {
			if len(t.Shape) > 0 && stride[p] != l.Bytes {
				return false
			}
		}
		return true
	})
	l.addRows(f, row, compute.C)
}

func (l *lowering) addRows(f kernel.Func, row loop, addend int) {
	args := kernel.Args{Addend: addend, Columns: row.size}
	copy(args.Row[:], row.stride[:])
	for args.Offset = range l.loops.from(offsets{}) {
		l.calls = append(l.calls, call{f, readAddend(args)})
	}
}

// readAddend makes operand C of args follow its Addend.
func readAddend(args kernel.Args) kernel.Args {
	if args.Addend == compute.Dst {
		args.Offset[compute.C], args.Row[compute.C] = args.Offset[compute.Dst], args.Row[compute.Dst]
	}
	return args
}

func (l *lowering) copy() {
	columns := l.loops.take(func(s offsets) bool { return s[compute.Dst] == l.Bytes })
	rows := l.loops.take(func(s offsets) bool { return s[compute.A] == l.Bytes })
	var args kernel.Args
	args.Row[compute.Dst], args.Row[compute.A], args.Term[compute.A] = rows.stride[compute.Dst], rows.stride[compute.A], columns.stride[compute.A]
	for at := range l.loops.from(offsets{}) {
		if l.Transpose == nil || min(rows.size, columns.size) < l.Square {
			args.Offset, args.Rows, args.Columns = at, rows.size, columns.size
			l.addTile(l.Gather, args)
			continue
		}
		// A panel of columns at a time, so that whole cache lines are read and written whatever the strides.
		// The last tile of each side overlaps the one before it.
		args.Rows, args.Columns = l.Square, l.Square
		for panel := 0; panel < columns.size; panel += panelColumns {
			for i := 0; i < rows.size; i += l.Square {
				for j := panel; j < min(columns.size, panel+panelColumns); j += l.Square {
					args.Offset = rows.advance(columns.advance(at, min(j, columns.size-l.Square)), min(i, rows.size-l.Square))
					l.addTile(l.Transpose, args)
				}
			}
		}
	}
}

// product finds a matrix product Dst[rows, columns] = A[rows, terms]·B[terms, columns] among the loops, and repeats it
// over the others.
func (l *lowering) product(addend int) {
	isSum := func(s offsets) bool { return s[compute.Dst] == 0 }
	isColumn := func(strideOfA int) func(offsets) bool {
		return func(s offsets) bool {
			return s[compute.Dst] == l.Bytes && s[compute.A] == strideOfA && s[compute.B] == l.Bytes && (addend != compute.C || s[compute.C] == l.Bytes)
		}
	}
	var sums nest
	for slices.ContainsFunc(l.loops, func(x loop) bool { return isSum(x.stride) }) {
		sums = append(sums, l.loops.take(isSum))
	}
	if len(sums) == 0 {
		if row := l.loops.take(isColumn(l.Bytes)); row.size > 1 {
			l.addRows(l.Multiply, row, addend)
			return
		}
	}
	if len(sums) > 0 && sums[len(sums)-1].size == 0 {
		sums = nest{{size: 1}, {size: 0}} // a block past the end of the operands: no groups
	}
	m := matrixProduct{lowering: l, columns: l.loops.take(isColumn(0))}
	m.rows = l.loops.take(func(s offsets) bool { return s[compute.B] == 0 })
	m.terms, m.groups = sums.take(isSum), sums.take(isSum)
	for start := range l.loops.from(offsets{}) {
		next := addend
		for at := range sums.from(start) {
			m.add(at, next)
			next = compute.Dst
		}
	}
}

type matrixProduct struct {
	*lowering
	rows, columns, terms, groups loop
}

func (m matrixProduct) add(at offsets, addend int) {
	vectors := ceilDiv(m.columns.size, m.Lanes)
	if m.Ragged != nil {
		vectors = m.columns.size / m.Lanes
	}
	for start, n := range evenParts(vectors, len(m.Tiles)) {
		width := min(n*m.Lanes, m.columns.size-start*m.Lanes)
		m.addPanel(m.Tiles[n-1], m.columns.advance(at, start*m.Lanes), width, addend)
	}
	if rest := m.columns.size - vectors*m.Lanes; rest > 0 {
		m.addPanel(m.Ragged, m.columns.advance(at, vectors*m.Lanes), rest, addend)
	}
}

// addPanel adds the tiles of all rows of some columns. tiles[r-1] is the kernel for r rows.
func (m matrixProduct) addPanel(tiles []kernel.Func, at offsets, width, addend int) {
	depth := m.terms.size
	if m.rows.size > len(tiles) {
		depth = ceilDiv(panelBytes, width*m.Bytes*max(1, m.groups.size))
	}
	for firstTerm, terms := range evenParts(m.terms.size, depth) {
		args := kernel.Args{Addend: addend, Columns: width, Terms: terms, Groups: m.groups.size}
		copy(args.Row[:], m.rows.stride[:])
		for p := compute.A; p <= compute.B; p++ {
			args.Term[p], args.Skip[p] = m.terms.stride[p], m.groups.stride[p]-terms*m.terms.stride[p]
		}
		for firstRow, rows := range evenParts(m.rows.size, len(tiles)) {
			args.Offset, args.Rows = m.rows.advance(m.terms.advance(at, firstTerm), firstRow), rows
			m.addTile(tiles[rows-1], readAddend(args))
		}
		addend = compute.Dst
	}
}
