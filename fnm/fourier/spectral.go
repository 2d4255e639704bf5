package fourier

import (
	"math/bits"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// A spectrum is the modes that the layers keep, on a grid or on points. A series "bTkc" holds the coefficients of
// products of cosines and sines: T counts the combinations of parities, and k those of wavenumbers.
type spectrum struct{ modes, parities compute.Shape }

func newSpectrum(modes []int) spectrum {
	d := len(modes)
	return spectrum{
		modes:    compute.Dims(modeLabels[:d], modes...),
		parities: compute.Dims(parityLabels[:d], slices.Repeat([]int{2}, d)...),
	}
}

// The weights act on complex coefficients X(k) = ∫ v(x)·exp(−i k·x) dx, "kspbc": the wavenumbers' sizes k, their signs
// s on every axis but the last, and the real or imaginary part p. Conjugate symmetry gives the other half. Where a
// wavenumber is zero its two signs are one mode, whose matrix is the mean of their two.

// phase returns the factor of a product of cosines and sines in exp(i k·x): the product of ±i over its sines.
// The last axis is bit 0 of parity and has no bit in sign.
func phase(sign, parity int) complex128 {
	turns := bits.OnesCount(uint(parity)) + 2*bits.OnesCount(uint(parity>>1&sign))
	return []complex128{1, 1i, -1, -1i}[turns%4]
}

// phases returns Re(phase(s, T)·i^n)·factor as "sT" followed by parts, where n adds up the indices of the parts.
func (t spectrum) phases(parts string, factor float64) compute.Tensor {
	parities := t.parities.Len()
	shape := compute.Dims("Ts", parities, parities/2)
	for _, label := range []byte(parts) {
		shape = append(shape, compute.Dim{Label: label, Size: 2})
	}
	var values []float64
	for parity := range parities {
		for sign := range parities / 2 {
			for index := range uint(1) << len(parts) {
				values = append(values, factor*real(phase(sign, parity)*[]complex128{1, 1i, -1}[bits.OnesCount(index)]))
			}
		}
	}
	return compute.NewConstant(values, shape)
}

// toComplex returns the complex coefficients of a series.
func (t spectrum) toComplex(g *compute.Graph, series compute.Tensor) compute.Tensor {
	return g.Product("kspbc", t.phases("p", 1), series)
}

// toSeries returns the series of Re Σ Y(k)·exp(i k·x), with each Y given in parts:
// Y = Σ y·i^(sum of the parts' indices).
func (t spectrum) toSeries(g *compute.Graph, y compute.Tensor, parts string) compute.Tensor {
	return g.Product("bTko", t.phases(parts, 2/float64(t.parities.Len())), y).Rename("o", "c")
}

// spectralWeight returns a complex matrix for each mode, "ksqco", where q is the real or imaginary part.
func (t spectrum) spectralWeight(b nn.Builder, name string, in, out int) compute.Tensor {
	shape := compute.Dims("ksqco", t.modes.Len(), t.parities.Len()/2, 2, in, out)
	return b.Weight(name+".spectral", nn.Spectral, in, shape)
}

// convolve returns the series of the convolution (3), which multiplies each coefficient by its matrix.
func (t spectrum) convolve(g *compute.Graph, series, matrices compute.Tensor) (result compute.Tensor) {
	g.Sweep("k", func() {
		coefficients := t.toComplex(g, series)
		products := g.Product("ksqpbo", coefficients, matrices) // of each part q of a matrix with each part p
		result = t.toSeries(g, products, "qp")
	})
	return result
}

// functional returns the linear functional layer (6), "bc": the sum of every part of every coefficient times its
// matrix.
func (t spectrum) functional(g *compute.Graph, series, matrices compute.Tensor) (result compute.Tensor) {
	g.Sweep("k", func() { result = g.Product("bo", t.toComplex(g, series), matrices.Rename("q", "p")) })
	return result.Rename("o", "c")
}

// decode returns the series of the linear decoder layer (7), whose coefficients are the vector z times each matrix.
// It is also the series that analysing that field would give, so the next layer need not compute the field.
func (t spectrum) decode(g *compute.Graph, z, matrices compute.Tensor) (result compute.Tensor) {
	g.Sweep("k", func() {
		coefficients := g.Product("ksqbo", z, matrices)
		result = g.Product("bTkc", t.present(), t.toSeries(g, coefficients, "q"))
	})
	return result
}

// present returns "Tk": 0 for the terms of a series that hold the sine of wavenumber zero, and 1 for the others.
func (t spectrum) present() compute.Tensor {
	values := make([]float64, 0, t.parities.Len()*t.modes.Len())
	for parity := range t.parities.Len() {
		for k := range t.modes.Len() {
			value := 1.0
			for bit := range t.modes {
				modes := t.modes[len(t.modes)-1-bit].Size
				if parity>>bit&1 == 1 && k%modes == 0 {
					value = 0
				}
				k /= modes
			}
			values = append(values, value)
		}
	}
	return compute.NewConstant(values, compute.Dims("Tk", t.parities.Len(), t.modes.Len()))
}

// addConstant adds bias, "o", to the field of a series.
func addConstant(g *compute.Graph, series, bias compute.Tensor) {
	g.Add(series.At('T', 0).At('k', 0), compute.One, bias.Rename("o", "c"))
}
