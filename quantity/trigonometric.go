package quantity

import "math"

// mostTrigonometricTerms bounds the matrix of a trigonometric interpolation, which is dense.
const mostTrigonometricTerms = 1 << 22

// Interpolator returns the most accurate Resampler from a to the points of to. If a is periodic and evenly spaced, that
// is the trigonometric one, which is exact for every wave that a resolves. Otherwise it has Wide stencils.
func (a Axis) Interpolator(to Axis) Resampler {
	if !a.IsPeriodic() || !a.IsEven() {
		return a.Resampler(to, Wide)
	}
	if a.Len()*to.Len() > mostTrigonometricTerms {
		return a.Resampler(to, 4*Wide) // within 1e-6 for waves of four points or more
	}
	stencils := make([][]term, to.Len())
	for i, x := range to.Coordinates {
		stencils[i] = dirichletKernel(a.Len(), (x-a.Start())/a.Period*float64(a.Len()))
	}
	return Resampler{stencils}
}

// dirichletKernel returns the weights of n periodic points for the value at a fractional index.
func dirichletKernel(n int, index float64) []term {
	const rounding = 1e-9
	if nearest := math.Round(index); math.Abs(index-nearest) < rounding {
		return []term{{(int(nearest)%n + n) % n, 1}}
	}
	stencil := make([]term, n)
	for j := range stencil {
		angle := math.Pi * (index - float64(j))
		sin, cos := math.Sincos(angle / float64(n))
		weight := math.Sin(angle) / (float64(n) * sin)
		if n%2 == 0 {
			weight *= cos // the wavenumber n/2 has a cosine but no sine
		}
		stencil[j] = term{j, weight}
	}
	return stencil
}
