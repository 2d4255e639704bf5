package support

import (
	"math"
	"math/rand/v2"
	"testing"
)

// layers has about so many jumps between two materials, at random places.
func layers(jumps float64) family {
	return func(r *rand.Rand) func(float64) float64 {
		phase, count := r.Float64(), jumps*(1+r.Float64()/2)
		return func(x float64) float64 { return math.Mod(math.Floor(phase+count*x), 2) }
	}
}

func TestFineLayersAreFarAlthoughEachJumpIsFamiliar(t *testing.T) {
	const points = 1025
	s := fitted(field(points), layers(8).on(points), 200, seeded(1), nil)
	for _, n := range []int{points, 4 * points} {
		moved := s.On(field(n))
		coarse := farShare(moved, layers(8).on(n), seeded(2))
		fine := farShare(moved, layers(float64(n)/2).on(n), seeded(3))
		if !(coarse < 0.02 && fine > 0.95) {
			t.Errorf("on %d points, %.3f of fresh draws are far, and %.3f of those with fine layers", n, coarse, fine)
		}
	}
}
