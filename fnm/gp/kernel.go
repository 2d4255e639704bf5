package gp

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// The families of kernel, as functions of the distance r in units of the length scales.
const (
	SquaredExponential = "squared-exponential" // exp(−r²/2)
	Matern             = "matern-5/2"          // (1 + √5·r + 5r²/3)·exp(−√5·r)
	ANOVA              = "anova"               // no function of r: see anova.go
)

var (
	radialFamilies = []string{SquaredExponential, Matern}
	families       = []string{SquaredExponential, Matern, ANOVA}
)

// A Kernel is the correlation between the values at two points.
type Kernel struct {
	Family string `json:"family"`
	// Lengths has a length scale for each coordinate.
	Lengths []float64 `json:"lengths"`
	// Noise is the variance of an observation's error over that of the process.
	Noise float64 `json:"noise"`
	// Shares has, for the ANOVA family, the part of the variance that depends on each coordinate.
	Shares []float64 `json:"shares,omitempty"`
	// Bends, if set, warps each coordinate: see bend.go.
	Bends []float64 `json:"bends,omitempty"`
}

// A cloud is some points z = x/ℓ, after any bend.
type cloud struct {
	rows, columns dense.Matrix // a point in each
	halfSquares   []float64    // |z|²/2
}

func newCloud(points, dimension int) cloud {
	return cloud{dense.New(points, dimension), dense.New(dimension, points), make([]float64, points)}
}

// place fills c with the rows of x, as a kernel sees them, and returns it.
func (c cloud) place(x dense.Matrix, k Kernel) cloud {
	c = c.part(0, x.Rows)
	for i := range x.Rows {
		z := c.rows.Row(i)
		copy(z, x.Row(i))
		k.bend(z)
		floats.Div(z, k.Lengths)
		c.halfSquares[i] = floats.Dot(z, z) / 2
	}
	c.columns.Copy(c.rows.T())
	return c
}

func (c cloud) part(lo, hi int) cloud {
	return cloud{c.rows.RowRange(lo, hi), c.columns.ColumnRange(lo, hi), c.halfSquares[lo:hi]}
}

// A profile is a function of s = r²/2. It replaces each s by its value, and has scratch space of the same length.
type profile func(s, scratch []float64)

// correlations holds each family's k(s), and declines its −dk/ds.
var (
	correlations = map[string]profile{SquaredExponential: decay, Matern: matern(1, 1.0/3)}
	declines     = map[string]profile{SquaredExponential: decay, Matern: matern(5.0/3, 0)}
)

// decay is exp(−s).
func decay(s, _ []float64) {
	floats.Scale(-1, s)
	dense.Exp(s)
}

// matern returns (linear·(1 + t) + quadratic·t²)·exp(−t), with t = √5·r.
func matern(linear, quadratic float64) profile {
	return func(s, factors []float64) {
		factors = factors[:len(s)]
		floats.Scale(10, s)
		dense.Sqrt(s)
		for j, t := range s {
			factors[j] = linear + t*(linear+quadratic*t)
		}
		decay(s, nil)
		floats.Mul(s, factors)
	}
}

// between sets dst[i, j] to the profile's value for point i of a and point j of b, by |a − b|² = |a|² + |b|² − 2a·b.
func (f profile) between(dst dense.Matrix, a, b cloud, scratch []float64) {
	for i, half := range a.halfSquares {
		copy(dst.Row(i), b.halfSquares)
		floats.AddConst(half, dst.Row(i))
	}
	dense.SubtractProduct(dst, a.rows, b.columns)
	for i := range dst.Rows {
		f(dst.Row(i), scratch)
	}
}

// newScratch returns what the kernel needs beside so many points.
func (k Kernel) newScratch(points int) []float64 {
	return make([]float64, points*max(len(k.Shares), 1))
}

// between sets dst[i, j] to the correlation of point i of a and point j of b.
func (k Kernel) between(dst dense.Matrix, a, b cloud, scratch []float64) {
	if k.Family == ANOVA {
		k.anovaBetween(dst, a, b, scratch)
		return
	}
	correlations[k.Family].between(dst, a, b, scratch)
}

// factorize returns the factor of K + noise·I for the points, which it keeps in memory.
func (k Kernel) factorize(ctx context.Context, memory dense.Matrix, z cloud) (dense.Cholesky, bool) {
	n := memory.Rows
	scratch, height := k.newScratch(n), dense.Band
	if k.Family == ANOVA {
		height = 1 // it has no product to gain from a band
	}
	for lo := 0; lo < n && ctx.Err() == nil; lo += height {
		hi := min(lo+height, n)
		band := memory.RowRange(lo, hi).ColumnRange(lo, n)
		k.between(band, z.part(lo, hi), z.part(lo, n), scratch)
	}
	for i := range n {
		memory.Row(i)[i] = 1 + k.nugget(n)
	}
	return dense.Factorize(ctx, memory)
}

// nugget returns what the diagonal for so many points holds beyond 1.
func (k Kernel) nugget(points int) float64 { return k.Noise + roundingNoise*float64(points) }

// roundingNoise, times the number of points, is noise that outweighs the rounding errors of most kernel matrices.
const roundingNoise = 2e-16
