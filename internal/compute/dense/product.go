package dense

import (
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"
)

var kernels = selectKernels()

func selectKernels() kernel.DoubleSet {
	set, _ := kernel.Select() // the device reports a bad name, and the empty set gives the portable kernels
	return set.Double()
}

// Product sets dst = a·b and returns it. Only a may be a transposed view.
func Product(dst, a, b Matrix) Matrix {
	for i := range dst.Rows {
		clear(dst.Row(i))
	}
	SubtractProduct(dst, a, b)
	for i := range dst.Rows {
		floats.Scale(-1, dst.Row(i))
	}
	return dst
}

// SubtractProduct does dst −= a·b. Only a may be a transposed view. Each element's terms are subtracted in order, so
// it does not depend on the other rows and columns.
func SubtractProduct(dst, a, b Matrix) {
	sizesFit := a.Rows == dst.Rows && b.Columns == dst.Columns && a.Columns == b.Rows
	if !sizesFit || dst.columnStride != 1 || b.columnStride != 1 {
		panic("dense: the matrices of a product do not fit")
	}
	// A block of a stays in the second-level cache, and a strip of b in the first.
	const blockRows, blockTerms, bytes = 192, 128, 8
	tallest, widest := len(kernels.Tiles[0]), len(kernels.Tiles)*kernels.Lanes
	call := calls.Get().(*kernelCall)
	defer call.release()
	args, bases := &call.args, &call.bases
	args.Addend, args.Groups = compute.Dst, 1
	args.Term[compute.A] = bytes * a.columnStride
	args.Term[compute.B] = bytes * b.rowStride
	args.Row[compute.Dst] = bytes * dst.rowStride
	args.Row[compute.C] = bytes * dst.rowStride
	args.Row[compute.A] = bytes * a.rowStride
	for position, stride := range args.Row {
		args.Next[position] = tallest * stride
	}
	run := func(i, j, k, rows, tiles int) {
		if rows > 0 && tiles > 0 {
			args.Rows, args.Tiles = rows, tiles
			bases[compute.Dst] = dst.address(i, j)
			bases[compute.A] = a.address(i, k)
			bases[compute.B] = b.address(k, j)
			kernels.Tiles[(args.Columns-1)/kernels.Lanes][rows-1](args, bases)
		}
	}
	for k := 0; k < a.Columns; k += blockTerms {
		for i := 0; i < dst.Rows; i += blockRows {
			rows := min(blockRows, dst.Rows-i)
			for j := 0; j < dst.Columns; j += widest {
				args.Terms, args.Columns = min(blockTerms, a.Columns-k), min(widest, dst.Columns-j)
				run(i, j, k, tallest, rows/tallest)
				run(i+rows/tallest*tallest, j, k, rows%tallest, 1)
			}
		}
	}
}

func (m Matrix) address(i, j int) unsafe.Pointer {
	return unsafe.Pointer(&m.data[i*m.rowStride+j*m.columnStride])
}

// Exp replaces each x, which must not be above 700, by exp(max(x, [kernel.LeastExponent])).
func Exp(x []float64) { inPlace(kernels.Exp, x) }

// Sqrt replaces each x by √max(x, 0).
func Sqrt(x []float64) { inPlace(kernels.Sqrt, x) }

func inPlace(f kernel.Func, x []float64) {
	call := calls.Get().(*kernelCall)
	defer call.release()
	run := func(vectors []float64) {
		call.args.Tiles = len(vectors) / kernels.Lanes
		call.bases[compute.Dst] = unsafe.Pointer(&vectors[0])
		f(&call.args, &call.bases)
	}
	whole := len(x) - len(x)%kernels.Lanes
	if whole > 0 {
		run(x[:whole])
	}
	last := call.vector[:kernels.Lanes]
	clear(last[copy(last, x[whole:]):])
	run(last)
	copy(x[whole:], last)
}

// A kernelCall holds what a kernel reads, which would otherwise be allocated for each product.
type kernelCall struct {
	args   kernel.Args
	bases  kernel.Bases
	vector [64]float64
}

var calls = sync.Pool{New: func() any { return new(kernelCall) }}

func (c *kernelCall) release() {
	c.bases = kernel.Bases{}
	calls.Put(c)
}
