package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/internal/compute"
)

// A neon emits the kernels for arm64, as text because avo knows only x86.
type neon struct {
	unit
	double    bool // whether tiles subtract products of float64
	text      strings.Builder
	constants []float32 // each fills a vector of the table neonConstants
}

const neonBytes = 16 // of a vector

// The general registers of every kernel. R2 to R6 point at the operands. Go reserves R18 and R27 to R30.
const (
	neonArgs    = "R0"
	neonBases   = "R1"
	neonCount   = "R7" // the tiles or elements that are left
	neonScratch = "R8"
)

func neonOperand(position int) string { return fmt.Sprint("R", 2+position) }

func generateNEON(dir string) error {
	// Four pipes with a latency of four cycles need 16 sums in flight; 24 leave eight registers for A and B.
	n := &neon{unit: unit{name: "neon", lanes: 4, rows: []int{12, 12, 8, 6}, ragged: 12, square: 8}}
	for v, most := range n.rows {
		for rows := 1; rows <= most; rows++ {
			n.tile(rows, v+1)
		}
	}
	for rows := 1; rows <= n.ragged; rows++ {
		n.raggedTile(rows)
	}
	n.transpose()
	for _, name := range pointwiseKernels {
		n.pointwise(name)
	}
	n.constantTable()
	if err := n.write(filepath.Join(dir, "kernels_arm64.s")); err != nil {
		return err
	}
	return writeDeclarations(filepath.Join(dir, "kernels_arm64.go"), n.unit)
}

func (n *neon) write(path string) error {
	return os.WriteFile(path, []byte(header+"\n#include \"textflag.h\"\n"+n.text.String()), 0o644)
}

func (n *neon) emit(format string, operands ...any) {
	fmt.Fprintf(&n.text, "\t"+format+"\n", operands...)
}

func (n *neon) label(name string) { fmt.Fprintf(&n.text, "\n%s:\n", name) }

// begin opens a kernel and points the registers of some operands at their starts.
func (n *neon) begin(name string, positions ...int) {
	fmt.Fprintf(&n.text, "\n// func %[1]s(args *Args, bases *Bases)\nTEXT ·%[1]s(SB), NOSPLIT, $0-16\n", name)
	n.emit("MOVD args+0(FP), %s", neonArgs)
	n.emit("MOVD bases+8(FP), %s", neonBases)
	for _, position := range positions {
		n.address(position)
	}
}

// address points an operand's register at its start.
func (n *neon) address(position int) {
	if position == compute.C {
		n.loadField(addendField, 0, neonScratch)
		n.emit("MOVD (%s)(%s<<3), %s", neonBases, neonScratch, neonOperand(position))
	} else {
		n.emit("MOVD %d(%s), %s", word*position, neonBases, neonOperand(position))
	}
	n.addField(offsetField, position, neonOperand(position))
}

// loadField reads a field of Args, or the element at a position of it.
func (n *neon) loadField(offset, position int, to string) {
	n.emit("MOVD %d(%s), %s", offset+word*position, neonArgs, to)
}

func (n *neon) addField(offset, position int, to string) {
	n.loadField(offset, position, neonScratch)
	n.emit("ADD %s, %s", neonScratch, to)
}

// repeatUntilZero closes a loop that starts at label and counts down.
func (n *neon) repeatUntilZero(counter, label string) {
	n.emit("SUBS $1, %s", counter)
	n.emit("BNE %s", label)
}

// loadRow reads exactly columns elements, whole vectors or less than one, into the registers from first on.
func (n *neon) loadRow(pointer string, first, columns int) {
	n.moveRow(pointer, first, columns, "FLDPQ", "VLD1", func(op, memory, registers string) {
		n.emit("%s %s, %s", op, memory, registers)
	})
}

// storeRow is the reverse of loadRow.
func (n *neon) storeRow(pointer string, first, columns int) {
	n.moveRow(pointer, first, columns, "FSTPQ", "VST1", func(op, memory, registers string) {
		n.emit("%s %s, %s", op, registers, memory)
	})
}

func (n *neon) moveRow(
	pointer string, first, columns int, pairOp, laneOp string, move func(op, memory, registers string),
) {
	for done := 0; done < columns; {
		memory, register := fmt.Sprintf("%d(%s)", 4*done, pointer), first+done/n.lanes
		switch left := columns - done; {
		case left >= 2*n.lanes:
			move(pairOp, memory, fmt.Sprintf("(F%d, F%d)", register, register+1))
			done += 2 * n.lanes
		case done%n.lanes != 0: // the third of three; an access to one lane takes no offset
			n.emit("ADD $%d, %s, %s", 4*done, pointer, neonScratch)
			move(laneOp, "("+neonScratch+")", fmt.Sprintf("V%d.S[%d]", register, done%n.lanes))
			done++
		default:
			size := []int{1: 1, 2: 2, 3: 2, 4: 4}[min(left, n.lanes)]
			move([]string{1: "FMOVS", 2: "FMOVD", 4: "FMOVQ"}[size], memory, fmt.Sprint("F", register))
			done += size
		}
	}
}

// A neonOpcode is a vector instruction that Go's assembler lacks.
type neonOpcode struct {
	bits   uint32
	syntax string // Arm's, of the destination and then the sources
}

var (
	neonAdd        = neonOpcode{0x4e20d400, "fadd v%d.4s, v%d.4s, v%d.4s"}
	neonMul        = neonOpcode{0x6e20dc00, "fmul v%d.4s, v%d.4s, v%d.4s"}
	neonDiv        = neonOpcode{0x6e20fc00, "fdiv v%d.4s, v%d.4s, v%d.4s"}
	neonMax        = neonOpcode{0x4e20f400, "fmax v%d.4s, v%d.4s, v%d.4s"}
	neonMin        = neonOpcode{0x4ea0f400, "fmin v%d.4s, v%d.4s, v%d.4s"}
	neonSqrt       = neonOpcode{0x6ea1f800, "fsqrt v%d.4s, v%d.4s"}
	neonMulAddLane = neonOpcode{0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[0]"}
)

// encode emits an instruction as a word. The first register is its destination.
func (n *neon) encode(op neonOpcode, registers ...int) {
	bits, operands := op.bits, []any{}
	for i, register := range registers {
		bits |= uint32(register) << []int{0, 5, 16}[i]
		operands = append(operands, register)
	}
	n.emit("WORD $%#08x // %s", bits, fmt.Sprintf(op.syntax, operands...))
}

// constantOffset returns where the table has a vector full of c.
func (n *neon) constantOffset(c float32) int {
	if !slices.Contains(n.constants, c) {
		n.constants = append(n.constants, c)
	}
	return neonBytes * slices.Index(n.constants, c)
}

func (n *neon) constantTable() {
	n.text.WriteString("\n")
	for i, c := range n.constants {
		for half := range 2 {
			fmt.Fprintf(&n.text, "DATA neonConstants<>+%d(SB)/8, $0x%08x%08[2]x // %g\n",
				neonBytes*i+word*half, math.Float32bits(c), c)
		}
	}
	fmt.Fprintf(&n.text, "GLOBL neonConstants<>(SB), RODATA|NOPTR, $%d\n", neonBytes*len(n.constants))
}
