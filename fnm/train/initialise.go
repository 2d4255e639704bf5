package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/knob"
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

// CentredStart draws every weight around zero.
func CentredStart(w nn.Weight) (low, high float64) {
	bound := []float64{nn.Bias: knob.F("ibias", 1), nn.Matrix: knob.F("imatrix", 1.7), nn.Spectral: knob.F("ispectral", 0.1)}[w.Role] / math.Sqrt(float64(w.FanIn))
	if strings.HasPrefix(w.Name, "output") {
		bound *= knob.F("iout", 1)
	}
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
