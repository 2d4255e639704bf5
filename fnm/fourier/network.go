// Package fourier implements Fourier Neural Mappings (Huang, Nelsen and Trautner, "An operator learning perspective on
// parameter-to-observable maps"). Numbers in brackets are that paper's equations.
//
// One composition serves F2F, F2V, V2F and V2V. Input fields are lifted and input vectors decoded, and the two are
// added. Fourier layers follow. One more Fourier layer and a pointwise head give the output fields, and a functional
// layer gives the output vectors.
package fourier

import (
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// An Architecture is the shape of a network, apart from the grids that it runs on.
type Architecture struct {
	// Axes names the axes of the Fourier layers, and Modes gives the wavenumbers that each keeps, 0 to Modes-1 in size.
	// Along any other axis of an output, the head has a channel for each point.
	Axes  []string `json:"axes"`
	Modes []int    `json:"modes"`
	// LatentPoints is the size of any of those axes that no field has.
	LatentPoints int `json:"latent_points,omitempty"`
	// Width counts the channels of the Fourier layers, and Head the hidden units of the small networks at either end.
	Width int `json:"width"`
	Head  int `json:"head"`
	// Layers counts the Fourier, decoder and functional layers on the way from an input to an output.
	Layers int `json:"layers"`
	// Positions adds each point's position to the channels of the input fields.
	Positions bool `json:"positions,omitempty"`
	// Invariant makes the functional layer keep the mode k = 0 alone. On periodic axes and without Positions, the
	// output vectors then do not change when the input fields are shifted.
	Invariant bool `json:"invariant,omitempty"`
	// PadPeriodic pads periodic axes too, as if they ended at their first and last points.
	PadPeriodic bool `json:"pad_periodic,omitempty"`
	// Trigonometric is false only in older models. Those go between the grids of their fields by polynomials even on a
	// periodic axis, and prefer an output's grid to an input's.
	Trigonometric bool `json:"trigonometric,omitempty"`
}

// LatentAxis names the only axis, a periodic one, of a network without fields.
const LatentAxis = "latent"

// A Network is an architecture on particular grids. [Network.On] gives the same one on others.
type Network struct {
	Architecture
	inputs, outputs []quantity.Quantity
	torus           *torus
	hidden          int // Fourier layers with an activation
}

// New returns the network between the quantities. Along each axis it works on the finest of their grids.
func New(a Architecture, inputs, outputs []quantity.Quantity) (*Network, error) {
	n := &Network{Architecture: a, inputs: inputs, outputs: outputs, hidden: a.Layers - 1}
	if !slices.ContainsFunc(inputs, quantity.Quantity.IsField) {
		n.hidden--
	}
	if n.hidden < 1 {
		return nil, fmt.Errorf("a Fourier Neural Mapping of these inputs needs at least %d layers, not %d",
			a.Layers+1-n.hidden, a.Layers)
	}
	axes, err := a.latentAxes(inputs, outputs)
	if err != nil {
		return nil, err
	}
	n.torus = newTorus(axes, a.Modes, a.PadPeriodic)
	return n, nil
}

// A preactivation is the argument of σ in a Fourier layer (2), W·v + K·v + b, before its terms are added up.
type preactivation struct {
	// field holds W·v, or does so once complete has run in the sweep that reads it.
	field    compute.Tensor
	complete func()
	// series holds the other terms.
	series compute.Tensor
}

// sweep adds up z a slice at a time, and lets use record the work on each slice.
func (n *Network) sweep(b nn.Builder, z preactivation, use func(field compute.Tensor)) {
	started := n.torus.startSynthesis(b.Graph, z.series, z.field.Shape)
	b.Sweep("bi", func() {
		n.torus.synthesiseSlices(b.Graph, z.field, started)
		if z.complete != nil {
			z.complete()
		}
		use(z.field)
	})
}

// activate computes v = σ(z) and returns its series. v itself exists only for use, a slice at a time.
func (n *Network) activate(b nn.Builder, z preactivation, use func(v compute.Tensor)) (series compute.Tensor) {
	n.sweep(b, z, func(field compute.Tensor) {
		v := b.GELU(field)
		use(v)
		series = n.torus.analyseSlices(b.Graph, v)
	})
	return n.torus.finishAnalysis(b.Graph, series)
}

// A layer holds the weights of a Fourier layer (2).
type layer struct {
	local, bias, spectral compute.Tensor
}

func (n *Network) layer(b nn.Builder, number int) layer {
	name := fmt.Sprint("fourier", number)
	local, bias := b.Linear(name, n.Width, n.Width)
	return layer{local, bias, n.torus.spectralWeight(b, name, n.Width, n.Width)}
}

// nonlocal returns the series of K·v + b from that of v.
func (n *Network) nonlocal(b nn.Builder, l layer, series compute.Tensor) compute.Tensor {
	series = n.torus.convolve(b.Graph, series, l.spectral)
	addConstant(b.Graph, series, l.bias)
	return series
}

// mapChannels returns bias + x·matrix, for a matrix "co" and a field or series x whose last label is c.
func mapChannels(b nn.Builder, x, matrix, bias compute.Tensor) compute.Tensor {
	return b.Affine(x.Rename("c", "o").Labels(), x, matrix, bias).Rename("o", "c")
}

// chain returns the one matrix that applies first and then second, which may be a matrix for each mode.
func chain(b nn.Builder, first, second compute.Tensor) compute.Tensor {
	return b.Product(second.Labels(), first.Rename("o", "h"), second.Rename("c", "h"))
}

var noBias compute.Tensor

// Forward implements [nn.Network].
func (n *Network) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	z := n.encode(b, inputs)
	for number := 2; number <= n.hidden; number++ {
		l := n.layer(b, number)
		var next preactivation
		series := n.activate(b, z, func(v compute.Tensor) { next.field = mapChannels(b, v, l.local, noBias) })
		next.series = n.nonlocal(b, l, series)
		z = next
	}

	var endings []ending
	if slices.ContainsFunc(n.outputs, quantity.Quantity.IsField) {
		endings = append(endings, n.fieldEnding(b))
	}
	if slices.ContainsFunc(n.outputs, isVector) {
		endings = append(endings, n.vectorEnding(b))
	}
	series := n.activate(b, z, func(v compute.Tensor) {
		for _, e := range endings {
			e.read(v)
		}
	})
	outputs := make([]compute.Tensor, len(n.outputs))
	for _, e := range endings {
		e.finish(outputs, series)
	}
	return outputs
}

func isVector(q quantity.Quantity) bool { return !q.IsField() }
