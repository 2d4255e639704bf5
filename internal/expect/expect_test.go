package expect

import (
	"math"
	"testing"
)

func TestComparisons(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want, tolerance float64
		near, nearRelative   bool
	}{
		{1, 1, 0, true, true},
		{1.5, 1, 0.5, true, true},
		{0.4, 1, 0.5, false, false},
		{-110, -100, 0.2, false, true},
		{0.02, 0.01, 0.2, true, false},
		{nan, 1, inf, false, false},
		{1, nan, inf, false, false},
		{nan, nan, inf, false, false},
		{1, 1, nan, false, false},
		{1, inf, 0.1, false, false},
		{inf, 1, inf, false, false},
	} {
		near := Near(c.got, c.want, c.tolerance)
		nearRelative := NearRelative(c.got, c.want, c.tolerance)
		allNear := AllNear([]float64{0, c.got, 0}, []float64{0, c.want, 0}, c.tolerance)
		if near != c.near || nearRelative != c.nearRelative || allNear != c.near {
			t.Errorf("%+v: Near is %v, NearRelative %v, AllNear %v", c, near, nearRelative, allNear)
		}
	}
	if AllNear([]float32{1}, []float64{1, 1}, 1) {
		t.Error("slices of different lengths are near")
	}
}
