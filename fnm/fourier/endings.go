package fourier

import (
	"fmt"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// An ending makes some of the outputs from the last hidden field v.
type ending struct {
	// read records the work on a slice of v.
	read func(v compute.Tensor)
	// finish records the rest, given the series of v, and fills in the ending's outputs.
	finish func(outputs []compute.Tensor, series compute.Tensor)
}

// fieldEnding is a Fourier layer without activation, the restriction R and the pointwise network Q of (4).
func (n *Network) fieldEnding(b nn.Builder) ending {
	last := n.layer(b, n.hidden+1)
	head, headBias := b.Linear("head", n.Width, n.Head)
	// Nothing nonlinear lies between the layer and the head. Joining them saves a product at every point but makes the
	// series as wide as the head, which pays if it is nearly that wide already.
	joined := 4*n.Width >= 3*n.Head
	local := last.local
	if joined {
		local = chain(b, local, head)
	}
	var z preactivation
	read := func(v compute.Tensor) { z.field = mapChannels(b, n.torus.restrict(v), local, noBias) }
	finish := func(outputs []compute.Tensor, series compute.Tensor) {
		z.series = n.nonlocal(b, last, series)
		if joined {
			z.series = mapChannels(b, z.series, head, noBias)
			addConstant(b.Graph, z.series, headBias)
		}
		n.sweep(b, z, func(field compute.Tensor) {
			if !joined {
				field = mapChannels(b, field, head, headBias)
			}
			hidden := b.GELU(field).Rename("c", "h")
			for i, q := range n.outputs {
				if q.IsField() {
					outputs[i] = n.project(b, i, hidden)
				}
			}
		})
		for i, q := range n.outputs {
			if q.IsField() {
				outputs[i] = n.fromLatentGrid(b.Graph, q, outputs[i])
			}
		}
	}
	return ending{read, finish}
}

// project returns output i on the latent grid, from the head's hidden units.
func (n *Network) project(b nn.Builder, i int, hidden compute.Tensor) compute.Tensor {
	q, name := n.outputs[i], fmt.Sprint("output", i+1)
	channels, labels := compute.Dims("c", q.Channels()), "bc"
	for a, d := range n.gridOf(q) {
		labels += string(d.Label)
		if n.latentIndex(q.Axes[a]) < 0 {
			channels = append(channels, d)
		}
	}
	for _, label := range []byte(n.torus.points) {
		if !n.gridOf(q).Has(label) {
			labels = "b" + string(label) + labels[1:]
		}
	}
	// The hidden units come last, as there may be just one channel.
	matrix := b.Weight(name+".matrix", nn.Matrix, n.Head, compute.Dims("oh", channels.Len(), n.Head))
	bias := b.Weight(name+".bias", nn.Bias, n.Head, compute.Dims("o", channels.Len()))
	return b.Affine(labels, hidden, matrix.Regroup("o", channels), bias.Regroup("o", channels))
}

// vectorEnding is the functional layer G of (6) beside the auxiliary map W(v) = ∫ NN(v(x)) dx, which sees the modes
// that G drops, and the network Q of (8).
func (n *Network) vectorEnding(b nn.Builder) ending {
	var mean compute.Tensor
	read := func(v compute.Tensor) {
		matrix, bias := b.Linear("auxiliary1", n.Width, n.Head)
		mean = n.torus.mean(b.Graph, b.GELU(mapChannels(b, v, matrix, bias)))
	}
	finish := func(outputs []compute.Tensor, series compute.Tensor) {
		low := series.At('T', 0).At('k', 0)
		if !n.Invariant { // or else G's one matrix is part of Q's first
			low = n.torus.functional(b.Graph, series, n.torus.spectralWeight(b, "functional", n.Width, n.Width))
		}
		readVectors(b, outputs, n.outputs, low, mean)
	}
	return ending{read, finish}
}

// readVectors fills in the outputs that are vectors, from the result of G and the mean of NN's hidden units.
func readVectors(b nn.Builder, outputs []compute.Tensor, quantities []quantity.Quantity, low, mean compute.Tensor) {
	width, head := low.Dim('c').Size, mean.Dim('c').Size
	auxiliary := b.Dense("auxiliary2", width, mean) // the mean commutes with NN's second layer
	hidden := b.GELU(b.Dense("readout", 2*head, low, auxiliary))
	for i, q := range quantities {
		if !q.IsField() {
			outputs[i] = b.Readout(fmt.Sprint("output", i+1), q, hidden)
		}
	}
}
