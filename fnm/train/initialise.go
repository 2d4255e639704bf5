package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// An Initialiser returns the interval on which the values of a weight start out uniform.
type Initialiser func(w nn.Weight) (low, high float64)

// PaperStart is the start that the paper uses: ±1/√(channels in) for dense layers, and from 0 to
// 1/(channels in × channels out) for spectral weights.
func PaperStart(w nn.Weight) (low, high float64) {
	if w.Role == nn.Spectral {
		return 0, 1 / float64(w.Pick("co").Len())
	}
	bound := 1 / math.Sqrt(float64(w.FanIn))
	return -bound, bound
}

// CentredStart gives matrices the variance 1/(channels in), and starts spectral weights small and around zero.
func CentredStart(w nn.Weight) (low, high float64) {
	bound := []float64{nn.Bias: 1, nn.Matrix: math.Sqrt(3), nn.Spectral: 0.1}[w.Role] / math.Sqrt(float64(w.FanIn))
	return -bound, bound
}

func initialise(device compute.Device, weights *nn.Weights, start Initialiser, rng *rand.PCG) {
	var values []float32
	for _, w := range weights.All {
		low, high := start(w)
		values = slices.Grow(values[:0], w.Len())[:w.Len()]
		for i := range values {
			values[i] = float32(low + (high-low)*0x1p-53*float64(rng.Uint64()>>11))
		}
		device.Write(w.Tensor, values)
	}
}
