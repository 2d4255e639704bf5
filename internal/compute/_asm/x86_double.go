package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// generateX86Double emits each kernel.DoubleSet. Its units count lanes of four bytes, as the masks do.
func generateX86Double(dir string) error {
	context, maskTable := newContext()
	var sets, declarations strings.Builder
	for _, u := range []unit{
		{name: "avx512Double", lanes: 16, rows: []int{6, 6, 6, 6}},
		{name: "avx2Double", lanes: 8, rows: []int{6, 6}},
	} {
		x := &x86{Context: context, unit: u, maskTable: maskTable, double: true}
		fmt.Fprintf(&sets, "\nfunc %[1]s() DoubleSet {\nreturn DoubleSet{Lanes: %[2]d, Exp: %[1]sExp, "+
			"Sqrt: %[1]sSqrt, Tiles: [][]Func{\n", u.name, u.lanes/2)
		for v, most := range u.rows {
			names := make([]string, most)
			for i := range names {
				names[i] = u.tileName(i+1, v+1)
				x.tile(names[i], i+1, v+1, true)
				fmt.Fprintf(&declarations, declaration, names[i])
			}
			fmt.Fprintf(&sets, "{%s},\n", strings.Join(names, ", "))
		}
		sets.WriteString("}}\n}\n")
		x.exp(u.name + "Exp")
		x.inPlace(u.name+"Sqrt", func(values operand.Mem, result reg.VecVirtual) {
			x.VXORPS(result.AsX(), result.AsX(), result.AsX())
			x.VMAXPD(values, result, result) // in this order, NaN stays NaN
			x.VSQRTPD(result, result)
		})
		fmt.Fprintf(&declarations, declaration+declaration, u.name+"Exp", u.name+"Sqrt")
	}
	if err := writeAssembly(filepath.Join(dir, "double_amd64.s"), context); err != nil {
		return err
	}
	return writeSource(filepath.Join(dir, "double_amd64.go"), sets.String()+declarations.String())
}

// exp emits eˣ = 2ᵏ·eʳ, where k is the integer nearest to x/ln 2 and eʳ a Taylor polynomial.
func (x *x86) exp(name string) {
	const degree = 13
	const ln2High = 0x1.62e42feep-1 // its multiples are exact
	const rounder = 0x1.8p52 + 1023 // adding it leaves the exponent field of 2ᵏ in the lowest bits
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
		x.VMOVUPD(constant(1/math.Gamma(degree+1)), sum)
		for n := degree - 1.0; n >= 0; n-- {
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
