package nn

import (
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// Regrid interpolates a batch "bcp" from the grid of one quantity to that of another.
func Regrid(g *compute.Graph, x compute.Tensor, from, to quantity.Quantity) compute.Tensor {
	if from.Equal(to) {
		return x
	}
	grid := make(compute.Shape, len(from.Axes))
	for a, axis := range from.Axes {
		grid[a] = compute.Dim{Label: 'A' + byte(a), Size: axis.Len()}
	}
	x = x.Regroup("p", grid)
	for a, axis := range from.Axes {
		x = Resample(g, x, grid[a].Label, axis, to.Axes[a])
	}
	return x.Regroup(grid.Labels(), compute.Dims("p", to.Points()))
}

// RegridScaled is [Regrid] for numbers that are values over a scale. Each grid has its scales, laid out as a sample.
func RegridScaled(
	g *compute.Graph, x compute.Tensor, from, to quantity.Quantity, fromScale, toScale []float64,
) compute.Tensor {
	if from.Equal(to) {
		return x
	}
	// Each channel has the scale at its first point as its unit, which keeps the factors within single precision.
	channels := from.Channels()
	before, after := make([]float64, len(fromScale)), make([]float64, len(toScale))
	for i, scale := range fromScale {
		before[i%channels*from.Points()+i/channels] = scale / fromScale[i%channels]
	}
	for i, scale := range toScale {
		after[i%channels*to.Points()+i/channels] = fromScale[i%channels] / scale
	}
	values := g.Product("bcp", compute.NewConstant(before, BatchOf(from, 0)[1:]), x)
	return g.Product("bcp", compute.NewConstant(after, BatchOf(to, 0)[1:]), Regrid(g, values, from, to))
}
