package mcmc

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/internal/expect"
)

// autoregressive returns chains of x ← ρ·x + √(1 − ρ²)·ξ, which are standard normal throughout.
func autoregressive(seed uint64, chains, draws int, rho float64) []float64 {
	random, x := rand.New(rand.NewPCG(seed, 1)), make([]float64, chains*draws)
	for i := range x {
		x[i] = random.NormFloat64()
		if i%draws > 0 {
			x[i] = rho*x[i-1] + math.Sqrt(1-rho*rho)*x[i]
		}
	}
	return x
}

func TestEffectiveSizeFollowsAutoregressiveTheory(t *testing.T) {
	const chains, draws = 4, 20000
	for _, rho := range []float64{-0.3, 0, 0.5, 0.9} {
		got := NewDiagnoser(chains, draws).Diagnose(autoregressive(1, chains, draws, rho))
		want := chains * draws * (1 - rho) / (1 + rho)
		if !expect.NearRelative(got.Bulk, want, 0.1) || !(got.RHat <= 1.003) {
			t.Errorf("ρ = %g: %+v, want a bulk size of %.0f", rho, got, want)
		}
	}
}

// logistic returns 4 chains of the chaotic map u ← 3.99·u·(1 − u), smoothed, which any program can repeat bit for bit.
func logistic(draws int, memory, offset, stretch float64) (x []float64) {
	u, state := 0.3, 0.0
	for chain := range 4 {
		for range draws {
			for range 7 {
				u = float64(3.99*u) * (1 - u)
			}
			state = float64(memory*state) + (u - 0.5)
			x = append(x, state*(1+stretch*float64(chain))+offset*float64(chain))
		}
	}
	return x
}

// The expected values are those of ArviZ: rhat, and ess with the methods bulk and tail (prob 0.05 and 0.95).
func TestMixingMatchesArviZ(t *testing.T) {
	for _, c := range []struct {
		draws                   int
		memory, offset, stretch float64
		want                    Mixing
	}{
		{500, 0, 0, 0, Mixing{1.001089, 2227.92, 1955.26}},
		{501, 0.8, 0, 0, Mixing{1.021417, 220.649, 443.421}},
		{400, -0.5, 0, 0, Mixing{0.999404, 5126.59, 1419.3}},
		{300, 0.5, 0.2, 0, Mixing{1.181227, 17.0303, 85.1402}},
		{300, 0.3, 0, 1.5, Mixing{1.312739, 746.998, 69.8427}},
	} {
		got := NewDiagnoser(4, c.draws).Diagnose(logistic(c.draws, c.memory, c.offset, c.stretch))
		if !expect.Near(got.RHat, c.want.RHat, 1e-5) || !expect.NearRelative(got.Bulk, c.want.Bulk, 1e-4) ||
			!expect.NearRelative(got.Tail, c.want.Tail, 1e-4) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestEffectiveSizesDependOnRanksAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chains, draws := rapid.IntRange(2, 5).Draw(t, "chains"), rapid.IntRange(8, 99).Draw(t, "draws")
		x, d := autoregressive(rapid.Uint64().Draw(t, "seed"), chains, draws, 0.5), NewDiagnoser(chains, draws)
		before := d.Diagnose(x)
		for i := range x {
			x[i] = 1e6 * math.Exp(3*x[i])
		}
		if after := d.Diagnose(x); after.Bulk != before.Bulk || after.Tail != before.Tail {
			t.Errorf("%+v became %+v", before, after)
		}
	})
}

func TestChainsThatNeverMoveHaveNotMixed(t *testing.T) {
	if got := NewDiagnoser(2, 10).Diagnose(make([]float64, 20)); got != (Mixing{RHat: math.Inf(1)}) {
		t.Errorf("got %+v", got)
	}
}

// apart returns white noise in chains of which every other lies 10 higher. No lag's correlation is then negative.
func apart(chains, draws int) []float64 {
	x := autoregressive(1, chains, draws, 0)
	for i := range x {
		x[i] += float64(10 * (i / draws % 2))
	}
	return x
}

// Every lag has the correlation ρ = B/(B + 1), for the variance B of the 4 halves' means, and so the size is 2/ρ.
func TestLongUnmixedChainsCountAsAFewDraws(t *testing.T) {
	const draws, between = 1 << 20, 100.0 / 3
	got, want := NewDiagnoser(2, draws).effectiveSize(apart(2, draws)), 2*(between+1)/between
	if !expect.NearRelative(got, want, 0.01) {
		t.Errorf("got %g, want %g", got, want)
	}
}

func BenchmarkDiagnoseUnmixed(b *testing.B) {
	d, x := NewDiagnoser(8, 100_000), apart(8, 100_000)
	for b.Loop() {
		d.Diagnose(x)
	}
}
