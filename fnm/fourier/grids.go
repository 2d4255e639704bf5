package fourier

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// channelLabels label the axes of an output along which the head has a channel for each point.
const channelLabels = "IJL"

// AxisNames returns the names of the quantities' axes, each once.
func AxisNames(quantities ...quantity.Quantity) []string {
	var names []string
	for _, q := range quantities {
		for _, axis := range q.Axes {
			if !slices.Contains(names, axis.Name) {
				names = append(names, axis.Name)
			}
		}
	}
	return names
}

// WithModes returns a for a new network, with that many modes along each axis, or as many as the grids can carry.
func (a Architecture) WithModes(modes int, inputs, outputs []quantity.Quantity) (Architecture, error) {
	a.Modes, a.Trigonometric = make([]int, len(a.Axes)), true
	axes, err := a.latentAxes(inputs, outputs)
	for i, axis := range axes {
		a.Modes[i] = min(modes, newCircle(axis, a.PadPeriodic).carries())
	}
	return a, err
}

// latentAxes returns the finest grid that the quantities have along each of the architecture's axes. Of two that are as
// fine it takes an input's, since inputs tend to be the rougher and lose more by interpolation.
func (a Architecture) latentAxes(inputs, outputs []quantity.Quantity) ([]quantity.Axis, error) {
	all := slices.Concat(inputs, outputs)
	if !a.Trigonometric {
		all = slices.Concat(outputs, inputs)
	}
	for _, name := range a.Axes {
		if a.LatentPoints > 1 && !slices.Contains(AxisNames(all...), name) {
			axis := quantity.UniformAxis(name, a.LatentPoints, 0, 1)
			if name == LatentAxis {
				axis = quantity.PeriodicAxis(name, a.LatentPoints, 1)
			}
			all = append(all, quantity.Quantity{Axes: []quantity.Axis{axis}})
		}
	}
	if names := AxisNames(all...); len(names) > len(pointLabels) {
		return nil, fmt.Errorf("the fields have %d axes (%s), and a Fourier Neural Mapping takes at most %d",
			len(names), strings.Join(names, ", "), len(pointLabels))
	}
	unread := func(name string) bool { return !slices.Contains(a.Axes, name) }
	if len(a.Axes) == 0 || len(a.Modes) != len(a.Axes) || slices.ContainsFunc(AxisNames(inputs...), unread) {
		return nil, fmt.Errorf("axes %v with modes %v do not cover the inputs %v", a.Axes, a.Modes, inputs)
	}
	axes := make([]quantity.Axis, len(a.Axes))
	for i, name := range a.Axes {
		var err error
		if axes[i], err = finest(name, all); err != nil {
			return nil, err
		}
	}
	return axes, nil
}

func finest(name string, quantities []quantity.Quantity) (best quantity.Axis, err error) {
	var owner string
	for _, q := range quantities {
		for _, axis := range q.Axes {
			if axis.Name != name {
				continue
			}
			if owner != "" && !nn.SameExtent(axis, best) {
				return best, fmt.Errorf("axis %q %s in %q but %s in %q",
					name, nn.Extent(best), owner, nn.Extent(axis), q.Name)
			}
			if axis.Len() > best.Len() {
				best, owner = axis, q.Name
			}
		}
	}
	if best.Len() < 2 {
		return best, fmt.Errorf("no field has two points along axis %q", name)
	}
	return best, nil
}

// latentIndex returns the position of an axis among those of the Fourier layers, or -1.
func (n *Network) latentIndex(axis quantity.Axis) int { return slices.Index(n.Axes, axis.Name) }

// gridOf returns the shape of q's own grid.
func (n *Network) gridOf(q quantity.Quantity) compute.Shape {
	grid := make(compute.Shape, len(q.Axes))
	for a, axis := range q.Axes {
		grid[a] = compute.Dim{Label: channelLabels[a], Size: axis.Len()}
		if latent := n.latentIndex(axis); latent >= 0 {
			grid[a].Label = pointLabels[latent]
		}
	}
	return grid
}

// resample is [nn.Resample], in the way that the network was trained with.
func (n *Network) resample(g *compute.Graph, x compute.Tensor, label byte, from, to quantity.Axis) compute.Tensor {
	if n.Trigonometric || from.Equal(to) {
		return nn.Resample(g, x, label, from, to)
	}
	return nn.Along(g, x, label, to.Len(), from.Resampler(to, quantity.Wide).Entries)
}

// toLatentGrid returns a batch of the field q with a label for each of its axes, on the points of the Fourier layers.
func (n *Network) toLatentGrid(g *compute.Graph, q quantity.Quantity, x compute.Tensor) compute.Tensor {
	x = x.Regroup("p", n.gridOf(q))
	for _, axis := range q.Axes {
		latent := n.latentIndex(axis)
		x = n.resample(g, x, pointLabels[latent], axis, n.torus.circles[latent].domain)
	}
	return x
}

// fromLatentGrid returns y as a batch of the field q: averaged along the axes that q lacks, and on q's points.
func (n *Network) fromLatentGrid(g *compute.Graph, q quantity.Quantity, y compute.Tensor) compute.Tensor {
	for latent, c := range n.torus.circles {
		label := n.torus.points[latent : latent+1]
		if own := q.AxisIndex(c.domain.Name); own >= 0 {
			y = n.resample(g, y, label[0], c.domain, q.Axes[own])
		} else {
			y = nn.Average(g, y, label[0], c.domain)
		}
	}
	return y.Regroup(n.gridOf(q).Labels(), compute.Dims("p", q.Points()))
}
