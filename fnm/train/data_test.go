package train

import (
	"math/rand/v2"

	"fnmflow/quantity"
)

// For the benchmark, which imports a model that imports this package.
var Shaped, Noise = shaped, noise

func shaped(shape ...int) []quantity.Quantity {
	last := len(shape) - 1
	q := quantity.Quantity{Components: shape[last:]}
	for a, n := range shape[:last] {
		q.Axes = append(q.Axes, quantity.UniformAxis(string(rune('x'+a)), n, 0, 1))
	}
	return []quantity.Quantity{q}
}

func noise(q quantity.Quantity, rows int) []Column {
	rng, numbers := rand.New(rand.NewPCG(1, 1)), make([]float32, rows*q.Size())
	for i := range numbers {
		numbers[i] = float32(rng.NormFloat64())
	}
	return []Column{{Quantity: q, Scaling: Unscaled(q), Numbers: numbers}}
}
