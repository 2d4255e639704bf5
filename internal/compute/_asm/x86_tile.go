package main

import (
	"unsafe"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	fetchField     = int(unsafe.Offsetof(kernel.Args{}.Fetch))
	fetchStepField = int(unsafe.Offsetof(kernel.Args{}.FetchStep))
)

// tile emits a product whose rows × vectors sums stay in registers. Each term loads a row of B and broadcasts an
// element from each row of A, through any strides, so nothing has to be packed.
func (x *x86) tile(name string, rows, vectors int, masked bool) {
	x.begin(name)
	if masked {
		last := x.copyOf(x.field(columnsField, 0))
		if x.double {
			x.ADDQ(last, last) // masks count halves of a float64
		}
		x.SUBQ(operand.U32((vectors-1)*x.lanes), last)
		x.selectFirst(last)
	}
	broadcast, accumulate := x.VBROADCASTSS, x.VFMADD231PS
	if x.double {
		broadcast, accumulate = x.VBROADCASTSD, x.VFNMADD231PD
	}
	partial := func(v int) bool { return masked && v == vectors-1 }
	vectorAt := func(base reg.Register, v int) operand.Mem { return operand.Mem{Base: base, Disp: 4 * x.lanes * v} }
	start, nextTile := x.loopOverTiles(compute.Dst, compute.A, compute.B, compute.C)
	stride, triple := x.copyOf(x.field(rowField, compute.A)), x.GP64()
	x.LEAQ(operand.Mem{Base: stride, Index: stride, Scale: 2}, triple)

	upcoming := x.copyOf(operand.Mem{Base: x.bases, Disp: word * kernel.Upcoming})
	x.ADDQ(x.field(fetchField, 0), upcoming)

	x.Label("tile")
	addend := start(compute.C)
	sums := make([]reg.VecVirtual, rows*vectors)
	for i := range sums {
		sums[i] = x.vector()
		x.loadVector(vectorAt(addend, i%vectors), sums[i], partial(i%vectors))
		if i%vectors == vectors-1 {
			x.ADDQ(x.field(rowField, compute.C), addend)
		}
	}
	// One pointer serves four rows of A.
	a := []reg.GPVirtual{start(compute.A)}
	for len(a) < (rows+3)/4 {
		next := x.GP64()
		x.LEAQ(operand.Mem{Base: a[len(a)-1], Index: stride, Scale: 4}, next)
		a = append(a, next)
	}
	b, groups := start(compute.B), x.copyOf(x.field(groupsField, 0))
	advance := func(field int) {
		step := x.copyOf(x.field(field, compute.A))
		for _, pointer := range a {
			x.ADDQ(step, pointer)
		}
		x.ADDQ(x.field(field, compute.B), b)
	}
	x.TESTQ(groups, groups)
	x.JZ(operand.LabelRef("store"))

	x.Label("group")
	terms := x.copyOf(x.field(termsField, 0))
	x.Label("term")
	rowOfB := make([]reg.VecVirtual, vectors)
	for v := range rowOfB {
		rowOfB[v] = x.vector()
		x.loadVector(vectorAt(b, v), rowOfB[v], partial(v))
	}
	for i := range rows {
		base := a[i/4]
		factor := x.vector()
		broadcast([]operand.Mem{
			{Base: base}, {Base: base, Index: stride, Scale: 1},
			{Base: base, Index: stride, Scale: 2}, {Base: base, Index: triple, Scale: 1},
		}[i%4], factor)
		for v := range vectors {
			accumulate(rowOfB[v], factor, sums[i*vectors+v])
		}
	}
	x.PREFETCHT1(operand.Mem{Base: upcoming})
	x.ADDQ(x.field(fetchStepField, 0), upcoming)
	advance(termField)
	x.repeatUntilZero(terms, "term")
	advance(skipField)
	x.repeatUntilZero(groups, "group")

	x.Label("store")
	dst := start(compute.Dst)
	for i, sum := range sums {
		x.storeVector(sum, vectorAt(dst, i%vectors), partial(i%vectors))
		if i%vectors == vectors-1 {
			x.ADDQ(x.field(rowField, compute.Dst), dst)
		}
	}
	nextTile()
	x.end()
}

// transpose emits the transposition of 8×8 tiles. The loads swap the 4×4 quarters, and shuffles transpose each.
func (x *x86) transpose() {
	x.begin(x.name + "Transpose")
	start, nextTile := x.loopOverTiles(compute.Dst, compute.A)
	stride, dstStride := x.copyOf(x.field(termField, compute.A)), x.copyOf(x.field(rowField, compute.Dst))
	x.Label("tile")
	dst := start(compute.Dst)
	for half := range 2 {
		var r, pairs [4]reg.VecVirtual
		pointer := start(compute.A)
		for i := range r {
			r[i] = x.YMM()
			x.VMOVUPS(operand.Mem{Base: pointer, Disp: 16 * half}, r[i].AsX())
			upper := operand.Mem{Base: pointer, Index: stride, Scale: 4, Disp: 16 * half}
			x.VINSERTF128(operand.U8(1), upper, r[i], r[i])
			x.ADDQ(stride, pointer)
		}
		for i := range pairs {
			pairs[i] = x.YMM()
			[]func(a, b, dst operand.Op){
				func(a, b, dst operand.Op) { x.VUNPCKLPS(a, b, dst) },
				func(a, b, dst operand.Op) { x.VUNPCKHPS(a, b, dst) },
			}[i/2](r[i%2*2+1], r[i%2*2], pairs[i])
		}
		for i := range 4 {
			column := x.YMM()
			x.VSHUFPS(operand.U8([]uint8{0x44, 0xee}[i%2]), pairs[i/2*2+1], pairs[i/2*2], column)
			x.VMOVUPS(column, operand.Mem{Base: dst})
			x.ADDQ(dstStride, dst)
		}
	}
	nextTile()
	x.end()
}

// loopOverTiles keeps the start of each operand's current tile on the stack. It returns a function that loads one of
// them, and one that moves on to the next tile and jumps back to the label "tile".
func (x *x86) loopOverTiles(positions ...int) (start func(position int) reg.GPVirtual, next func()) {
	local := func(source reg.Register) operand.Mem {
		slot := x.AllocLocal(word)
		x.MOVQ(source, slot)
		return slot
	}
	starts := map[int]operand.Mem{}
	for _, position := range positions {
		starts[position] = local(x.address(position))
	}
	tiles := local(x.copyOf(x.field(tilesField, 0)))
	start = func(position int) reg.GPVirtual { return x.copyOf(starts[position]) }
	return start, func() {
		for _, position := range positions {
			x.ADDQ(x.copyOf(x.field(nextField, position)), starts[position])
		}
		x.repeatUntilZero(tiles, "tile")
	}
}
