package nn

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// SameExtent reports whether two axes cover the same interval or have the same period, to single precision.
func SameExtent(a, b quantity.Axis) bool {
	tolerance := 1e-6 * a.Length()
	return a.IsPeriodic() == b.IsPeriodic() && math.Abs(a.Length()-b.Length()) <= tolerance &&
		(a.IsPeriodic() || math.Abs(a.Start()-b.Start()) <= tolerance)
}

// Extent describes what [SameExtent] compares, for messages.
func Extent(a quantity.Axis) string {
	if a.IsPeriodic() {
		return fmt.Sprintf("has period %g", a.Period)
	}
	return fmt.Sprintf("runs from %g to %g", a.Start(), a.Start()+a.Length())
}

// Along applies a sparse matrix of that many rows along the labelled dimension of x. entries calls add for each term of
// the matrix. Only the tiles that have any are multiplied, so a banded matrix costs in proportion to its length.
func Along(
	g *compute.Graph, x compute.Tensor, label byte, rows int, entries func(add func(row, column int, value float64)),
) compute.Tensor {
	const side = 128
	type corner [2]int
	columns, tiles := x.Dim(label).Size, map[corner][]float64{}
	size := func(c corner) (height, width int) { return min(side, rows-c[0]), min(side, columns-c[1]) }
	entries(func(row, column int, value float64) {
		c := corner{row / side * side, column / side * side}
		height, width := size(c)
		if tiles[c] == nil {
			tiles[c] = make([]float64, height*width)
		}
		tiles[c][row%side*width+column%side] += value
	})
	shape := slices.Clone(x.Shape)
	shape[strings.IndexByte(x.Labels(), label)].Size = rows
	y, x := compute.NewTemporary(shape), x.Rename(string(label), "n")
	for _, c := range slices.SortedFunc(maps.Keys(tiles), func(a, b corner) int { return slices.Compare(a[:], b[:]) }) {
		height, width := size(c)
		tile := compute.NewConstant(tiles[c], compute.Dims(string(label)+"n", height, width))
		g.Add(y.Slice(label, c[0], c[0]+height), tile, x.Slice('n', c[1], c[1]+width))
	}
	return y
}

// Resample returns x with the labelled dimension interpolated from one axis to another.
func Resample(g *compute.Graph, x compute.Tensor, label byte, from, to quantity.Axis) compute.Tensor {
	if from.Equal(to) {
		return x
	}
	return Along(g, x, label, to.Len(), from.Interpolator(to).Entries)
}

// Average returns the mean of x along the labelled dimension, which lies on axis.
func Average(g *compute.Graph, x compute.Tensor, label byte, axis quantity.Axis) compute.Tensor {
	weights, measure := axis.Weights(), axis.Measure()
	for i := range weights {
		weights[i] /= measure
	}
	rest := strings.Replace(x.Labels(), string(label), "", 1)
	return g.Product(rest, compute.NewConstant(weights, x.Pick(string(label))), x)
}
