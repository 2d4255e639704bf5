package artifacts

import (
	"math"
	"slices"
	"testing"
)

func TestNaNAndInfAreFoundAtAnyPosition(t *testing.T) {
	for at := range 19 {
		for v, finite := range map[float64]bool{
			math.NaN(): false, math.Inf(1): false, math.Inf(-1): false, -math.MaxFloat32: true,
		} {
			wide := slices.Repeat([]float64{-math.MaxFloat64}, 19)
			narrow := slices.Repeat([]float32{math.MaxFloat32}, 19)
			wide[at], narrow[at] = v, float32(v)
			want := map[bool]int{true: -1, false: at}[finite]
			if got := FirstNotFinite(wide); got != want || allFinite(bytesOf(narrow), Float32) != finite {
				t.Errorf("%v at position %d: found at %d, or misjudged as float32", v, at, got)
			}
		}
	}
}
