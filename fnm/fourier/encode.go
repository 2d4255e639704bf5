package fourier

import (
	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// encode returns the argument of the first activation. The field v that enters the first Fourier layer is never
// formed: its lifted part is linear in a few channels, and its decoded part is a series.
func (n *Network) encode(b nn.Builder, inputs []compute.Tensor) preactivation {
	var fields, vectors []compute.Tensor
	for i, q := range n.inputs {
		if q.IsField() {
			fields = append(fields, n.toLatentGrid(b.Graph, q, inputs[i]))
		} else {
			vectors = append(vectors, nn.Flatten(inputs[i]))
		}
	}
	first, batch := n.layer(b, 1), inputs[0].Pick("b")
	grid, _ := n.torus.grid()
	z := preactivation{field: compute.NewTemporary(batch, grid, compute.Dims("c", n.Width))}

	var decoded compute.Tensor
	if len(vectors) > 0 {
		decoded = n.torus.decodeVectors(b, n.Width, n.Head, vectors...)
	}
	series := decoded
	if len(fields) > 0 {
		x, few := n.stack(b, batch, fields)
		channels := x.Dim('c').Size
		lift := b.Weight("lift.matrix", nn.Matrix, channels-1, compute.Dims("co", channels, n.Width))
		local := chain(b, lift, first.local)
		z.complete = func() { b.Add(n.torus.restrict(z.field).Rename("c", "o"), x, local) }
		if !decoded.Exists() && channels < batch.Len() && 2*channels < n.Width {
			// Lifting the weights is cheaper than lifting the batch.
			b.Sweep("k", func() { z.series = n.torus.convolve(b.Graph, few, chain(b, lift, first.spectral)) })
			addConstant(b.Graph, z.series, first.bias)
			return z
		}
		series = mapChannels(b, few, lift, decoded.Rename("c", "o"))
	}
	z.series = n.nonlocal(b, first, series)
	if decoded.Exists() {
		b.Add(z.series.Rename("c", "o"), decoded, first.local)
	}
	return z
}

// decodeVectors returns the series of the field that a small network and the decoder layer make of some vectors.
func (t spectrum) decodeVectors(b nn.Builder, width, head int, vectors ...compute.Tensor) compute.Tensor {
	code := b.Dense("embed2", width, b.GELU(b.Dense("embed1", head, vectors...)))
	return t.decode(b.Graph, code, t.spectralWeight(b, "decoder", width, width))
}

// stack returns the channels that the lift reads, without padding, and their series: those of the fields, the
// positions, and the constant 1, which carries the lift's bias.
func (n *Network) stack(b nn.Builder, batch compute.Shape, fields []compute.Tensor) (x, series compute.Tensor) {
	given := 0
	for _, field := range fields {
		given += field.Dim('c').Size
	}
	fixed := n.positions(given)
	channels, first := fixed.Dim('o').Size, 0
	x = compute.NewTemporary(batch, fixed.Shape)
	b.Sweep("bi", func() {
		b.Add(x, compute.One, fixed)
		for _, field := range fields {
			own := field.Dim('c').Size
			placing := make([]float64, own*channels)
			for c := range own {
				placing[c*channels+first+c] = 1
			}
			b.Add(x, field, compute.NewConstant(placing, compute.Dims("co", own, channels)))
			first += own
		}
		x = x.Rename("o", "c")
		series = n.torus.analyseSlices(b.Graph, x)
	})
	return x, n.torus.finishAnalysis(b.Graph, series)
}

// positions returns, at each point, some zeros, then its position if the architecture asks for it, then 1.
func (n *Network) positions(zeros int) compute.Tensor {
	_, domain := n.torus.grid()
	var values []float64
	for point := range domain.Len() {
		values = append(values, make([]float64, zeros)...)
		for a, c := range n.torus.circles {
			if n.Positions {
				values = c.appendPosition(values, point/domain[a+1:].Len()%domain[a].Size)
			}
		}
		values = append(values, 1)
	}
	return compute.NewConstant(values, domain, compute.Dims("o", len(values)/domain.Len()))
}
