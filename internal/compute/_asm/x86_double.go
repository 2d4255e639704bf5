package main

import (
	"math"
	"path/filepath"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// generateX86Double emits each kernel.DoubleSet.
func generateX86Double(dir string) error {
	units := []unit{
		{name: "avx512Double", lanes: 16, rows: []int{6, 6, 6, 6}},
		{name: "avx2Double", lanes: 8, rows: []int{6, 6}},
	}
	context, maskTable := newContext()
	for _, u := range units {
		x := &x86{Context: context, unit: u, maskTable: maskTable, double: true}
		for v, most := range u.rows {
			for rows := 1; rows <= most; rows++ {
				x.tile(u.tileName(rows, v+1), rows, v+1, true)
			}
		}
		x.exp(u.name + "Exp")
		x.inPlace(u.name+"Sqrt", func(values operand.Mem, result reg.VecVirtual) {
			x.VXORPS(result.AsX(), result.AsX(), result.AsX())
			x.VMAXPD(values, result, result) // in this order, NaN stays NaN
			x.VSQRTPD(result, result)
		})
	}
	if err := writeAssembly(filepath.Join(dir, "double_amd64.s"), context); err != nil {
		return err
	}
	return writeDoubleDeclarations(filepath.Join(dir, "double_amd64.go"), units...)
}

func (x *x86) exp(name string) {
	table, entries := x.StaticGlobal(name+"Constants"), 0
	x.DataAttributes(attr.RODATA | attr.NOPTR)
	constant := func(c float64) operand.Mem {
		start := entries
		for range x.lanes / 2 {
			x.AddDatum(word*entries, operand.U64(math.Float64bits(c)))
			entries++
		}
		return table.Offset(word * start)
	}
	load := func(c float64) reg.VecVirtual {
		v := x.vector()
		x.VMOVUPD(constant(c), v)
		return v
	}
	x.inPlace(name, func(values operand.Mem, sum reg.VecVirtual) {
		r, k, power := load(kernel.LeastExponent), x.vector(), load(rounder)
		x.VMAXPD(values, r, r)
		x.VFMADD231PD(constant(math.Log2E), r, power)
		x.VSUBPD(constant(rounder), power, k)
		x.VPSLLQ(operand.U8(52), power, power)
		x.VFNMADD231PD(constant(ln2High), k, r)
		x.VFNMADD231PD(constant(math.Ln2-ln2High), k, r)
		x.VMOVUPD(constant(1/math.Gamma(expDegree+1)), sum)
		for n := expDegree - 1.0; n >= 0; n-- {
			x.VFMADD213PD(constant(1/math.Gamma(n+1)), r, sum)
		}
		x.VMULPD(power, sum, sum)
	})
}

// inPlace emits the kernel that replaces each vector of Dst by the result of a formula.
func (x *x86) inPlace(name string, formula func(values operand.Mem, result reg.VecVirtual)) {
	x.begin(name)
	address, vectors, result := x.address(compute.Dst), x.copyOf(x.field(tilesField, 0)), x.vector()
	x.Label("vector")
	formula(operand.Mem{Base: address}, result)
	x.VMOVUPD(result, operand.Mem{Base: address})
	x.ADDQ(operand.U8(4*x.lanes), address)
	x.repeatUntilZero(vectors, "vector")
	x.end()
}
