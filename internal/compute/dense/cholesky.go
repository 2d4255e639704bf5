package dense

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Cholesky is the factor U of a matrix UᵀU, in the upper triangle. Its algorithms halve their rows recursively, which
// leaves nearly all the arithmetic to large products and is as stable as plain elimination.
type Cholesky struct{ u Matrix }

// Band is the number of rows that work on a triangle takes at once. It may overwrite what lies that near the diagonal
// on the other side.
const Band = 96

// Factorize overwrites the upper triangle of the symmetric a with its factor, and reports whether a is positive
// definite. It gives up, and reports false, once ctx is done.
func Factorize(ctx context.Context, a Matrix) (Cholesky, bool) { return Cholesky{a}, eliminate(ctx, a) }

// eliminate turns some rows, which start on the diagonal and have had all earlier rows subtracted, into rows of U.
func eliminate(ctx context.Context, a Matrix) bool {
	if a.Rows == 1 {
		pivot := a.At(0, 0)
		floats.Scale(1/math.Sqrt(pivot), a.Row(0))
		return pivot > 0
	}
	half := halve(a.Rows)
	done := a.RowRange(0, half)
	if !eliminate(ctx, done) {
		return false
	}
	for lo := half; lo < a.Rows; lo += Band {
		if ctx.Err() != nil {
			return false
		}
		hi := min(lo+Band, a.Rows)
		band := a.RowRange(lo, hi).ColumnRange(lo, a.Columns)
		SubtractProduct(band, done.ColumnRange(lo, hi).T(), done.ColumnRange(lo, a.Columns))
	}
	return eliminate(ctx, a.RowRange(half, a.Rows).ColumnRange(half, a.Columns))
}

// halve returns about n/2, in whole tiles and cache lines if n is large enough.
func halve(n int) int {
	const unit = 24
	if n < 2*unit {
		return n / 2
	}
	return (n + unit) / (2 * unit) * unit
}

// Leading returns the factor of the matrix's first n rows and columns.
func (c Cholesky) Leading(n int) Cholesky { return Cholesky{c.u.Square(0, n)} }

// LogDet returns the logarithm of the matrix's determinant.
func (c Cholesky) LogDet() (sum float64) {
	for i := range c.u.Rows {
		sum += 2 * math.Log(c.u.At(i, i))
	}
	return sum
}

// Solve overwrites b with (UᵀU)⁻¹·b, and returns it.
func (c Cholesky) Solve(b Matrix) Matrix {
	substitute(c.u, c.Whiten(b), false)
	return b
}

// Whiten overwrites b with U⁻ᵀ·b, and returns it. The squares of a column then sum to its bᵀ(UᵀU)⁻¹b.
func (c Cholesky) Whiten(b Matrix) Matrix {
	substitute(c.u.T(), b, true)
	return b
}

// Factors returns U and U⁻¹.
func (c Cholesky) Factors() (u, inverse Matrix) {
	u, inverse = New(c.u.Rows, c.u.Rows), New(c.u.Rows, c.u.Rows)
	for i := range u.Rows {
		copy(u.Row(i)[i:], c.u.Row(i)[i:])
		inverse.Row(i)[i] = 1
	}
	substitute(c.u, inverse, false)
	return u, inverse
}

// substitute overwrites b with t⁻¹·b, for a lower or upper triangular t.
func substitute(t, b Matrix, lower bool) {
	if t.Rows == 1 {
		floats.Scale(1/t.At(0, 0), b.Row(0))
		return
	}
	type span struct{ lo, hi int }
	first, second := span{0, halve(t.Rows)}, span{halve(t.Rows), t.Rows}
	if !lower {
		first, second = second, first
	}
	known, rest := b.RowRange(first.lo, first.hi), b.RowRange(second.lo, second.hi)
	substitute(t.Square(first.lo, first.hi), known, lower)
	SubtractProduct(rest, t.RowRange(second.lo, second.hi).ColumnRange(first.lo, first.hi), known)
	substitute(t.Square(second.lo, second.hi), rest, lower)
}

// Invert writes the lower triangle of the matrix's inverse to dst. From row j on, column j of it depends only on the
// factor from there on.
func (c Cholesky) Invert(dst Matrix) {
	n := c.u.Rows
	for lo := 0; lo < n; lo += Band {
		identity := dst.RowRange(lo, n).ColumnRange(lo, min(lo+Band, n))
		for i := range identity.Rows {
			clear(identity.Row(i))
			if i < identity.Columns {
				identity.Row(i)[i] = 1
			}
		}
		Cholesky{c.u.Square(lo, n)}.Solve(identity)
	}
}
