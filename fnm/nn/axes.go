package nn

import (
	"fmt"
	"math"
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

// Along applies a matrix, [rows][points], along the labelled dimension of x.
func Along(g *compute.Graph, x compute.Tensor, label byte, matrix []float64) compute.Tensor {
	points := x.Dim(label).Size
	operator := compute.NewConstant(matrix, compute.Dims(string(label)+"n", len(matrix)/points, points))
	return g.Product(x.Labels(), operator, x.Rename(string(label), "n"))
}

// Resample returns x with the labelled dimension interpolated from one axis to another.
func Resample(g *compute.Graph, x compute.Tensor, label byte, from, to quantity.Axis) compute.Tensor {
	if from.Equal(to) {
		return x
	}
	return Along(g, x, label, from.Interpolation(to))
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
