package main

import (
	"fmt"
	"math/bits"
	"slices"

	"fnmflow/internal/compute"
)

// neonUnroll vectors go through a formula side by side, which hides the latency of Horner's rule.
const neonUnroll = 4

// The general registers of a pointwise kernel.
const (
	neonAddendStride = "R9"
	neonTable        = "R10"
)

// pointwise emits three loops: over several vectors, over one, and over single elements, which touch nothing beyond.
func (n *neon) pointwise(name string) {
	f := formulas[name]
	n.begin(n.name+name, f.operands...)
	u := &neonArithmetic{neon: n}
	body := f.prepare(u)
	if u.readsScalars {
		n.address(compute.B)
	}
	if u.readsConstants {
		n.emit("MOVD $neonConstants<>(SB), %s", neonTable)
	}
	n.loadField(rowField, compute.C, neonAddendStride)
	n.loadField(columnsField, 0, neonCount)
	for _, columns := range []int{neonUnroll * n.lanes, n.lanes, 1} {
		loop, done := fmt.Sprint("loop", columns), fmt.Sprint("done", columns)
		n.emit("CMP $%d, %s", columns, neonCount)
		n.emit("BLT %s", done)
		n.label(loop)
		u.emitBody(body, columns)
		for _, position := range f.operands {
			if position == compute.C {
				n.emit("ADD %s<<%d, %s", neonAddendStride, bits.TrailingZeros(uint(columns)), neonOperand(position))
			} else {
				n.emit("ADD $%d, %s", 4*columns, neonOperand(position))
			}
		}
		n.emit("SUB $%d, %s", columns, neonCount)
		n.emit("CMP $%d, %s", columns, neonCount)
		n.emit("BGE %s", loop)
		n.label(done)
	}
	n.emit("RET")
}

// A bundle is a value in neonUnroll adjacent registers.
type bundle struct {
	first   int  // register
	shared  bool // all vectors read the first register
	lastUse int  // the index of a step
}

func (b *bundle) register(vector int) int {
	if b.shared {
		return b.first
	}
	return b.first + vector
}

// A broadcast is a value that stays in memory, and emits its load into a register. FMLA overwrites its addend, so each
// coefficient has to be copied anyway, and a load does that without a vector pipe.
type broadcast func(register int)

// A neonArithmetic records a formula's steps before it emits them, to know when each bundle's registers are free again.
type neonArithmetic struct {
	*neon
	readsScalars, readsConstants bool

	// Of the loop being emitted:
	columns, vectors int
	steps            []func()
	now              int // the step being emitted
	owners           [32 / neonUnroll]*bundle
}

func (u *neonArithmetic) emitBody(body func(), columns int) {
	u.columns, u.vectors, u.steps = columns, max(1, columns/u.lanes), nil
	clear(u.owners[:])
	body()
	for u.now = range u.steps {
		u.steps[u.now]()
	}
}

// record appends a step that reads some bundles.
func (u *neonArithmetic) record(step func(), sources ...*bundle) {
	for _, source := range sources {
		source.lastUse = len(u.steps)
	}
	u.steps = append(u.steps, step)
}

// define records a step that fills a new bundle.
func (u *neonArithmetic) define(fill func(dst *bundle), sources ...*bundle) *bundle {
	dst := &bundle{}
	u.record(func() {
		u.allocate(dst)
		fill(dst)
	}, sources...)
	return dst
}

// allocate gives dst registers that no step reads from now on.
func (u *neonArithmetic) allocate(dst *bundle) {
	free := slices.IndexFunc(u.owners[:], func(owner *bundle) bool { return owner == nil || owner.lastUse < u.now })
	if free < 0 {
		panic("a formula has more live values than NEON has registers")
	}
	u.owners[free], dst.first = dst, free*neonUnroll
}

// inRegisters loads x if it is a broadcast: once if the vectors may share it, or else for each.
func (u *neonArithmetic) inRegisters(x value, shared bool) *bundle {
	load, ok := x.(broadcast)
	if !ok {
		return x.(*bundle)
	}
	return u.define(func(dst *bundle) {
		dst.shared = shared
		for v := range u.vectors {
			if v == 0 || !shared {
				load(dst.register(v))
			}
		}
	})
}

func (u *neonArithmetic) constant(c float32) value {
	u.readsConstants = true
	offset := u.constantOffset(c)
	return broadcast(func(register int) { u.emit("FMOVQ %d(%s), F%d", offset, neonTable, register) })
}

func (u *neonArithmetic) scalar(index int) value {
	u.readsScalars = true
	return broadcast(func(register int) {
		u.emit("ADD $%d, %s, %s", 4*index, neonOperand(compute.B), neonScratch)
		u.emit("VLD1R (%s), [V%d.S4]", neonScratch, register)
	})
}

func (u *neonArithmetic) load(position int) value {
	return u.define(func(dst *bundle) { u.loadRow(neonOperand(position), dst.first, u.columns) })
}

func (u *neonArithmetic) store(position int, x value) {
	source := u.inRegisters(x, false)
	u.record(func() { u.storeRow(neonOperand(position), source.first, u.columns) }, source)
}

// clone has nothing to do, because no step overwrites a value that is still needed.
func (u *neonArithmetic) clone(x value) value { return x }

func (u *neonArithmetic) apply(op neonOpcode, operands ...value) value {
	var sources []*bundle
	for _, x := range operands {
		sources = append(sources, u.inRegisters(x, true))
	}
	return u.define(func(dst *bundle) {
		for v := range u.vectors {
			registers := []int{dst.register(v)}
			for _, source := range sources {
				registers = append(registers, source.register(v))
			}
			u.encode(op, registers...)
		}
	}, sources...)
}

func (u *neonArithmetic) add(x, y value) value { return u.apply(neonAdd, x, y) }
func (u *neonArithmetic) mul(x, y value) value { return u.apply(neonMul, x, y) }
func (u *neonArithmetic) div(x, y value) value { return u.apply(neonDiv, x, y) }
func (u *neonArithmetic) sqrt(x value) value   { return u.apply(neonSqrt, x) }

// FMAX and FMIN return NaN if either source is NaN.
func (u *neonArithmetic) atLeast(x, bound value) value { return u.apply(neonMax, x, bound) }
func (u *neonArithmetic) atMost(x, bound value) value  { return u.apply(neonMin, x, bound) }

func (u *neonArithmetic) mulAdd(x, y, z value) value { return u.accumulate("VFMLA", x, y, z) }
func (u *neonArithmetic) mulSub(x, y, z value) value { return u.accumulate("VFMLS", x, y, z) }

// accumulate records an instruction that overwrites its addend. The sum takes over the registers of z, or a copy of
// them if z is needed later.
func (u *neonArithmetic) accumulate(op string, x, y, z value) value {
	left, right, addend := u.inRegisters(x, true), u.inRegisters(y, true), u.inRegisters(z, false)
	sum := &bundle{}
	u.record(func() {
		if addend.lastUse == u.now {
			u.owners[addend.first/neonUnroll], sum.first = sum, addend.first
		} else {
			u.allocate(sum)
		}
		for v := range u.vectors {
			if sum.first != addend.first {
				u.emit("VMOV V%d.B16, V%d.B16", addend.register(v), sum.register(v))
			}
			u.emit("%s V%d.S4, V%d.S4, V%d.S4", op, right.register(v), left.register(v), sum.register(v))
		}
	}, left, right, addend)
	return sum
}
