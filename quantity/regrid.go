package quantity

import "slices"

// A Regridder carries samples of a field from one grid to another, an axis at a time. Its results are valid until its
// next call. The zero value changes nothing.
type Regridder []axisRegridder

// A lineMap is a linear map from the values on one axis to those on another.
type lineMap interface {
	Apply(dst, values []float64)
	Transpose(dst, dTarget []float64)
}

// An axisRegridder works on values shaped [outer][points][inner].
type axisRegridder struct {
	lineMap
	inner    int
	from, to side
}

// A side is the memory for a sample on one grid, and for one line of it along the axis.
type side struct{ sample, line []float64 }

// Interpolating returns the Regridder that gives a field's values at the points of to.
func Interpolating(from, to Quantity) Regridder { return newRegridder(from, to, Axis.Interpolator) }

// Filtering returns the Regridder that gives as much of a field as the grid of to resolves. See [Filter].
func Filtering(from, to Quantity) Regridder { return newRegridder(from, to, Axis.Filter) }

// Through returns the Regridder that interpolates a field to the grid of other and back.
func Through(q, other Quantity) Regridder {
	return slices.Concat(Interpolating(q, other), Interpolating(other, q))
}

func newRegridder[M lineMap](from, to Quantity, between func(from, to Axis) M) Regridder {
	var r Regridder
	size, inner := from.Size(), from.Size()
	for a, axis := range from.Axes {
		inner /= axis.Len()
		if target := to.Axes[a]; !axis.Equal(target) {
			before := side{make([]float64, size), make([]float64, axis.Len())}
			size = size / axis.Len() * target.Len()
			after := side{make([]float64, size), make([]float64, target.Len())}
			r = append(r, axisRegridder{between(axis, target), inner, before, after})
		}
	}
	return r
}

// Apply returns the sample on the second grid.
func (r Regridder) Apply(sample []float64) []float64 {
	for _, a := range r {
		sample = a.mapLines(a.to, a.Apply, a.from.line, sample)
	}
	return sample
}

// Transpose carries a gradient back, from the second grid to the first.
func (r Regridder) Transpose(gradient []float64) []float64 {
	for _, a := range slices.Backward(r) {
		gradient = a.mapLines(a.from, a.Transpose, a.to.line, gradient)
	}
	return gradient
}

// mapLines copies each line of values to source, and lets f write the same line of dst's sample, which it returns.
func (a axisRegridder) mapLines(dst side, f func(dst, source []float64), source, values []float64) []float64 {
	for line := range len(values) / len(source) {
		outer, offset := line/a.inner, line%a.inner
		for i := range source {
			source[i] = values[(outer*len(source)+i)*a.inner+offset]
		}
		f(dst.line, source)
		for i, x := range dst.line {
			dst.sample[(outer*len(dst.line)+i)*a.inner+offset] = x
		}
	}
	return dst.sample
}
