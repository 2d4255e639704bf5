package gp

import (
	"math"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/internal/compute/dense"
)

// A response may change quickly at one end of an input's range and slowly at the other. So a kernel may warp its
// inputs, each coordinate by a bend b between −1 and 1:
//
//	x ← x + b·√(3 + x²).
//
// The slope stays between 1 − b and 1 + b, so points keep their order, and far ones stay far.

// bendSquare spreads a bend over the range of a standardised uniform input, which ends at ±√3.
const bendSquare = 3

// bendShape returns what a bend multiplies, and its derivative.
func bendShape(x float64) (shape, slope float64) {
	shape = math.Sqrt(bendSquare + x*x)
	return shape, x / shape
}

// bend warps a point in place.
func (k Kernel) bend(x []float64) {
	for c, b := range k.Bends {
		shape, _ := bendShape(x[c])
		x[c] += b * shape
	}
}

// bendGradient turns the gradient in the warped point into that in x.
func (k Kernel) bendGradient(gradient, x []float64) {
	for c, b := range k.Bends {
		_, slope := bendShape(x[c])
		gradient[c] *= 1 + b*slope
	}
}

// bent returns a warped copy of some points.
func (k Kernel) bent(x dense.Matrix) dense.Matrix {
	x = x.Clone()
	for i := range x.Rows {
		k.bend(x.Row(i))
	}
	return x
}

// recordBend is bend.
func (k Kernel) recordBend(x *graph.Node) *graph.Node {
	return x.Times(x).Plus(graph.Number(bendSquare)).Apply(graph.Sqrt).Times(graph.Row(k.Bends)).Plus(x)
}

// bendsFit reports whether the kernel has no bends, or a possible one for each coordinate.
func (k Kernel) bendsFit() bool {
	isUnfit := func(b float64) bool { return !(math.Abs(b) <= 1) }
	return k.Bends == nil || len(k.Bends) == len(k.Lengths) && !slices.ContainsFunc(k.Bends, isUnfit)
}
