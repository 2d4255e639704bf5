package mcmc

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/internal/expect"
)

var usual = Settings{Chains: 4, Draws: 2000, Warmup: 300, Acceptance: 0.9, Seed: 1}

func sample(t testing.TB, dim int, smooth bool, misfit Misfit, s Settings) []Chain {
	t.Helper()
	target := Target{dim, min(dim, 2), smooth, []Misfit{func(gradient, w []float64) float64 {
		if gradient == nil {
			gradient = make([]float64, dim)
		}
		return misfit(gradient, w)
	}}}
	starts, err := target.Starts(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	chains, err := target.Sample(t.Context(), starts, s, func(int) {})
	if err != nil {
		t.Fatal(err)
	}
	return chains
}

// expectMean allows four standard errors, of which it wants at least 400 effective draws.
func expectMean(t *testing.T, name string, chains []Chain, want float64, f func(w []float64) float64) {
	t.Helper()
	var values []float64
	for _, c := range chains {
		for i := range c.Misfit {
			values = append(values, f(c.W.RawRowView(i)))
		}
	}
	size := NewDiagnoser(len(chains), len(chains[0].Misfit)).effectiveSize(values)
	mean, deviation := stat.MeanStdDev(values, nil)
	if !expect.Near(mean, want, 4*deviation/math.Sqrt(size)) || !(size >= 400) {
		t.Errorf("the mean of %s is %.5g ± %.2g from %.0f effective draws, want %.5g",
			name, mean, deviation/math.Sqrt(size), size, want)
	}
}

// ridge measures u·w as 1 with that noise, for a unit vector u along no axis.
func ridge(dim int, noise float64) (u []float64, misfit Misfit) {
	u = make([]float64, dim)
	fillNormal(u, rand.New(rand.NewPCG(1, 1)))
	floats.Scale(1/floats.Norm(u, 2), u)
	return u, func(gradient, w []float64) float64 {
		r := (floats.Dot(u, w) - 1) / noise
		floats.ScaleTo(gradient, r/noise, u)
		return r * r / 2
	}
}

func TestThinRidgeIsSampledInFewSteps(t *testing.T) {
	for _, c := range []struct {
		dim    int
		smooth bool
		noise  float64
	}{{1, true, 1e-6}, {3, true, 1e-6}, {200, true, 1e-4}, {3, false, 1e-3}} {
		u, misfit := ridge(c.dim, c.noise)
		chains, variance := sample(t, c.dim, c.smooth, misfit, usual), 1/(1+1/(c.noise*c.noise))
		across := func(w []float64) float64 { return math.Pow(floats.Dot(u, w)-1+variance, 2) / variance }
		expectMean(t, "the squared distance across", chains, 1, across)
		wantSquare := float64(c.dim-1) + variance + (1-variance)*(1-variance)
		expectMean(t, "|w|²", chains, wantSquare, func(w []float64) float64 { return floats.Dot(w, w) })
		if steps := chains[0].Evaluations / (usual.Draws + usual.Warmup); steps > 25 {
			t.Errorf("%+v: %d evaluations a draw", c, steps)
		}
	}
}

// The posterior is w₀ ~ N(0, 1) and w₁ ~ N(w₀²/2, 0.3²): the misfit undoes the prior of w₁.
func TestBanana(t *testing.T) {
	banana := func(gradient, w []float64) float64 {
		r := (w[1] - w[0]*w[0]/2) / 0.3
		gradient[0], gradient[1] = -r/0.3*w[0], r/0.3-w[1]
		return (r*r - w[1]*w[1]) / 2
	}
	for _, smooth := range []bool{true, false} {
		misfit := func(g, w []float64) float64 { return banana(append(g[:0], 0, 0), w) }
		target, s := Target{2, 2, smooth, []Misfit{misfit}}, usual
		s.Draws = 10000
		chains, err := target.Sample(t.Context(), slices.Repeat([]State{newState(2)}, s.Chains), s, func(int) {})
		if err != nil {
			t.Fatal(err)
		}
		expectMean(t, "w₀²", chains, 1, func(w []float64) float64 { return w[0] * w[0] })
		expectMean(t, "w₁", chains, 0.5, func(w []float64) float64 { return w[1] })
		squaredResidual := func(w []float64) float64 { return square(w[1] - w[0]*w[0]/2) }
		expectMean(t, "the squared residual", chains, 0.09, squaredResidual)
	}
}

func TestZeroDensityTruncatesWithoutDivergences(t *testing.T) {
	wall := func(gradient, w []float64) float64 {
		clear(gradient)
		if w[0] < 0.5 {
			return math.Inf(1)
		}
		return 0
	}
	for _, smooth := range []bool{true, false} {
		chains := sample(t, 2, smooth, wall, usual)
		want := distuv.UnitNormal.Prob(0.5) / distuv.UnitNormal.Survival(0.5)
		expectMean(t, "w₀", chains, want, func(w []float64) float64 { return w[0] })
		if chains[0].Divergences > 0 {
			t.Errorf("%d divergences", chains[0].Divergences)
		}
	}
}

func BenchmarkNoUTurn1000(b *testing.B) {
	_, misfit := ridge(1000, 1e-3)
	for b.Loop() {
		sample(b, 1000, true, misfit, Settings{Chains: 2, Draws: 1000, Warmup: 500, Acceptance: 0.9})
	}
}

func square(v float64) float64 { return v * v }
