package main

import (
	"os"
	"path/filepath"

	"fnmflow/internal/compute"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// An x86 emits the kernels for AVX2 or AVX-512.
type x86 struct {
	*build.Context
	unit
	maskTable operand.Mem // eight words of ones, then eight of zeros
	double    bool        // whether tiles subtract products of float64

	// Of the function being emitted:
	args, bases reg.Register
	mask        reg.Register // selects the elements of a partial vector
}

func generateX86(dir string) error {
	units := []unit{
		{name: "avx512", lanes: 16, rows: []int{12, 12, 8, 6}, square: 8},
		{name: "avx2", lanes: 8, rows: []int{12, 6}, ragged: 12, square: 8},
	}
	context, maskTable := newContext()
	for _, u := range units {
		x := &x86{Context: context, unit: u, maskTable: maskTable}
		for v, most := range u.rows {
			for rows := 1; rows <= most; rows++ {
				x.tile(u.tileName(rows, v+1), rows, v+1, u.ragged == 0)
			}
		}
		for rows := 1; rows <= u.ragged; rows++ {
			x.tile(u.raggedName(rows), rows, 1, true)
		}
		x.transpose()
		for _, name := range pointwiseKernels {
			x.pointwise(name)
		}
	}
	if err := writeAssembly(filepath.Join(dir, "kernels_amd64.s"), context); err != nil {
		return err
	}
	return writeDeclarations(filepath.Join(dir, "kernels_amd64.go"), units...)
}

// newContext starts a file, and returns its table of masks.
func newContext() (*build.Context, operand.Mem) {
	context := build.NewContext()
	maskTable := context.StaticGlobal("maskTable")
	context.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range 16 {
		context.AddDatum(4*i, operand.U32(0xffffffff*uint32(1-i/8)))
	}
	return context, maskTable
}

func writeAssembly(path string, context *build.Context) error {
	context.ConstraintExpr("!purego")
	file, err := context.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "internal/compute/_asm"}).Print(file)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func (x *x86) isWide() bool { return x.lanes == 16 }

func (x *x86) vector() reg.VecVirtual {
	if x.isWide() {
		return x.ZMM()
	}
	return x.YMM()
}

func (x *x86) begin(name string) {
	x.Function(name)
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(args, bases *byte)")
	x.args = x.Load(x.Param("args"), x.GP64())
	x.bases = x.Load(x.Param("bases"), x.GP64())
}

func (x *x86) end() {
	x.VZEROUPPER()
	x.RET()
}

// field returns the address of a field of Args, or of the element at a position of it.
func (x *x86) field(offset, position int) operand.Mem {
	return operand.Mem{Base: x.args, Disp: offset + word*position}
}

func (x *x86) copyOf(source operand.Op) reg.GPVirtual {
	r := x.GP64()
	x.MOVQ(source, r)
	return r
}

// address returns a register that points at the start of an operand.
func (x *x86) address(position int) reg.GPVirtual {
	base := operand.Mem{Base: x.bases, Disp: word * position}
	if position == compute.C {
		base = operand.Mem{Base: x.bases, Index: x.copyOf(x.field(addendField, 0)), Scale: word}
	}
	r := x.copyOf(base)
	x.ADDQ(x.field(offsetField, position), r)
	return r
}

// selectFirst makes the mask select the first count elements of a vector.
func (x *x86) selectFirst(count reg.GPVirtual) {
	if x.isWide() {
		bits := x.GP32()
		x.MOVL(operand.U32(0xffff), bits)
		x.BZHIL(count.As32(), bits, bits)
		x.mask = x.K()
		x.KMOVW(bits, x.mask)
		return
	}
	table, back := x.GP64(), x.copyOf(count)
	x.LEAQ(x.maskTable, table)
	x.NEGQ(back)
	x.mask = x.YMM()
	x.VMOVUPS(operand.Mem{Base: table, Index: back, Scale: 4, Disp: 32}, x.mask)
}

func (x *x86) loadVector(from operand.Mem, to reg.Register, partial bool) {
	switch {
	case !partial:
		x.VMOVUPS(from, to)
	case x.isWide():
		x.VMOVUPS_Z(from, x.mask, to)
	default:
		x.VMASKMOVPS(from, x.mask, to)
	}
}

func (x *x86) storeVector(from reg.Register, to operand.Mem, partial bool) {
	switch {
	case !partial:
		x.VMOVUPS(from, to)
	case x.isWide():
		x.VMOVUPS(from, x.mask, to)
	default:
		x.VMASKMOVPS(from, x.mask, to)
	}
}

// repeatUntilZero closes a loop that starts at label and counts down.
func (x *x86) repeatUntilZero(counter operand.Op, label string) {
	x.DECQ(counter)
	x.JNZ(operand.LabelRef(label))
}
