package quantity

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat"
)

// A Norm is the L2 norm of a field, by the quadrature of its grid, or the Euclidean norm of a vector. On a mesh it is
// the root mean square: all points or cells count alike, since a mesh is finest where its field matters most.
type Norm struct {
	weights  []float64
	channels int
}

// NormOf returns the norm for samples of q.
func NormOf(q Quantity) Norm { return Norm{q.Weights(), q.Channels()} }

// Compare returns ‖prediction − truth‖ and ‖truth‖ for one sample. On a mesh, the prediction may be one for all places.
func (n Norm) Compare(truth, prediction []float64) (distance, size float64) {
	part := len(n.weights) * n.channels // all of a sample, or one place of a mesh
	for first := 0; first < len(truth); first += part {
		truth, prediction := truth[first:], prediction[first%len(prediction):]
		for point, weight := range n.weights {
			for i := point * n.channels; i < (point+1)*n.channels; i++ {
				difference := prediction[i] - truth[i]
				distance += weight * difference * difference
				size += weight * truth[i] * truth[i]
			}
		}
	}
	parts := float64(len(truth) / part)
	return math.Sqrt(distance / parts), math.Sqrt(size / parts)
}

// RelativeErrors divides each sample's distance from the truth by the size of the truth. Nothing is added to the
// denominator, so the result does not depend on the units. Where the truth is zero but for rounding, the mean size
// over all samples stands in for it, or 1 if that is zero too.
func RelativeErrors(distances, sizes []float64) []float64 {
	meanSize, noise := stat.Mean(sizes, nil), noiseLevel(sizes)
	relative := make([]float64, len(distances))
	for i, distance := range distances {
		size := sizes[i]
		if size <= noise {
			size = cmp.Or(meanSize, 1)
		}
		relative[i] = distance / size
	}
	return relative
}
