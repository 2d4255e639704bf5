// Package mcmc samples a posterior whose prior is standard normal,
//
//	π(w) ∝ exp(−Φ(w) − |w|²/2),
//
// by Markov chains, and measures how well they have mixed.
package mcmc

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/jobs"
)

// A Misfit returns Φ(w), which is +Inf where the density is zero, and writes ∇Φ unless gradient is nil.
// It serves one goroutine at a time.
type Misfit func(gradient, w []float64) float64

// Settings say how to sample. Draws and Warmup count the transitions of each chain.
type Settings struct {
	Chains, Draws, Warmup int
	// Acceptance is the mean acceptance probability that the No-U-Turn sampler tunes its step to.
	Acceptance float64
	Seed       uint64
}

// A Target is a posterior in Dim dimensions.
type Target struct {
	Dim int
	// Informed, at least 1, bounds the number of directions in which Φ curves sharply: it counts the measured values.
	Informed int
	// Smooth selects the No-U-Turn sampler. Otherwise the chains are adaptive Metropolis, and ask for no gradient.
	Smooth bool
	// Misfits holds a copy of Φ for each goroutine to use. Their number does not change the draws.
	Misfits []Misfit
}

// A Chain holds the draws that follow the warm-up.
type Chain struct {
	W      *mat.Dense // a row for each draw
	Misfit []float64
	// Divergences counts the draws whose trajectory lost its energy, and so may have missed a narrow region.
	Divergences int
	// Evaluations counts the calls of Φ, warm-up included.
	Evaluations int
	Step        float64
}

// A kernel moves one chain.
type kernel interface {
	// transition returns the chain's next state, which it may overwrite later, and the mean acceptance probability.
	transition(step float64) (next *State, acceptance float64, diverged bool)
	// learn fits the metric to recent states, and returns a first step for it. It is first called with none.
	learn(window []State, step float64) float64
}

// A State is a point with its misfit.
type State struct {
	W        []float64
	Misfit   float64
	gradient []float64 // of the misfit
}

func newState(dim int) State { return State{W: make([]float64, dim), gradient: make([]float64, dim)} }

func (s *State) set(to *State) {
	copy(s.W, to.W)
	copy(s.gradient, to.gradient)
	s.Misfit = to.Misfit
}

// potential is −log π, up to a constant.
func (s *State) potential() float64 { return s.Misfit + floats.Dot(s.W, s.W)/2 }

func (s *State) clone() State {
	c := newState(len(s.W))
	c.set(s)
	return c
}

// Sample runs a chain from each start, and calls advance after each transition.
func (t Target) Sample(ctx context.Context, starts []State, s Settings, advance func(n int)) ([]Chain, error) {
	chains := make([]Chain, len(starts))
	err := jobs.Share(ctx, t.Misfits, len(chains), func(misfit Misfit, i int) error {
		c, random := &chains[i], stream(s.Seed, chainStream, i)
		counted := func(gradient, w []float64) float64 {
			c.Evaluations++
			return misfit(gradient, w)
		}
		var k kernel
		acceptance := s.Acceptance
		if t.Smooth {
			k = newNoUTurn(counted, starts[i].W, random)
		} else {
			k, acceptance = newMetropolis(counted, starts[i], random), metropolisAcceptance
		}
		c.Step = warmUp(ctx, k, s.Warmup, acceptance, advance)
		c.W, c.Misfit = mat.NewDense(s.Draws, t.Dim, nil), make([]float64, s.Draws)
		for draw := 0; draw < s.Draws && ctx.Err() == nil; draw++ {
			next, _, diverged := k.transition(c.Step)
			c.W.SetRow(draw, next.W)
			c.Misfit[draw] = next.Misfit
			if diverged {
				c.Divergences++
			}
			advance(1)
		}
		return nil
	})
	return chains, err
}

const (
	searchStream = iota
	chainStream
)

// stream returns the random numbers of one search for a mode, or of one chain.
func stream(seed uint64, kind, index int) *rand.Rand {
	mixed := rand.NewPCG(seed, uint64(2*index+kind))
	return rand.New(rand.NewPCG(mixed.Uint64(), mixed.Uint64()))
}

func fillNormal(dst []float64, random *rand.Rand) {
	for j := range dst {
		dst[j] = random.NormFloat64()
	}
}
