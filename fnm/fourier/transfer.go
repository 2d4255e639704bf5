package fourier

import (
	"math"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// On returns the network with the same weights on other grids of the same domains, and its outputs.
// They are those given, but each keeps its trained points along an axis where the head has a channel for each.
//
// The layers run on the finest grid given, cut up until it has as many points as in training.
func (n *Network) On(inputs, outputs []quantity.Quantity) (*Network, []quantity.Quantity, error) {
	moved := *n
	moved.inputs, moved.outputs = inputs, slices.Clone(outputs)
	for i, q := range n.outputs {
		axes := slices.Clone(outputs[i].Axes)
		for a, trained := range q.Axes {
			if n.latentIndex(trained) < 0 {
				axes[a] = trained
			}
		}
		moved.outputs[i].Axes = axes
	}
	same := quantity.Quantity.Equal
	if slices.EqualFunc(moved.inputs, n.inputs, same) && slices.EqualFunc(moved.outputs, n.outputs, same) {
		return n, n.outputs, nil
	}
	moved.Trigonometric = true
	axes, err := moved.latentAxes(moved.inputs, moved.outputs)
	if err != nil {
		return nil, nil, err
	}
	moved.torus = n.torus.on(axes)
	return &moved, moved.outputs, nil
}

// LeastMemory returns the bytes of two hidden fields, which a layer needs for each sample.
func (n *Network) LeastMemory() int {
	grid, _ := n.torus.grid()
	return 2 * 4 * n.Width * grid.Len()
}

// on returns the same torus with other points on its domain. Its integrals filter a field to the trained points and use
// their rule, as the weights have adapted to that rule's errors. The padding keeps its points.
func (t *torus) on(axes []quantity.Axis) *torus {
	moved := &torus{spectrum: t.spectrum, points: t.points}
	for a, trained := range t.circles {
		points, modes := trained.domain.Len(), t.modes[a].Size
		c := trained.on(axes[a].Refined(trained.domain))
		filter := c.domain.Filter(trained.domain)
		carry := func(rules []float64) (carried []float64) {
			onDomain := make([]float64, c.domain.Len())
			for rule := range slices.Chunk(rules, len(trained.angles)) {
				filter.Transpose(onDomain, rule[:points])
				carried = append(append(carried, onDomain...), rule[points:]...)
			}
			return carried
		}
		c.weights = carry(trained.weights)
		shape := compute.Shape{t.parities[a], t.modes[a], {Label: t.points[a], Size: len(c.angles)}}
		moved.circles = append(moved.circles, c)
		moved.analysis = append(moved.analysis, compute.NewConstant(carry(trained.waves(modes, trained.weight)), shape))
		moved.synthesis = append(moved.synthesis, compute.NewConstant(c.waves(modes, multiplicity), shape))
	}
	return moved
}

// on returns the circle with the points of another grid of its domain, but no weights for them.
func (c circle) on(domain quantity.Axis) circle {
	angles := make([]float64, domain.Len())
	for i, x := range domain.Coordinates {
		x -= c.domain.Start()
		if period := c.domain.Period; period > 0 {
			// Where a periodic axis is padded, the seam lies halfway between its last and its first trained point.
			gap := period - (c.domain.Coordinates[c.domain.Len()-1] - c.domain.Start())
			x -= period * math.Floor((x+gap/2)/period)
		}
		angles[i] = 2 * math.Pi * x / c.length
	}
	c.angles = slices.Concat(angles, c.angles[c.domain.Len():])
	c.domain, c.weights = domain, nil
	return c
}
