package main

import (
	"math"
	"path/filepath"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"
)

var (
	neonDoubleSub        = neonOpcode{0x4ee0d400, "fsub v%d.2d, v%d.2d, v%d.2d"}
	neonDoubleMul        = neonOpcode{0x6e60dc00, "fmul v%d.2d, v%d.2d, v%d.2d"}
	neonDoubleMax        = neonOpcode{0x4e60f400, "fmax v%d.2d, v%d.2d, v%d.2d"}
	neonDoubleSqrt       = neonOpcode{0x6ee1f800, "fsqrt v%d.2d, v%d.2d"}
	neonDoubleMulAdd     = neonOpcode{0x4e60cc00, "fmla v%d.2d, v%d.2d, v%d.2d"}
	neonDoubleMulSub     = neonOpcode{0x4ee0cc00, "fmls v%d.2d, v%d.2d, v%d.2d"}
	neonDoubleMulSubLane = neonOpcode{0x4fc05000, "fmls v%d.2d, v%d.2d, v%d.d[0]"}
)

// The vector registers of a kernel that works in place: the values, some temporaries, and then the constants.
const (
	neonValues        = 0
	neonFirstConstant = 8
)

// generateNEONDouble emits the kernel.DoubleSet for arm64.
func generateNEONDouble(dir string) error {
	n := &neon{unit: unit{name: "neonDouble", lanes: 4, rows: []int{6, 6, 6, 6}}, double: true}
	for v, most := range n.rows {
		for rows := 1; rows <= most; rows++ {
			n.doubleTile(rows, v+1)
		}
	}
	n.exp()
	n.sqrt()
	if err := n.write(filepath.Join(dir, "double_arm64.s")); err != nil {
		return err
	}
	return writeDoubleDeclarations(filepath.Join(dir, "double_arm64.go"), n.unit)
}

// doubleTile emits two products: for an even number of columns, and for an odd one, whose last vector is half full.
func (n *neon) doubleTile(rows, vectors int) {
	even, odd := vectors*n.lanes, vectors*n.lanes-2
	n.beginProduct(n.tileName(rows, vectors), rows)
	n.loadField(columnsField, 0, neonScratch)
	n.emit("TBNZ $0, %s, tile%d", neonScratch, odd)
	n.product(rows, even)
	n.product(rows, odd)
}

func (n *neon) exp() {
	const r, power, k, firstSum = neonValues, 1, 2, 3
	constant := n.beginInPlace("Exp")
	least, round := constant(kernel.LeastExponent), constant(rounder)
	log2E, high, low := constant(math.Log2E), constant(ln2High), constant(math.Ln2-ln2High)
	var taylor [expDegree + 1]int
	for degree := range taylor {
		taylor[degree] = constant(1 / math.Gamma(float64(degree+1)))
	}
	n.eachVector(func() {
		n.encode(neonDoubleMax, r, r, least)
		n.emit("VMOV V%d.B16, V%d.B16", round, power)
		n.encode(neonDoubleMulAdd, power, r, log2E)
		n.encode(neonDoubleSub, k, power, round)
		n.emit("VSHL $52, V%d.D2, V%d.D2", power, power)
		n.encode(neonDoubleMulSub, r, k, high)
		n.encode(neonDoubleMulSub, r, k, low)
		sum := taylor[expDegree]
		for degree := expDegree - 1; degree >= 0; degree-- {
			next := firstSum + degree%2 // FMLA overwrites its addend, so two registers take turns
			n.emit("VMOV V%d.B16, V%d.B16", taylor[degree], next)
			n.encode(neonDoubleMulAdd, next, sum, r)
			sum = next
		}
		n.encode(neonDoubleMul, neonValues, sum, power)
	})
}

func (n *neon) sqrt() {
	constant := n.beginInPlace("Sqrt")
	zero := constant(0)
	n.eachVector(func() {
		n.encode(neonDoubleMax, neonValues, neonValues, zero)
		n.encode(neonDoubleSqrt, neonValues, neonValues)
	})
}

// beginInPlace opens a kernel that changes Dst, and returns the function that fills a new register with a constant.
func (n *neon) beginInPlace(name string) (constant func(float64) int) {
	n.begin(n.name+name, compute.Dst)
	register := neonFirstConstant - 1
	return func(c float64) int {
		register++
		n.emit("MOVD $%#x, %s // %g", math.Float64bits(c), neonScratch, c)
		n.emit("VDUP %s, V%d.D2", neonScratch, register)
		return register
	}
}

// eachVector closes the kernel with the loop that takes each vector of Dst through a formula on neonValues.
func (n *neon) eachVector(formula func()) {
	dst := neonOperand(compute.Dst)
	n.loadField(tilesField, 0, neonCount)
	n.label("vector")
	n.loadRow(dst, neonValues, n.lanes)
	formula()
	n.storeRow(dst, neonValues, n.lanes)
	n.emit("ADD $%d, %s", neonBytes, dst)
	n.repeatUntilZero(neonCount, "vector")
	n.emit("RET")
}
