package fourier

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// OnPoints is a Fourier Neural Mapping whose integrals are sums over weighted points, which differ between samples:
//
//	X(k) = Σ_p (w_p·v_p + s_p·v_p·B)·exp(−i k·θ_p)        v ← v + σ(W·v + K·v + b)
//
// The weights w integrate over the domain and s over its boundary, which has a channel matrix B of its own. A point
// with neither weight changes no other point's result.
//
// Its inputs are the quadrature that [OnPoints.Describe] writes, one field on the points, and, if it has Parameters,
// one vector. It passes over any further ones.
type OnPoints struct {
	// Modes gives the wavenumbers that each axis keeps, 0 to Modes-1 in size.
	Modes []int `json:"modes"`
	// Width counts the channels of the Layers, and Head the hidden units of the small networks at their end.
	Width  int `json:"width"`
	Head   int `json:"head"`
	Layers int `json:"layers"`

	Parameters bool `json:"-"`
	// Boundary counts the points, the first of a sample, that may have a weight s. With 0 there is no matrix B.
	Boundary int                 `json:"-"`
	Outputs  []quantity.Quantity `json:"-"`
}

// QuadratureChannels returns the number of values that Describe gives a point.
func (n OnPoints) QuadratureChannels() int {
	channels := 2
	for _, modes := range n.Modes {
		channels += 2*modes - 1
	}
	return channels
}

// Describe appends the channels of a point with the weights w and s at the angles θ. They are w and s, and then for
// each axis 1, cos θ, sin θ, cos 2θ, sin 2θ and so on.
func (n OnPoints) Describe(dst []float64, w, s float64, angles []float64) []float64 {
	dst = append(dst, w, s)
	for a, angle := range angles {
		sin, cos := math.Sincos(angle)
		wave := complex(1, 0)
		dst = append(dst, 1)
		for range n.Modes[a] - 1 {
			wave *= complex(cos, sin)
			dst = append(dst, real(wave), imag(wave))
		}
	}
	return dst
}

// A quadrature transforms fields "bpc" by a matrix for each sample. The label w counts the waves: the products of one
// function of each axis, which are the terms of a series that are not zero everywhere.
type quadrature struct {
	spectrum
	channels compute.Tensor
	// fromWaves and toWaves, "wTk", lead between a series and the coefficients of the waves.
	fromWaves, toWaves compute.Tensor
	boundary           int
	// The matrices are "bwp": the waves, and those times each weight.
	waves, overDomain, overBoundary compute.Tensor
}

func newQuadrature(n OnPoints, channels compute.Tensor) *quadrature {
	q := &quadrature{spectrum: newSpectrum(n.Modes), channels: channels, boundary: n.Boundary}
	type term struct {
		parity, mode int
		multiplicity float64
	}
	terms := []term{{multiplicity: 1}}
	for _, modes := range n.Modes {
		var longer []term
		for _, t := range terms {
			for function := range 2*modes - 1 {
				k := (function + 1) / 2
				isSine := min(k, 1-function%2)
				next := term{2*t.parity + isSine, t.mode*modes + k, t.multiplicity * multiplicity(k, 0)}
				longer = append(longer, next)
			}
		}
		terms = longer
	}
	shape := compute.Dims("wTk", len(terms), q.parities.Len(), q.modes.Len())
	from, to := make([]float64, shape.Len()), make([]float64, shape.Len())
	for w, t := range terms {
		at := (w*q.parities.Len()+t.parity)*q.modes.Len() + t.mode
		from[at], to[at] = 1, t.multiplicity
	}
	q.fromWaves, q.toWaves = compute.NewConstant(from, shape), compute.NewConstant(to, shape)
	return q
}

// mostKeptPoints is the largest sample whose matrices are kept from one sweep to the next.
const mostKeptPoints = 1 << 14

// sweep records body for a block of points at a time. A large sample's matrices never exist but for that block.
func (q *quadrature) sweep(g *compute.Graph, body func()) {
	g.Sweep("bp", func() {
		if !q.waves.Exists() || q.channels.Dim('p').Size > mostKeptPoints {
			q.recordMatrices(g)
		}
		body()
	})
}

func (q *quadrature) recordMatrices(g *compute.Graph) {
	first := 2
	for a, d := range q.modes {
		functions := q.channels.Slice('c', first, first+2*d.Size-1)
		first += functions.Dim('c').Size
		if a == 0 {
			q.waves = functions.Rename("c", "w")
			continue
		}
		products := g.Product("bwcp", q.waves, functions)
		q.waves = products.Regroup("wc", compute.Dims("w", products.Pick("wc").Len()))
	}
	q.overDomain = g.Product("bwp", q.waves, q.weights())
	if q.boundary > 0 {
		q.overBoundary = g.Product("bwp", q.onBoundary(q.waves), q.onBoundary(q.channels.At('c', 1)))
	}
}

func (q *quadrature) weights() compute.Tensor                    { return q.channels.At('c', 0) }
func (q *quadrature) onBoundary(x compute.Tensor) compute.Tensor { return x.Slice('p', 0, q.boundary) }

// analyse starts the transform of v, inside a sweep. The function that it returns gives the series, after the sweep.
func (q *quadrature) analyse(b nn.Builder, name string, v compute.Tensor) (finish func() compute.Tensor) {
	var ofBoundary compute.Tensor
	if q.boundary > 0 { // first, so that its part of v's gradient is added last, to a whole
		ofBoundary = b.Product("bwc", q.overBoundary, q.onBoundary(v))
	}
	sums := b.Product("bwc", q.overDomain, v)
	return func() compute.Tensor {
		width := v.Dim('c').Size
		if q.boundary > 0 {
			matrix := b.Weight(name+".boundary", nn.Matrix, width, compute.Dims("co", width, width))
			sums = mapChannels(b, ofBoundary, matrix, sums.Rename("c", "o"))
		}
		return b.Product("bTkc", q.fromWaves, sums)
	}
}

// Forward implements [nn.Network].
func (n OnPoints) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	q, outputs := newQuadrature(n, inputs[0]), make([]compute.Tensor, len(n.Outputs))
	hasVectors := slices.ContainsFunc(n.Outputs, isVector)
	layerName := func(number int) string { return fmt.Sprint("fourier", number) }

	lift, bias := b.Linear("lift1", inputs[1].Dim('c').Size, n.Width)
	var decoded compute.Tensor
	if n.Parameters {
		parameters := nn.Flatten(inputs[2])
		count := parameters.Dim('c').Size
		matrix := b.Weight("lift1.parameters", nn.Matrix, count, compute.Dims("co", count, n.Width))
		bias = b.Affine("bo", parameters, matrix, bias)
		decoded = q.decodeVectors(b, n.Width, n.Head, parameters)
	}
	var v, mean compute.Tensor
	var series func() compute.Tensor
	q.sweep(b.Graph, func() {
		v = pointwise(b, "lift2", n.Width, b.GELU(b.Affine("bpo", inputs[1], lift, bias)).Rename("o", "c"))
		series = q.analyse(b, layerName(1), v)
	})

	for number := 1; number <= n.Layers; number++ {
		name := layerName(number)
		nonlocal := q.convolve(b.Graph, series(), q.spectralWeight(b, name, n.Width, n.Width))
		coefficients := b.Product("bwc", q.toWaves, nonlocal)
		if number == 1 && n.Parameters {
			b.Add(coefficients, q.toWaves, decoded)
		}
		q.sweep(b.Graph, func() {
			z := pointwise(b, name, n.Width, v)
			b.Add(z, q.waves, coefficients)
			v = b.Affine("bpc", compute.One, b.GELU(z), v)
			if number < n.Layers || hasVectors {
				series = q.analyse(b, layerName(number+1), v)
			}
			if number == n.Layers {
				n.readFields(b, outputs, v)
			}
			if number == n.Layers && hasVectors {
				mean = b.Product("bc", q.weights(), b.GELU(pointwise(b, "auxiliary1", n.Head, v)))
			}
		})
	}
	if hasVectors {
		low := q.functional(b.Graph, series(), q.spectralWeight(b, "functional", n.Width, n.Width))
		readVectors(b, outputs, n.Outputs, low, mean)
	}
	return outputs
}

// readFields fills in the outputs that are fields, by a pointwise network of the last hidden field v.
func (n OnPoints) readFields(b nn.Builder, outputs []compute.Tensor, v compute.Tensor) {
	var hidden compute.Tensor
	for i, q := range n.Outputs {
		if !q.IsField() {
			continue
		}
		if !hidden.Exists() {
			hidden = b.GELU(pointwise(b, "head", n.Head, v)).Rename("c", "h")
		}
		name := fmt.Sprint("output", i+1)
		matrix := b.Weight(name+".matrix", nn.Matrix, n.Head, compute.Dims("ch", q.Channels(), n.Head))
		bias := b.Weight(name+".bias", nn.Bias, n.Head, compute.Dims("c", q.Channels()))
		outputs[i] = b.Affine("bcp", hidden, matrix, bias)
	}
}

// pointwise returns the named affine map of the channels of a field "bpc".
func pointwise(b nn.Builder, name string, out int, v compute.Tensor) compute.Tensor {
	matrix, bias := b.Linear(name, v.Dim('c').Size, out)
	return mapChannels(b, v, matrix, bias)
}
