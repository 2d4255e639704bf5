// Package kernel holds the innermost loops of the CPU device, once in portable Go and once for each kind of vector
// unit. The portable loops define what the others must compute.
package kernel

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"fnmflow/internal/compute"
)

// The positions that follow an operation's operands.
const (
	Zeros    = compute.Operands + iota // a row of ZeroBytes zeros
	Upcoming                           // memory that later calls will need
	positions
)

// ZeroBytes is the length of the row at position Zeros.
const ZeroBytes = 512

// Bases holds the address of each operand.
type Bases [positions]unsafe.Pointer

// A Func is a kernel. Operand p starts at bases[p] + args.Offset[p].
type Func func(args *Args, bases *Bases)

// Args describes one call of a kernel. Offsets and strides are in bytes and indexed by the operand's position.
// Tiles and Terms are at least 1, and Groups may be 0. For pointwise work, Row[C] is 0 or the size of an element.
type Args struct {
	Offset [compute.Operands]int
	// Addend is the base that operand C is read from: C itself, Dst to go on with a sum, or Zeros.
	Addend int
	// Columns is the number of adjacent elements in a row. The rows of a kernel for pointwise work are one long row.
	Columns int
	// A call works on Tiles tiles of Rows rows. Row is the stride of a row, and Next that of a tile.
	Rows, Tiles int
	Row, Next   [compute.C + 1]int
	// A product sums over Groups groups of Terms terms. Term is the stride of a term, and Skip leads from the end of a
	// group to the start of the next.
	Terms, Groups int
	Term, Skip    [compute.B + 1]int
	// A product may prefetch from bases[Upcoming] + Fetch on, moving by FetchStep with each term of each tile.
	Fetch, FetchStep int
}

// A Set is the kernels for one kind of processor and one precision.
type Set struct {
	Name string
	// Bytes is the size of an element, and Lanes the number of elements in a vector.
	Bytes, Lanes int
	// Tiles[v-1][r-1] is the product for r rows of v vectors:
	//
	//	Dst[i, j] = C[i, j] + Σ_k A[i, k]·B[k, j]
	Tiles [][]Func
	// Ragged[r-1] is the product for r rows of less than a vector. It is nil if any tile's last vector may be partial.
	Ragged []Func
	// Transpose is Gather for tiles of Square rows and columns, where the rows of A are adjacent.
	Transpose Func
	Square    int
	// Gather sets Dst[i, j] = A[i*Row + j*Term].
	Gather Func
	// Multiply is Dst = C + A·B for each element; C's stride is Row[C] for each element, so that it can stay on Zeros.
	Multiply Func
	// The pointwise operations of the same names in package compute.
	GELU, GELUBackward, Power, Adam Func
	// Lookup sets Dst[j] = A[j*Row + B[j*Row]*Term].
	Lookup Func
	// InverseCholesky is the operation of that name, on a matrix of Columns rows and columns.
	InverseCholesky Func
}

// Variable is the environment variable that selects a set by name.
const Variable = "FNMFLOW_KERNELS"

// Available returns the single-precision sets that this processor can run, the fastest first.
func Available() []Set { return append(vectorSets(), Portable[float32]()) }

// Select returns the set that the environment names, or else the fastest.
func Select() (Set, error) {
	wanted := os.Getenv(Variable)
	var names []string
	for _, set := range Available() {
		if wanted == "" || strings.EqualFold(wanted, set.Name) {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return Set{}, fmt.Errorf("%s is %q, but this processor runs only %s", Variable, wanted, strings.Join(names, ", "))
}
