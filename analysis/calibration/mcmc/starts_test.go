package mcmc

import (
	"math"
	"testing"

	"fnmflow/internal/expect"
)

// A mode is a Gaussian well of the misfit in w₀ and w₁.
type mode struct{ centre, width, misfit float64 }

// startsOnTheLeft counts the starts in the left of two modes, which meet at w₀ = 1.
func startsOnTheLeft(t *testing.T, dim int, smooth bool, left, right mode) (count int) {
	t.Helper()
	misfit := func(gradient, w []float64) float64 {
		m := left
		if w[0] > 1 {
			m = right
		}
		a, b := (w[0]-m.centre)/m.width, w[1]/m.width
		clear(gradient)
		if gradient != nil {
			gradient[0], gradient[1] = a/m.width, b/m.width
		}
		return m.misfit + (a*a+b*b)/2
	}
	starts, err := Target{dim, 2, smooth, []Misfit{misfit}}.Starts(t.Context(), Settings{Chains: 8, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range starts {
		if s.W[0] <= 1 {
			count++
		}
	}
	return count
}

func TestStartsGoByMassAndNotByMisfit(t *testing.T) {
	for name, c := range map[string]struct {
		left, right mode
		least, most int
	}{
		"the prior makes up for the misfit":  {mode{-0.5, 0.1, 14}, mode{5, 0.1, 0}, 1, 7},
		"the volume makes up for the misfit": {mode{-0.5, 0.5, 19}, mode{1.5, 1e-4, 0}, 1, 7},
		"a spike has no mass":                {mode{-0.5, 0.5, 2}, mode{1.5, 1e-5, 0}, 8, 8},
		"nor has a poor fit":                 {mode{-1.5, 1e-3, 14}, mode{1.5, 1e-3, 0}, 0, 0},
	} {
		for _, dim := range []int{2, 1000} {
			if got := startsOnTheLeft(t, dim, true, c.left, c.right); got < c.least || got > c.most {
				t.Errorf("%s, in %d dimensions: %d of 8 starts are on the left", name, dim, got)
			}
		}
	}
	for misfit, most := range map[float64]int{14: 7, 60: 0} {
		got := startsOnTheLeft(t, 2, false, mode{-0.5, 0.3, misfit}, mode{3.5, 0.02, 0})
		if got > most || got < min(most, 1) {
			t.Errorf("without gradients, %d of 8 starts are in a mode of misfit %g", got, misfit)
		}
	}
}

// The mass of a ridge is the normal density of its measurement, 1, with variance 1 + noise², times √2π·noise.
func TestLogMassOfARidgeIsExactAnywhereOnIt(t *testing.T) {
	for _, noise := range []float64{1e-4, 0.5} {
		u, misfit := ridge(50, noise)
		at, random := newState(len(u)), stream(1, searchStream, 0)
		copy(at.W, u)
		at.W[0], at.W[1] = u[0]+20*u[1], u[1]-20*u[0]
		at.Misfit = misfit(at.gradient, at.W)
		variance := 1 + noise*noise
		got, want := logMass(&at, misfit, 3, random), math.Log(noise/math.Sqrt(variance))-0.5/variance
		if !expect.Near(got, want, 0.01) {
			t.Errorf("noise %g: got %g, want %g", noise, got, want)
		}
	}
}
