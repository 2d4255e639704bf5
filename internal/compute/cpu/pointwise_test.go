package cpu_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
)

var awkwardLengths = []int{1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 1001}

func TestGELUAndItsSlopeMatchTheFormula(t *testing.T) {
	exact := func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }
	eachSet(t, func(t *testing.T, device *cpu.Device[float32]) {
		for _, n := range awkwardLengths {
			shape := compute.Dims("i", n)
			x, y, slope := compute.NewVariable(shape), compute.NewVariable(shape), compute.NewVariable(shape)
			wantY, wantSlope := make([]float64, n), make([]float64, n)
			for i := range n {
				at := float32(-7 + 14*float64(i)/float64(n))
				if special := []float32{-1e6, float32(math.NaN())}; i < len(special) && n > 8 {
					at = special[i]
				}
				device.Values(x)[i] = at
				wantY[i], wantSlope[i] = exact(float64(at)), (exact(float64(at)+1e-5)-exact(float64(at)-1e-5))/2e-5
			}
			var g compute.Graph
			result := g.GELU(g.Product("i", x, compute.One))
			g.Set(y, result, compute.One)
			g.Backward(result, []compute.Tensor{x}, func(_ int, gradient compute.Tensor) {
				g.Set(slope, gradient, compute.One)
			})
			device.Program(&g).Run()
			expectClose(t, "GELU", device.Values(y), wantY, 1.5e-6)
			expectClose(t, "slope", device.Values(slope), wantSlope, 5e-6)
		}
	})
}

func TestAdamMatchesThePublishedUpdate(t *testing.T) {
	eachSet(t, func(t *testing.T, device *cpu.Device[float32]) {
		rng := rand.New(rand.NewPCG(4, 4))
		for _, n := range awkwardLengths {
			shape := compute.Dims("i", n)
			w, all := fenced(device, rng, shape)
			gradient, scalars := compute.NewVariable(shape), compute.NewVariable(compute.Dims("s", compute.AdamScalars))
			var g compute.Graph
			g.Adam(w, gradient, compute.NewVariable(shape), compute.NewVariable(shape), scalars)
			update := device.Program(&g)
			want, m, v := widen(device.Values(all)), make([]float64, n), make([]float64, n)
			for step := 1; step <= 3; step++ {
				rule := compute.AdamRule{
					Step: step, Rate: 0.1, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-2, Coupled: 0.3, Keep: 0.95,
				}
				for i := range n {
					device.Values(gradient)[i] = float32(rng.NormFloat64())
					weight := &want[w.Offset+i]
					total := float64(device.Values(gradient)[i]) + 0.3**weight
					m[i], v[i] = 0.9*m[i]+0.1*total, 0.99*v[i]+0.01*total*total
					mean, square := m[i]/(1-math.Pow(0.9, float64(step))), v[i]/(1-math.Pow(0.99, float64(step)))
					*weight = 0.95**weight - 0.1*mean/(math.Sqrt(square)+1e-2)
				}
				values := rule.Scalars()
				device.Write(scalars, values[:])
				update.Run()
				expectClose(t, "weights", device.Values(all), want, 5e-6)
			}
		}
	})
}
