package fourier

import (
	"math"
	"math/cmplx"
)

// This file is the one to read first. It has the paper's layers term by term, for one sample. The rest of the package
// computes the same with fewer operations, and is tested against it.

// A PlainLayer holds the weights of a layer, and a quadrature rule on the torus.
type PlainLayer struct {
	// Angles holds the coordinates θ of each point, from 0 to 2π, and Weights its share of the torus.
	Angles  [][]float64
	Weights []float64
	Modes   []PlainMode
	// Local is the matrix W, [in][out], and Bias has one value for each channel out.
	Local [][]float64
	Bias  []float64
}

// A PlainMode is a wavenumber k with its complex matrix P_k, [in][out].
type PlainMode struct {
	Wavenumber []int
	Matrix     [][]complex128
	// Count is how often it stands in the sum over all wavenumbers. That is usually twice, for k and for −k.
	Count float64
}

// wave returns exp(i k·θ) at a point.
func (l PlainLayer) wave(m PlainMode, point int) complex128 {
	phase := 0.0
	for axis, k := range m.Wavenumber {
		phase += float64(k) * l.Angles[point][axis]
	}
	return cmplx.Rect(1, phase)
}

// analyse returns the coefficient ∫ v·exp(−i k·θ) dθ of each channel of a field v, [point][channel].
func (l PlainLayer) analyse(m PlainMode, v [][]float64) []complex128 {
	coefficients := make([]complex128, len(m.Matrix))
	for point, weight := range l.Weights {
		for c, value := range v[point] {
			coefficients[c] += complex(weight*value, 0) * cmplx.Conj(l.wave(m, point))
		}
	}
	return coefficients
}

// synthesise returns the field Σ_k Re(x_k·P_k·exp(i k·θ)).
func (l PlainLayer) synthesise(x func(PlainMode) []complex128) [][]float64 {
	field := make([][]float64, len(l.Weights))
	for point := range field {
		field[point] = make([]float64, len(l.Bias))
	}
	for _, m := range l.Modes {
		for in, coefficient := range x(m) {
			for point := range field {
				for out, entry := range m.Matrix[in] {
					field[point][out] += m.Count * real(coefficient*entry*l.wave(m, point))
				}
			}
		}
	}
	return field
}

// Convolve returns K·v of (3): each Fourier coefficient of v is multiplied by its matrix.
func (l PlainLayer) Convolve(v [][]float64) [][]float64 {
	return l.synthesise(func(m PlainMode) []complex128 { return l.analyse(m, v) })
}

// Fourier returns the layer (2), σ(W·v + K·v + b), where σ is the GELU.
func (l PlainLayer) Fourier(v [][]float64) [][]float64 {
	field := l.Convolve(v)
	for point, values := range field {
		for out := range values {
			z := values[out] + l.Bias[out]
			for in, value := range v[point] {
				z += value * l.Local[in][out]
			}
			values[out] = z * math.Erfc(-z/math.Sqrt2) / 2
		}
	}
	return field
}

// Functional returns the layer (6), which leads from a field to a vector.
func (l PlainLayer) Functional(v [][]float64) []float64 {
	vector := make([]float64, len(l.Bias))
	for _, m := range l.Modes {
		for in, coefficient := range l.analyse(m, v) {
			for out, entry := range m.Matrix[in] {
				vector[out] += real(coefficient * cmplx.Conj(entry))
			}
		}
	}
	return vector
}

// Decode returns the layer (7), which leads from a vector to the field whose coefficients are z·P_k.
func (l PlainLayer) Decode(z []float64) [][]float64 {
	coefficients := make([]complex128, len(z))
	for c, value := range z {
		coefficients[c] = complex(value, 0)
	}
	return l.synthesise(func(PlainMode) []complex128 { return coefficients })
}
