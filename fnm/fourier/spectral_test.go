package fourier

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A directSum evaluates the paper's formulas term by term, in complex arithmetic, for one sample on a uniform torus.
type directSum struct {
	sizes, modes []int
	channels     int
	weights      []float64 // "ksqco"
}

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

// A mode is a stored matrix with its wave exp(i k·x) at each point. share counts it in the sum over all of Z^d: twice
// for its conjugate, and half for each axis on which it is stored under both signs of zero.
type mode struct {
	wave   []complex128
	share  float64
	matrix func(c, o int) complex128
}

func (d directSum) all() (modes []mode) {
	last := len(d.sizes) - 1
	for _, k := range indices(d.modes) {
		for _, signs := range indices(slices.Repeat([]int{2}, last)) {
			area := d.channels * d.channels
			stored := d.weights[len(modes)*2*area:]
			m := mode{share: 2, matrix: func(c, o int) complex128 { return complex(stored[c*d.channels+o], stored[area+c*d.channels+o]) }}
			for a := range k {
				if k[a] == 0 {
					m.share /= 2
				}
				if 2*k[a] >= d.sizes[a] {
					m.share = 0
				}
			}
			for _, point := range indices(d.sizes) {
				angle := 0.0
				for a, sign := range append(signs, 0) {
					angle += 2 * math.Pi * float64((1-2*sign)*k[a]*point[a]) / float64(d.sizes[a])
				}
				m.wave = append(m.wave, cmplx.Rect(1, angle))
			}
			modes = append(modes, m)
		}
	}
	return modes
}

func (d directSum) coefficient(m mode, v []float64, c int) (sum complex128) {
	for p, wave := range m.wave {
		sum += cmplx.Conj(wave) * complex(v[p*d.channels+c]/float64(len(m.wave)), 0)
	}
	return sum
}

// field returns Σ_k (P_k·x_k)·exp(i k·x).
func (d directSum) field(x func(m mode, c int) complex128) []float64 {
	field := make([]float64, len(indices(d.sizes))*d.channels)
	for _, m := range d.all() {
		for _, co := range indices([]int{d.channels, d.channels}) {
			y := x(m, co[0]) * m.matrix(co[0], co[1])
			for p, wave := range m.wave {
				field[p*d.channels+co[1]] += m.share * real(y*wave)
			}
		}
	}
	return field
}

func (d directSum) functional(v []float64) []float64 {
	result := make([]float64, d.channels)
	for _, m := range d.all() {
		for _, co := range indices([]int{d.channels, d.channels}) {
			if m.share > 0 {
				result[co[1]] += real(d.coefficient(m, v, co[0]) * cmplx.Conj(m.matrix(co[0], co[1])))
			}
		}
	}
	return result
}

func TestSpectralLayersMatchADirectFourierSum(t *testing.T) {
	const channels = 2
	for _, sizes := range [][]int{{16}, {15}, {13}, {4}, {8, 8}, {9, 7}, {11, 6}, {3, 12}, {6, 5, 7}} {
		t.Run(fmt.Sprint(sizes), func(t *testing.T) {
			modes := []int{3, 4, 2}[:len(sizes)]
			var axes []quantity.Axis
			for _, n := range sizes {
				axes = append(axes, periodic("", n))
			}
			torus, b := newTorus(axes, modes, false), nn.NewBuilder(&nn.Weights{})
			grid, _ := torus.grid()
			v, z := compute.NewVariable(compute.Dims("b", 1), grid, compute.Dims("c", channels)), compute.NewVariable(compute.Dims("bc", 1, channels))
			weights := torus.spectralWeight(b, "", channels, channels)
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

			device := nntest.Reference(t)
			nntest.Randomise(device, rand.New(rand.NewPCG(1, 1)), 1, v, z, weights)
			device.Program(b.Graph).Run()
			d := directSum{sizes, modes, channels, device.Values(weights)}
			convolve := func(v []float64) []float64 {
				return d.field(func(m mode, c int) complex128 { return d.coefficient(m, v, c) })
			}
			wantDecoded := d.field(func(_ mode, c int) complex128 { return complex(device.Values(z)[c], 0) })
			for name, pair := range map[string][2][]float64{
				"convolution (3)":            {device.Values(convolved), convolve(device.Values(v))},
				"functional (6)":             {device.Values(observed), d.functional(device.Values(v))},
				"decoder (7)":                {device.Values(decoded), wantDecoded},
				"convolution of the decoder": {device.Values(shortCut), convolve(wantDecoded)},
			} {
				if !slices.EqualFunc(pair[0], pair[1], func(a, b float64) bool { return math.Abs(a-b) < 1e-11 }) {
					t.Errorf("%s gives %.4g, the direct sum %.4g", name, pair[0][:2], pair[1][:2])
				}
			}
		})
	}
}
