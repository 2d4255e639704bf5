package quantity

import (
	"math"
	"slices"
)

// stencilWidth is the number of points that an interpolated value is made from.
const stencilWidth = 6

// A Resampler carries values from one axis to another through the polynomial on the six surrounding points (on all
// of them, if there are fewer). It copies the values at shared points exactly, wraps around a periodic axis, and holds
// the end values beyond the ends of any other. Several goroutines may share it.
type Resampler struct {
	stencils []stencil // one for each point of the target
}

// A stencil is the sum of weight[k]·values[index[k]]. Unused entries have weight 0.
type stencil struct {
	index  [stencilWidth]int32
	weight [stencilWidth]float64
}

// Resampler returns the Resampler from a to the points of to.
func (a Axis) Resampler(to Axis) Resampler {
	stencils := make([]stencil, to.Len())
	for i, x := range to.Coordinates {
		stencils[i] = a.stencilAt(x)
	}
	return Resampler{stencils}
}

// Apply writes the resampled values to dst, which has the length of the target axis.
func (r Resampler) Apply(dst, values []float64) {
	for i := range r.stencils {
		s, sum := &r.stencils[i], 0.0
		for k := range stencilWidth {
			sum += s.weight[k] * values[s.index[k]]
		}
		dst[i] = sum
	}
}

// Interpolation returns a.Resampler(to) as a dense matrix, [to.Len()][a.Len()].
func (a Axis) Interpolation(to Axis) []float64 {
	matrix := make([]float64, to.Len()*a.Len())
	for i, s := range a.Resampler(to).stencils {
		for k, j := range s.index {
			matrix[i*a.Len()+int(j)] += s.weight[k]
		}
	}
	return matrix
}

// stencilAt returns the Lagrange weights for the value at x.
func (a Axis) stencilAt(x float64) stencil {
	n, width := a.Len(), stencilWidth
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

	var s stencil
	var nodes [stencilWidth]float64
	for k := range width {
		j := ((first+k)%n + n) % n
		turns := (first + k - j) / n
		s.index[k], nodes[k] = int32(j), a.Coordinates[j]+float64(turns)*a.Period
	}
	for k := range width {
		s.weight[k] = 1
		for l := range width {
			if l != k {
				s.weight[k] *= (x - nodes[l]) / (nodes[k] - nodes[l])
			}
		}
	}
	return s
}
