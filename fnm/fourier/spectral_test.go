package fourier

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// indices returns every multi-index below limits, in C order.
func indices(limits []int) [][]int {
	all := [][]int{nil}
	for _, limit := range limits {
		var longer [][]int
		for _, index := range all {
			for i := range limit {
				longer = append(longer, append(slices.Clone(index), i))
			}
		}
		all = longer
	}
	return all
}

const channels = 2

func byPoint(values []float64) [][]float64 { return slices.Collect(slices.Chunk(values, channels)) }

// plainLayer returns the layer on a uniform torus, given its spectral weights "ksqco".
func plainLayer(sizes, modes []int, spectral []float64) (l PlainLayer) {
	points := indices(sizes)
	for _, point := range points {
		var angles []float64
		for a, i := range point {
			angles = append(angles, 2*math.Pi*float64(i)/float64(sizes[a]))
		}
		l.Angles, l.Weights = append(l.Angles, angles), append(l.Weights, 1/float64(len(points)))
	}
	matrices := byPoint(spectral)
	for _, k := range indices(modes) {
		for _, signs := range indices(slices.Repeat([]int{2}, len(sizes)-1)) {
			m, carried := PlainMode{Count: 2}, true
			for a, sign := range append(signs, 0) {
				m.Wavenumber = append(m.Wavenumber, (1-2*sign)*k[a])
				if k[a] == 0 {
					m.Count /= 2 // it is stored under both signs of zero
				}
				carried = carried && 2*k[a] < sizes[a]
			}
			for in := range channels {
				re, im := matrices[in], matrices[channels+in]
				m.Matrix = append(m.Matrix, []complex128{complex(re[0], im[0]), complex(re[1], im[1])})
			}
			matrices = matrices[2*channels:]
			if carried {
				l.Modes = append(l.Modes, m)
			}
		}
	}
	return l
}

func TestLayersMatchTheirPlainTwins(t *testing.T) {
	for _, sizes := range [][]int{{16}, {15}, {13}, {4}, {8, 8}, {9, 7}, {11, 6}, {3, 12}, {6, 5, 7}} {
		t.Run(fmt.Sprint(sizes), func(t *testing.T) {
			modes := []int{3, 4, 2}[:len(sizes)]
			var axes []quantity.Axis
			for _, n := range sizes {
				axes = append(axes, periodic("", n))
			}
			torus, b := newTorus(axes, modes, false), nn.NewBuilder(&nn.Weights{})
			grid, _ := torus.grid()
			v := compute.NewVariable(compute.Dims("b", 1), grid, compute.Dims("c", channels))
			z := compute.NewVariable(compute.Dims("bc", 1, channels))
			n := &Network{Architecture: Architecture{Width: channels}, torus: torus}
			layer := n.layer(b, 1)
			weights := layer.spectral
			analyse := func(x compute.Tensor) compute.Tensor {
				return torus.finishAnalysis(b.Graph, torus.analyseSlices(b.Graph, x))
			}
			synthesise := func(series compute.Tensor) compute.Tensor {
				field := compute.NewVariable(v.Shape)
				torus.synthesiseSlices(b.Graph, field, torus.startSynthesis(b.Graph, series, grid))
				return field
			}
			convolved := synthesise(torus.convolve(b.Graph, analyse(v), weights))
			observed := nn.Keep(b.Graph, torus.functional(b.Graph, analyse(v), weights))
			series := torus.decode(b.Graph, z, weights)
			decoded := synthesise(series)
			shortCut := synthesise(torus.convolve(b.Graph, series, weights))
			var activated compute.Tensor
			n.activate(b, preactivation{
				field: mapChannels(b, v, layer.local, noBias), series: n.nonlocal(b, layer, analyse(v)),
			}, func(v compute.Tensor) { activated = nn.Keep(b.Graph, v) })

			device := nntest.Reference(t)
			nntest.Randomise(device, rand.New(rand.NewPCG(1, 1)), 1, v, z, weights, layer.local, layer.bias)
			device.Program(b.Graph).Run()
			plain := plainLayer(sizes, modes, device.Values(weights))
			plain.Local, plain.Bias = byPoint(device.Values(layer.local)), device.Values(layer.bias)
			field, plainDecoded := byPoint(device.Values(v)), plain.Decode(device.Values(z))
			for name, pair := range map[string][2][]float64{
				"Fourier layer (2)":          {device.Values(activated), slices.Concat(plain.Fourier(field)...)},
				"convolution (3)":            {device.Values(convolved), slices.Concat(plain.Convolve(field)...)},
				"functional (6)":             {device.Values(observed), plain.Functional(field)},
				"decoder (7)":                {device.Values(decoded), slices.Concat(plainDecoded...)},
				"convolution of the decoder": {device.Values(shortCut), slices.Concat(plain.Convolve(plainDecoded)...)},
			} {
				if !slices.EqualFunc(pair[0], pair[1], func(a, b float64) bool { return math.Abs(a-b) < 1e-11 }) {
					t.Errorf("%s gives %.4g, the plain layer %.4g", name, pair[0][:2], pair[1][:2])
				}
			}
		})
	}
}
