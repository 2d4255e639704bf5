package quantity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The numbers of points that an interpolated value is made from.
const (
	// Narrow suits a function that its grid resolves well.
	Narrow = 6
	// Wide comes close to the best that any method can do with a peak only a few points across.
	Wide = 16
)

// A Resampler carries values from one axis to another through the polynomial on the surrounding points. It copies the
// values at shared points exactly, wraps around a periodic axis, and holds the end values beyond the ends of any other.
// Several goroutines may share it.
type Resampler struct {
	stencils [][]term // one for each point of the target
}

type term struct {
	index  int
	weight float64
}

// Resampler returns the Resampler from a to the points of to. Its stencils have Narrow points (or all, if there are
// fewer), and up to width where that does not amplify noise, as it would near an end or on a very uneven grid.
func (a Axis) Resampler(to Axis, width int) Resampler {
	const mostGain = 2
	stencils := make([][]term, to.Len())
	for i, x := range to.Coordinates {
		for points := width; ; points -= 2 {
			stencil, gain := a.stencilAt(x, points)
			stencils[i] = stencil
			if gain <= mostGain || points <= Narrow {
				break
			}
		}
	}
	return Resampler{stencils}
}

// Apply writes the resampled values to dst, which has the length of the target axis.
func (r Resampler) Apply(dst, values []float64) {
	for i, stencil := range r.stencils {
		sum := 0.0
		for _, t := range stencil {
			sum += t.weight * values[t.index]
		}
		dst[i] = sum
	}
}

// Transpose writes the product of the transpose of Apply's matrix and dTarget to dst, which has the source's length.
func (r Resampler) Transpose(dst, dTarget []float64) {
	clear(dst)
	for i, stencil := range r.stencils {
		for _, t := range stencil {
			dst[t.index] += t.weight * dTarget[i]
		}
	}
}

// Entries calls add with each term of the resampler's matrix. On a short periodic axis, several may share a place.
func (r Resampler) Entries(add func(row, column int, weight float64)) {
	for i, stencil := range r.stencils {
		for _, t := range stencil {
			add(i, t.index, t.weight)
		}
	}
}

// Interpolation returns a.Resampler(to, Wide) as a dense matrix, [to.Len()][a.Len()].
func (a Axis) Interpolation(to Axis) []float64 {
	matrix := make([]float64, to.Len()*a.Len())
	a.Resampler(to, Wide).Entries(func(row, column int, weight float64) { matrix[row*a.Len()+column] += weight })
	return matrix
}

// stencilAt returns the Lagrange weights for the value at x that are not zero, and the sum of their sizes.
func (a Axis) stencilAt(x float64, width int) (stencil []term, gain float64) {
	n := a.Len()
	if a.IsPeriodic() {
		x -= a.Period * math.Floor((x-a.Start())/a.Period)
	} else {
		x = min(max(x, a.Start()), a.Coordinates[n-1])
	}
	next, _ := slices.BinarySearch(a.Coordinates, x)
	first := next - width/2
	if !a.IsPeriodic() {
		width = min(width, n)
		first = min(max(first, 0), n-width)
	}

	index := func(k int) int { return ((first+k)%n + n) % n }
	nodes, weights := make([]float64, width), slices.Repeat([]float64{1}, width)
	for k := range nodes {
		turns := (first + k - index(k)) / n
		nodes[k] = a.Coordinates[index(k)] + float64(turns)*a.Period
	}
	for k := range nodes {
		for l := range nodes {
			if l != k {
				weights[k] *= (x - nodes[l]) / (nodes[k] - nodes[l])
			}
		}
		if weights[k] != 0 {
			stencil = append(stencil, term{index(k), weights[k]})
		}
	}
	return stencil, floats.Norm(weights, 1)
}
