package main

import (
	"fmt"

	"fnmflow/internal/compute"
)

// The general registers of a tile. It has no operand D, whose register counts the groups.
const (
	neonGroups = "R6"
	neonTerms  = "R9"
	neonA      = "R10" // at the current term
	neonB      = "R11"
	neonTermA  = "R12"
	neonTermB  = "R13"

	// Before and after the sum:
	neonRow       = neonA
	neonRowStride = neonB
)

// neonRowsOfA[i] holds the distance from row 0 of A to row i, so that one addition moves all rows to the next term.
var neonRowsOfA = []string{1: "R14", "R15", "R16", "R17", "R19", "R20", "R21", "R22", "R23", "R24", "R25"}

// The vector registers of a tile: the sums start at 0, then come a row of B and the elements of A, which take turns.
const (
	neonRowOfB      = 24
	neonFirstFactor = 28
	neonFactors     = 4
)

var neonProductOperands = []int{compute.Dst, compute.A, compute.B, compute.C}

func (n *neon) tile(rows, vectors int) {
	n.beginProduct(n.tileName(rows, vectors), rows)
	n.product(rows, vectors*n.lanes)
}

// raggedTile emits a product for each width below a vector, since NEON has no masks.
func (n *neon) raggedTile(rows int) {
	n.beginProduct(n.raggedName(rows), rows)
	n.loadField(columnsField, 0, neonScratch)
	for columns := 2; columns < n.lanes; columns++ {
		n.emit("CMP $%d, %s", columns, neonScratch)
		n.emit("BEQ tile%d", columns)
	}
	for columns := 1; columns < n.lanes; columns++ {
		n.product(rows, columns)
	}
}

func (n *neon) beginProduct(name string, rows int) {
	n.begin(name, neonProductOperands...)
	n.loadField(tilesField, 0, neonCount)
	n.loadField(termField, compute.A, neonTermA)
	n.loadField(termField, compute.B, neonTermB)
	if rows > 1 {
		n.loadField(rowField, compute.A, neonRowsOfA[1])
	}
	for i := 2; i < rows; i++ {
		n.emit("ADD %s, %s, %s", neonRowsOfA[i/2], neonRowsOfA[i-i/2], neonRowsOfA[i])
	}
}

// product emits the loop over tiles whose rows × columns sums stay in registers. Its labels end in the width.
func (n *neon) product(rows, columns int) {
	vectors := (columns + n.lanes - 1) / n.lanes
	factorLanes, load, multiplyAdd := 1, "FMOVS", neonMulAddLane
	if n.double {
		factorLanes, load, multiplyAdd = 2, "FMOVD", neonDoubleMulSubLane
	}
	named := func(label string) string { return fmt.Sprint(label, columns) }
	moveSums := func(position int, move func(pointer string, first, columns int)) {
		n.eachRow(position, rowField, rows, func(i int) { move(neonRow, i*vectors, columns) })
	}

	n.label(named("tile"))
	moveSums(compute.C, n.loadRow)
	n.loadField(groupsField, 0, neonGroups)
	n.emit("CBZ %s, %s", neonGroups, named("store"))
	n.emit("MOVD %s, %s", neonOperand(compute.A), neonA)
	n.emit("MOVD %s, %s", neonOperand(compute.B), neonB)

	n.label(named("group"))
	n.loadField(termsField, 0, neonTerms)
	n.label(named("term"))
	n.loadRow(neonB, neonRowOfB, columns)
	for i := range rows {
		// Multiplying by a lane broadcasts for free; a broadcasting load would take a vector pipe on Neoverse.
		factor := neonFirstFactor + i%neonFactors
		if i == 0 {
			n.loadRow(neonA, factor, factorLanes)
		} else {
			n.emit("%s (%s)(%s), F%d", load, neonA, neonRowsOfA[i], factor)
		}
		for v := range vectors {
			n.encode(multiplyAdd, i*vectors+v, neonRowOfB+v, factor)
		}
	}
	n.emit("ADD %s, %s", neonTermA, neonA)
	n.emit("ADD %s, %s", neonTermB, neonB)
	n.repeatUntilZero(neonTerms, named("term"))
	n.addField(skipField, compute.A, neonA)
	n.addField(skipField, compute.B, neonB)
	n.repeatUntilZero(neonGroups, named("group"))

	n.label(named("store"))
	moveSums(compute.Dst, n.storeRow)
	n.nextTile(named("tile"), neonProductOperands...)
}

// transpose emits the transposition of 8×8 tiles, quarter by quarter: first of elements, then of pairs of elements.
func (n *neon) transpose() {
	const rows, pairs = 0, 16 // the first of 16 registers, two to a row
	n.begin(n.name+"Transpose", compute.Dst, compute.A)
	n.loadField(tilesField, 0, neonCount)
	n.label("tile")
	n.eachRow(compute.A, termField, n.square, func(i int) { n.loadRow(neonRow, rows+2*i, n.square) })
	for i := range n.square {
		for half := range 2 {
			even := rows + 2*(i&^1) + half
			n.emit("VTRN%d V%d.S4, V%d.S4, V%d.S4", 1+i%2, even+2, even, pairs+2*i+half)
		}
	}
	for i := range n.square {
		for half := range 2 {
			upper := pairs + 2*(4*half+i%2) + i/4
			n.emit("VTRN%d V%d.D2, V%d.D2, V%d.D2", 1+i/2%2, upper+4, upper, rows+2*i+half)
		}
	}
	n.eachRow(compute.Dst, rowField, n.square, func(i int) { n.storeRow(neonRow, rows+2*i, n.square) })
	n.nextTile("tile", compute.Dst, compute.A)
}

// eachRow points neonRow at one row of an operand's tile after the other.
func (n *neon) eachRow(position, strideField, rows int, visit func(i int)) {
	n.emit("MOVD %s, %s", neonOperand(position), neonRow)
	n.loadField(strideField, position, neonRowStride)
	for i := range rows {
		if i > 0 {
			n.emit("ADD %s, %s", neonRowStride, neonRow)
		}
		visit(i)
	}
}

// nextTile moves the operands on and jumps back to label, or returns after the last tile.
func (n *neon) nextTile(label string, positions ...int) {
	for _, position := range positions {
		n.addField(nextField, position, neonOperand(position))
	}
	n.repeatUntilZero(neonCount, label)
	n.emit("RET")
}
