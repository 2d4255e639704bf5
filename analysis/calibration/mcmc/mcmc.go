// Package mcmc samples a posterior whose prior is standard normal,
//
//	π(w) ∝ exp(−Φ(w) − |w|²/2),
//
// by Markov chains, and measures how well they have mixed.
package mcmc

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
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
	// Smooth selects the No-U-Turn sampler. Otherwise the chains are adaptive Metropolis, and ask for no gradient.
	Smooth bool
	// Misfits holds a copy of Φ for each goroutine to use. Their number does not change the draws.
	Misfits []Misfit
}

// A Chain holds the draws that follow the warm-up.
type Chain struct {
	W      [][]float64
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

func (s *State) clone() State {
	c := newState(len(s.W))
	c.set(s)
	return c
}

// Sample runs a chain from each start, and calls advance after each transition.
func (t Target) Sample(ctx context.Context, starts []State, s Settings, advance func(n int)) ([]Chain, error) {
	chains := make([]Chain, len(starts))
	err := t.each(ctx, len(chains), func(i int, misfit Misfit) {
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
		for len(c.W) < s.Draws && ctx.Err() == nil {
			next, _, diverged := k.transition(c.Step)
			if c.W, c.Misfit = append(c.W, next.clone().W), append(c.Misfit, next.Misfit); diverged {
				c.Divergences++
			}
			advance(1)
		}
	})
	return chains, err
}

// each shares n jobs among the copies of the misfit.
func (t Target) each(ctx context.Context, n int, job func(i int, misfit Misfit)) error {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for _, misfit := range t.Misfits {
		workers.Go(func() {
			for i := int(taken.Add(1)); i <= n && ctx.Err() == nil; i = int(taken.Add(1)) {
				job(i-1, misfit)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

const (
	scoutStream = iota
	chainStream
)

// stream returns the random numbers of one scout or chain.
func stream(seed uint64, kind, index int) *rand.Rand {
	mixed := rand.NewPCG(seed, uint64(2*index+kind))
	return rand.New(rand.NewPCG(mixed.Uint64(), mixed.Uint64()))
}

func fillNormal(dst []float64, random *rand.Rand) {
	for j := range dst {
		dst[j] = random.NormFloat64()
	}
}
