package kernel

import (
	"math"
	"slices"

	"fnmflow/internal/compute"
)

// A DoubleSet is the kernels that dense linear algebra needs in double precision.
type DoubleSet struct {
	// Lanes is the number of elements in a vector.
	Lanes int
	// Tiles[v-1][r-1] subtracts a product from r rows of v vectors, the last maybe partial. The terms are one group.
	//
	//	Dst[i, j] −= Σ_k A[i, k]·B[k, j]
	Tiles [][]Func
	// Exp replaces each x in Tiles whole vectors at Dst by exp(max(x, LeastExponent)). No x may be above 700.
	Exp Func
	// Sqrt replaces them by √max(x, 0).
	Sqrt Func
}

// LeastExponent keeps products of a few exponentials from being subnormal, which is slow.
const LeastExponent = -150

// Double returns the double-precision kernels for the set's vector unit, or the portable ones if it has none.
func (s Set) Double() DoubleSet {
	if vector, ok := doubleSets[s.Name]; ok {
		return vector()
	}
	return DoubleSet{
		Lanes: portableLanes, Tiles: [][]Func{slices.Repeat([]Func{subtractTile}, portableRows)},
		Exp: inPlace(math.Exp, LeastExponent), Sqrt: inPlace(math.Sqrt, 0),
	}
}

func subtractTile(args *Args, bases *Bases) {
	for i := range args.Rows * args.Tiles {
		dst := row[float64](args, bases, compute.Dst, args.rowStart(compute.Dst, i))
		a, b := args.rowStart(compute.A, i), args.rowStart(compute.B, i)
		for k := range args.Terms {
			factor := *at[float64](args, bases, compute.A, a+k*args.Term[compute.A])
			for j, value := range row[float64](args, bases, compute.B, b+k*args.Term[compute.B]) {
				dst[j] -= factor * value
			}
		}
	}
}

func inPlace(f func(float64) float64, least float64) Func {
	return func(args *Args, bases *Bases) {
		for i := range args.Tiles * portableLanes {
			x := at[float64](args, bases, compute.Dst, 8*i)
			*x = f(max(*x, least))
		}
	}
}
