package main

import (
	"fmt"

	"fnmflow/internal/compute"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pointwise emits a loop over whole vectors, and the same body once more under a mask.
func (x *x86) pointwise(name string) {
	f := formulas[name]
	x.begin(x.name + name)
	u := &x86Arithmetic{x86: x, function: x.name + name, pointers: map[int]reg.GPVirtual{}}
	for _, position := range f.operands {
		u.pointers[position] = x.address(position)
	}
	addendStep := x.copyOf(x.field(rowField, compute.C))
	x.IMUL3Q(operand.U8(x.lanes), addendStep, addendStep)
	body := f.prepare(u)
	left := x.copyOf(x.field(columnsField, 0))

	x.Label("whole")
	x.CMPQ(left, operand.U8(x.lanes))
	x.JL(operand.LabelRef("partial"))
	body()
	for _, position := range f.operands {
		if position == compute.C {
			x.ADDQ(addendStep, u.pointers[position])
		} else {
			x.ADDQ(operand.U8(4*x.lanes), u.pointers[position])
		}
	}
	x.SUBQ(operand.U8(x.lanes), left)
	x.JMP(operand.LabelRef("whole"))

	x.Label("partial")
	x.TESTQ(left, left)
	x.JZ(operand.LabelRef("done"))
	x.selectFirst(left)
	u.partial = true
	body()
	x.Label("done")
	x.end()
}

type x86Arithmetic struct {
	*x86
	function  string
	constants int
	pointers  map[int]reg.GPVirtual
	partial   bool
}

// constant keeps the value in a register under AVX-512, and in memory under AVX2, which has half as many.
func (u *x86Arithmetic) constant(c float32) value {
	u.constants++
	data := u.StaticGlobal(fmt.Sprint(u.function, u.constants))
	u.DataAttributes(attr.RODATA | attr.NOPTR)
	if u.isWide() {
		u.AddDatum(0, operand.F32(c))
		return u.emit(func(dst reg.Register) { u.VBROADCASTSS(data, dst) })
	}
	for lane := range u.lanes {
		u.AddDatum(4*lane, operand.F32(c))
	}
	return data
}

func (u *x86Arithmetic) scalar(index int) value {
	source := operand.Mem{Base: u.address(compute.B), Disp: 4 * index}
	return u.emit(func(dst reg.Register) { u.VBROADCASTSS(source, dst) })
}

func (u *x86Arithmetic) emit(instruction func(dst reg.Register)) value {
	dst := u.vector()
	instruction(dst)
	return dst
}

func (u *x86Arithmetic) binary(instruction func(...operand.Op), x, y value) value {
	return u.emit(func(dst reg.Register) { instruction(y.(operand.Op), u.inRegister(x), dst) })
}

func (u *x86Arithmetic) inRegister(x value) reg.Register {
	if r, ok := x.(reg.Register); ok {
		return r
	}
	return u.clone(x).(reg.Register)
}

func (u *x86Arithmetic) load(position int) value {
	return u.emit(func(dst reg.Register) { u.loadVector(operand.Mem{Base: u.pointers[position]}, dst, u.partial) })
}

func (u *x86Arithmetic) store(position int, x value) {
	u.storeVector(u.inRegister(x), operand.Mem{Base: u.pointers[position]}, u.partial)
}

func (u *x86Arithmetic) clone(x value) value {
	return u.emit(func(dst reg.Register) { u.VMOVUPS(x.(operand.Op), dst) })
}

func (u *x86Arithmetic) sqrt(x value) value {
	return u.emit(func(dst reg.Register) { u.VSQRTPS(x.(operand.Op), dst) })
}

func (u *x86Arithmetic) add(x, y value) value { return u.binary(u.VADDPS, x, y) }
func (u *x86Arithmetic) mul(x, y value) value { return u.binary(u.VMULPS, x, y) }
func (u *x86Arithmetic) div(x, y value) value { return u.binary(u.VDIVPS, x, y) }

// VMAXPS and VMINPS return their second source if either is NaN.
func (u *x86Arithmetic) atLeast(x, bound value) value { return u.binary(u.VMAXPS, bound, x) }
func (u *x86Arithmetic) atMost(x, bound value) value  { return u.binary(u.VMINPS, bound, x) }

func (u *x86Arithmetic) mulAdd(x, y, z value) value {
	u.VFMADD213PS(z.(operand.Op), u.inRegister(y), x.(operand.Op))
	return x
}

func (u *x86Arithmetic) mulSub(x, y, z value) value {
	u.VFNMADD231PS(y.(operand.Op), u.inRegister(x), z.(operand.Op))
	return z
}
