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
)

// plainForward is the composition (8) as the paper writes it, with none of the network's short cuts: every field is
// formed on the whole torus, and every map is applied by itself.
func plainForward(n *Network, b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	grid, _ := n.torus.grid()
	batch := inputs[0].Pick("b")
	analyse := func(v compute.Tensor) compute.Tensor {
		return n.torus.finishAnalysis(b.Graph, n.torus.analyseSlices(b.Graph, v))
	}
	addSeries := func(v, series compute.Tensor) {
		n.torus.synthesiseSlices(b.Graph, v, n.torus.startSynthesis(b.Graph, series, grid))
	}
	linear := func(name string, x compute.Tensor) compute.Tensor {
		matrix, bias := b.Linear(name, 0, 0)
		return mapChannels(b, x, matrix, bias)
	}
	fourier := func(number int, v compute.Tensor) compute.Tensor {
		z := linear(fmt.Sprint("fourier", number), v)
		addSeries(z, n.torus.convolve(b.Graph, analyse(v), n.layer(b, number).spectral))
		return z
	}

	v := compute.NewTemporary(batch, grid, compute.Dims("c", n.Width))
	for i, q := range n.inputs {
		if q.IsField() {
			x, _ := n.stack(b, batch, []compute.Tensor{n.toLatentGrid(b.Graph, q, inputs[i])})
			b.Add(n.torus.restrict(v).Rename("c", "o"), x, b.Weight("lift.matrix", nn.Matrix, 0))
		} else {
			code := linear("embed2", b.GELU(linear("embed1", nn.Flatten(inputs[i]))))
			addSeries(v, n.torus.decode(b.Graph, code, n.torus.spectralWeight(b, "decoder", 0, 0)))
		}
	}
	for number := 1; number <= n.hidden; number++ {
		v = b.GELU(fourier(number, v))
	}
	hidden := b.GELU(linear("head", n.torus.restrict(fourier(n.hidden+1, v))))
	field := n.fromLatentGrid(b.Graph, n.outputs[0], n.project(b, 0, hidden.Rename("c", "h")))

	low := n.torus.functional(b.Graph, analyse(v), n.torus.spectralWeight(b, "functional", 0, 0))
	auxiliary := n.torus.mean(b.Graph, linear("auxiliary2", b.GELU(linear("auxiliary1", v))))
	return []compute.Tensor{field, b.Readout("output2", n.outputs[1], b.GELU(b.Dense("readout", 0, low, auxiliary)))}
}

func TestShortCutsLeaveTheMapUnchanged(t *testing.T) {
	x, y := bounded("x", 12), bounded("y", 7)
	// The network takes a decoded field's series as it is. A quadrature gives the same only on a uniform torus.
	u, w := periodic("x", 12), periodic("y", 7)
	for name, e := range map[string]example{
		"field":  {inputs: quantities{field(1, x, y)}, outputs: quantities{field(2, x, y), vector(3)}},
		"vector": {inputs: quantities{vector(2)}, outputs: quantities{field(2, u, w), vector(3)}},
		"both":   {inputs: quantities{field(1, u), vector(2)}, outputs: quantities{field(2, u, w), vector(3)}},
	} {
		inputs, outputs := e.inputs, e.outputs
		for _, width := range []int{4, 12} { // the wide one joins the last layer to the head, and lifts the weights
			t.Run(fmt.Sprint(name, width), func(t *testing.T) {
				n := build(t, Architecture{Width: width, Head: 8, Layers: 4, Positions: true}, 3, inputs, outputs)
				b, batch := nn.NewBuilder(&nn.Weights{}), nn.NewBatch(inputs, 6)
				var results []compute.Tensor
				for _, y := range slices.Concat(n.Forward(b, batch), plainForward(n, b, batch)) {
					results = append(results, nn.Keep(b.Graph, y))
				}
				device := nntest.Reference(t)
				nntest.Randomise(device, rand.New(rand.NewPCG(1, 1)), 0.3, slices.Concat(batch, b.Tensors())...)
				device.Program(b.Graph).Run()
				for i := range outputs {
					got, want := device.Values(results[i]), device.Values(results[i+len(outputs)])
					if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
						t.Errorf("output %d starts %.6g, the plain composition %.6g", i, got[:3], want[:3])
					}
				}
			})
		}
	}
}
