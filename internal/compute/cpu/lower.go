package cpu

import (
	"iter"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"
	"fnmflow/internal/compute/plan"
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
	loops plan.Nest
	calls []call
}

// lower returns the calls that carry out op on a domain. If continues, a product adds to the sums of earlier blocks.
func lower(kernels *kernel.Set, op compute.Op, domain compute.Shape, continues bool) []call {
	l := lowering{Set: kernels, loops: plan.NewNest(op, domain, kernels.Bytes)}
	leavesNoWork := func(x plan.Loop) bool { return x.Size == 0 && (x.Stride[compute.Dst] != 0 || continues) }
	if slices.ContainsFunc(l.loops, leavesNoWork) {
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
	case compute.Lookup:
		l.lookup()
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
	row := l.loops.Take(func(stride plan.Offsets) bool {
		for p, t := range op.Operands {
			if len(t.Shape) > 0 && stride[p] != l.Bytes {
				return false
			}
		}
		return true
	})
	l.addRows(f, row, compute.C)
}

func (l *lowering) addRows(f kernel.Func, row plan.Loop, addend int) {
	args := kernel.Args{Addend: addend, Columns: row.Size}
	copy(args.Row[:], row.Stride[:])
	for args.Offset = range l.loops.From(plan.Offsets{}) {
		l.calls = append(l.calls, call{f, readAddend(args)})
	}
}

// readAddend makes operand C of args follow its Addend.
func readAddend(args kernel.Args) kernel.Args {
	if args.Addend == compute.Dst {
		args.Offset[compute.C] = args.Offset[compute.Dst]
		args.Row[compute.C] = args.Row[compute.Dst]
	}
	return args
}

func (l *lowering) lookup() {
	indexed := l.loops.Take(func(s plan.Offsets) bool { return s[compute.Dst] == 0 })
	l.addRows(l.Lookup, l.loops.Take(func(s plan.Offsets) bool { return s[compute.Dst] == l.Bytes }), compute.C)
	for i := range l.calls {
		l.calls[i].args.Term[compute.A] = indexed.Stride[compute.A]
	}
}

func (l *lowering) copy() {
	columns := l.loops.Take(func(s plan.Offsets) bool { return s[compute.Dst] == l.Bytes })
	rows := l.loops.Take(func(s plan.Offsets) bool { return s[compute.A] == l.Bytes })
	var args kernel.Args
	args.Row[compute.Dst] = rows.Stride[compute.Dst]
	args.Row[compute.A] = rows.Stride[compute.A]
	args.Term[compute.A] = columns.Stride[compute.A]
	for at := range l.loops.From(plan.Offsets{}) {
		if l.Transpose == nil || min(rows.Size, columns.Size) < l.Square {
			args.Offset, args.Rows, args.Columns = at, rows.Size, columns.Size
			l.addTile(l.Gather, args)
			continue
		}
		// A panel of columns at a time, so that whole cache lines are read and written whatever the strides.
		// The last tile of each side overlaps the one before it.
		args.Rows, args.Columns = l.Square, l.Square
		for panel := 0; panel < columns.Size; panel += panelColumns {
			for i := 0; i < rows.Size; i += l.Square {
				for j := panel; j < min(columns.Size, panel+panelColumns); j += l.Square {
					row, column := min(i, rows.Size-l.Square), min(j, columns.Size-l.Square)
					args.Offset = rows.Advance(columns.Advance(at, column), row)
					l.addTile(l.Transpose, args)
				}
			}
		}
	}
}

// product finds a matrix product Dst[rows, columns] = A[rows, terms]·B[terms, columns] among the loops, and repeats it
// over the others.
func (l *lowering) product(addend int) {
	isSum := func(s plan.Offsets) bool { return s[compute.Dst] == 0 }
	isColumn := func(strideOfA int) func(plan.Offsets) bool {
		return func(s plan.Offsets) bool {
			addendFits := addend != compute.C || s[compute.C] == l.Bytes
			return s[compute.Dst] == l.Bytes && s[compute.A] == strideOfA && s[compute.B] == l.Bytes && addendFits
		}
	}
	var sums plan.Nest
	for slices.ContainsFunc(l.loops, func(x plan.Loop) bool { return isSum(x.Stride) }) {
		sums = append(sums, l.loops.Take(isSum))
	}
	if len(sums) == 0 {
		if row := l.loops.Take(isColumn(l.Bytes)); row.Size > 1 {
			l.addRows(l.Multiply, row, addend)
			return
		}
	}
	if len(sums) > 0 && sums[len(sums)-1].Size == 0 {
		sums = plan.Nest{{Size: 1}, {Size: 0}} // a block past the end of the operands: no groups
	}
	m := matrixProduct{lowering: l, columns: l.loops.Take(isColumn(0))}
	m.rows = l.loops.Take(func(s plan.Offsets) bool { return s[compute.B] == 0 })
	m.terms, m.groups = sums.Take(isSum), sums.Take(isSum)
	for start := range l.loops.From(plan.Offsets{}) {
		next := addend
		for at := range sums.From(start) {
			m.add(at, next)
			next = compute.Dst
		}
	}
}

type matrixProduct struct {
	*lowering
	rows, columns, terms, groups plan.Loop
}

func (m matrixProduct) add(at plan.Offsets, addend int) {
	vectors := plan.CeilDiv(m.columns.Size, m.Lanes)
	if m.Ragged != nil {
		vectors = m.columns.Size / m.Lanes
	}
	for start, n := range evenParts(vectors, len(m.Tiles)) {
		width := min(n*m.Lanes, m.columns.Size-start*m.Lanes)
		m.addPanel(m.Tiles[n-1], m.columns.Advance(at, start*m.Lanes), width, addend)
	}
	if rest := m.columns.Size - vectors*m.Lanes; rest > 0 {
		m.addPanel(m.Ragged, m.columns.Advance(at, vectors*m.Lanes), rest, addend)
	}
}

// addPanel adds the tiles of all rows of some columns. tiles[r-1] is the kernel for r rows.
func (m matrixProduct) addPanel(tiles []kernel.Func, at plan.Offsets, width, addend int) {
	depth := m.terms.Size
	if m.rows.Size > len(tiles) {
		depth = plan.CeilDiv(panelBytes, width*m.Bytes*max(1, m.groups.Size))
	}
	for firstTerm, terms := range evenParts(m.terms.Size, depth) {
		args := kernel.Args{Addend: addend, Columns: width, Terms: terms, Groups: m.groups.Size}
		copy(args.Row[:], m.rows.Stride[:])
		for p := compute.A; p <= compute.B; p++ {
			args.Term[p] = m.terms.Stride[p]
			args.Skip[p] = m.groups.Stride[p] - terms*m.terms.Stride[p]
		}
		for firstRow, rows := range evenParts(m.rows.Size, len(tiles)) {
			args.Offset = m.rows.Advance(m.terms.Advance(at, firstTerm), firstRow)
			args.Rows = rows
			m.addTile(tiles[rows-1], readAddend(args))
		}
		addend = compute.Dst
	}
}

// evenParts yields the start and length of the fewest nearly equal parts of n up to limit long, longer ones first.
func evenParts(n, limit int) iter.Seq2[int, int] {
	return func(yield func(start, length int) bool) {
		start := 0
		for left := plan.CeilDiv(n, limit); left > 0; left-- {
			length := plan.CeilDiv(n-start, left)
			if !yield(start, length) {
				return
			}
			start += length
		}
	}
}
