package gpu

import (
	"fmt"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
	"fnmflow/internal/lists"
)

// A warp of threads multiplies fragments: 16 rows by 8 columns, 8 terms at a time.
const warp, fragmentRows, fragmentColumns, fragmentTerms = 32, 16, 8, 8

// A tiling says how a block of threads covers a tile of a matrix product.
type tiling struct {
	// Transposed takes the rows from the factor B and the columns from A.
	Transposed bool
	// A block has WarpsDown × WarpsAcross warps, and each has Down × Across fragments.
	WarpsDown, WarpsAcross, Down, Across int
	// A step multiplies at most Depth terms, and shared memory holds the factors of Stages steps.
	Depth, Stages int
}

// TileRows is the height of a block's tile.
func (t tiling) TileRows() int { return t.WarpsDown * t.Down * fragmentRows }

// TileColumns is the width of a block's tile.
func (t tiling) TileColumns() int { return t.WarpsAcross * t.Across * fragmentColumns }

// Threads is the size of a block.
func (t tiling) Threads() int { return t.WarpsDown * t.WarpsAcross * warp }

// matrices is a kernel's contractions seen as a batch of matrix products:
//
//	result[z, m, n] = Σ_k left[z, m, k]·right[z, k, n].
type matrices struct {
	batch, rows, columns group
	Batch, Rows, Columns int
	// RunsDown tells that the result's adjacent elements lie down a column.
	RunsDown bool
	Width    int
	sums     []statement
	factors  [][2]factor // the left and the right of each sum
}

// A factor is the way to one side of a matrix product.
type factor struct {
	buffer *compute.Buffer
	at     address
	// AlongTerms tells that it is copied along k, and not along m or n, Run elements at a time.
	AlongTerms bool
	Run        int
}

func (k *kernel) matrices(transposed bool) matrices {
	m := matrices{batch: group{name: "z"}, rows: group{name: "m"}, columns: group{name: "n"}, sums: k.contractions()}
	for i := range m.sums {
		if transposed {
			m.sums[i] = m.sums[i].swapped()
		}
	}
	for axis := range k.sizes {
		varies := func(position int) bool {
			return slices.ContainsFunc(m.sums, func(s statement) bool { return s.loops[axis].Stride[position] != 0 })
		}
		g := &m.batch
		if left, right := varies(compute.A), varies(compute.B); left && !right {
			g = &m.rows
		} else if right && !left {
			g = &m.columns
		}
		g.axes = append(g.axes, axis)
	}
	first := m.sums[0]
	for position, g := range map[int]*group{compute.A: &m.rows, compute.B: &m.columns} {
		order := inMemoryOrder(lists.Pick(nil, first.loops, g.axes), first.Op, compute.Dst, position)
		g.axes = lists.Pick(nil, g.axes, order)
	}
	m.Batch, m.Rows, m.Columns = k.length(m.batch), k.length(m.rows), k.length(m.columns)
	m.RunsDown = k.address(access{&first, compute.Dst}, m.rows, m.columns).isCloserAlong(m.rows.name, m.columns.name)
	m.Width = k.runWidth(m.groups()[2])
	for i := range m.sums {
		left := k.newFactor(access{&m.sums[i], compute.A}, m.batch, m.rows)
		right := k.newFactor(access{&m.sums[i], compute.B}, m.batch, m.columns)
		m.factors = append(m.factors, [2]factor{left, right})
	}
	return m
}

// groups returns those of the box, with the direction of the result's runs last.
func (m matrices) groups() []group {
	if m.RunsDown {
		return []group{m.batch, m.columns, m.rows}
	}
	return []group{m.batch, m.rows, m.columns}
}

// isCloserAlong reports whether a step of one variable moves through memory, and by less than one of the other.
func (at address) isCloserAlong(one, other string) bool {
	return uint(at.innermost(one).stride-1) < uint(at.innermost(other).stride-1)
}

func (k *kernel) newFactor(a access, batch, side group) factor {
	f := factor{buffer: a.buffer(), at: k.factorAddress(a, batch, side), Run: 1}
	along := side.name
	if f.at.isCloserAlong(sumIndex, side.name) {
		f.AlongTerms, along = true, sumIndex
	}
	if f.at.hasVectors(along) {
		f.Run = vector
	}
	return f
}

// A tiled is a kernel in which a block multiplies a tile through shared memory: c/tiled.c.tmpl. Its exported fields
// fill that template.
type tiled struct {
	*kernel
	matrices
	tiling
	Parts int
	Sums  []tiledSum
	// Steps counts those of all sums. Stage and Shared are the floats of one step's factors, and of all shared memory.
	Steps, Stage, Shared int
	// Result is the tile in shared memory, and Runs the number of its runs that a thread fetches together.
	Result layout
	Runs   int
	Body   body
}

// A tiledSum takes the steps from First up to End. Each part of it has PartTerms terms.
type tiledSum struct {
	First, End, Depth, PartTerms int
	Left, Right                  panel
}

// A layout is a matrix in shared memory: Lines lines of Length adjacent floats, Pitch apart.
type layout struct{ Start, Lines, Length, Pitch int }

func (l layout) end() int { return l.Start + l.Lines*l.Pitch }

// A panel is the part of a factor that one step multiplies.
type panel struct {
	factor
	layout
	Side                        string // the variable that counts its rows or columns
	SideStride, TermStride      int
	Pointer, Address, Condition string
}

// The pitches put the elements that a warp reads together into different banks.
func newPanel(f factor, side string, start, length, depth int) panel {
	if f.AlongTerms {
		pitch := depth + 4
		return panel{
			factor: f, Side: side, layout: layout{start, length, depth, pitch}, SideStride: pitch, TermStride: 1,
		}
	}
	pitch := length | 8
	return panel{factor: f, Side: side, layout: layout{start, depth, length, pitch}, SideStride: 1, TermStride: pitch}
}

func newTiled(k *kernel, m matrices, t tiling, parts int) *tiled {
	d := &tiled{kernel: k, matrices: m, tiling: t, Parts: parts}
	for i, sum := range m.sums {
		terms := plan.CeilDiv(sum.sums.Len(), parts)
		steps := plan.CeilDiv(terms, t.Depth)
		depth := plan.RoundUp(plan.CeilDiv(terms, steps), fragmentTerms)
		left := newPanel(m.factors[i][0], m.rows.name, 0, t.TileRows(), depth)
		right := newPanel(m.factors[i][1], m.columns.name, left.end(), t.TileColumns(), depth)
		d.Sums = append(d.Sums, tiledSum{d.Steps, d.Steps + steps, depth, steps * depth, left, right})
		d.Steps += steps
		d.Stage = max(d.Stage, right.end())
	}
	d.Stages = min(d.Stages, d.Steps)
	d.Result = layout{Lines: t.TileRows(), Length: t.TileColumns(), Pitch: t.TileColumns() | 8}
	if m.RunsDown {
		d.Result = layout{Lines: t.TileColumns(), Length: t.TileRows(), Pitch: t.TileRows() + 4}
	}
	d.Shared = max(d.Stages*d.Stage, d.Result.end())
	runs := t.Down * t.Across * vector / m.Width
	for d.Runs = min(runs, 4); runs%d.Runs != 0; {
		d.Runs--
	}
	return d
}

// TilesDown counts the tiles that cover the rows.
func (d *tiled) TilesDown() int { return plan.CeilDiv(d.Rows, d.TileRows()) }

// TilesAcross counts the tiles that cover the columns.
func (d *tiled) TilesAcross() int { return plan.CeilDiv(d.Columns, d.TileColumns()) }

func (d *tiled) shape() (blocks, threads int) {
	return d.Batch * d.TilesDown() * d.TilesAcross(), d.Threads()
}

func (d *tiled) fill(p *printer) (template string) {
	p.countWith(d.groups()...)
	for i := range d.Sums {
		sum, terms := &d.Sums[i], d.sums[i].sums.Len()
		locate := func(side *panel, length, tile int) {
			conditions := side.at.conditions()
			if length%tile != 0 {
				conditions = append(conditions, fmt.Sprint(side.Side, " < ", length))
			}
			if sum.PartTerms*d.Parts > terms {
				conditions = append(conditions, fmt.Sprint(sumIndex, " < ", terms))
			}
			side.Pointer = p.pointer(side.buffer, false)
			side.Address = side.at.String()
			side.Condition = conjunction(conditions...)
		}
		locate(&sum.Left, d.Rows, d.TileRows())
		locate(&sum.Right, d.Columns, d.TileColumns())
	}
	d.Body = p.body()
	return "tiled.c.tmpl"
}
