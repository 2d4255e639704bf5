package gpu

import (
	"fmt"
	"math"
	"math/rand/v2"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plain"
)

// check compares the gradient of a small layer on the device with that on the plain one. The sizes fill no tile.
func check(d compute.Device) error {
	all := compute.Dims("bco", 203, 45, 36)
	x, weights := compute.NewVariable(all.Pick("bc")), compute.NewVariable(all.Pick("co"))
	result := compute.NewVariable(weights.Shape)
	var g compute.Graph
	y := g.GELU(g.Product("bo", x, weights))
	norms := g.Power(g.Product("b", y, y), 0.5)
	g.Backward(norms, []compute.Tensor{weights}, func(_ int, gradient compute.Tensor) {
		g.Set(result, compute.One, gradient)
	})

	var gradients [2][]float32
	for i, device := range []compute.Device{d, plain.New()} {
		rng := rand.New(rand.NewPCG(1, 1))
		for _, t := range []compute.Tensor{x, weights} {
			values := make([]float32, t.Len())
			for j := range values {
				values[j] = rng.Float32() - 0.5
			}
			device.Write(t, values)
		}
		program, err := device.Compile(&g)
		if err != nil {
			return err
		}
		program.Run()
		gradients[i] = make([]float32, result.Len())
		if err := device.Read(gradients[i], result); err != nil {
			return err
		}
	}
	var distance, size float64
	for j, want := range gradients[1] {
		distance = math.Hypot(distance, float64(gradients[0][j]-want))
		size = math.Hypot(size, float64(want))
	}
	if !(distance <= 1e-5*size) {
		return fmt.Errorf("a gradient has the relative error %.2g", distance/size)
	}
	return nil
}
