package mcmc

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	metropolisAcceptance = 0.25
	// A random walk needs some multiple of the dimension in proposals to cross the posterior.
	proposalsPerDimension = 8
)

// metropolis is a random walk whose proposals, w + step·L·ξ, take on the posterior's covariance (Haario et al. 2001).
// One transition makes many.
type metropolis struct {
	misfit       Misfit
	random       *rand.Rand
	metric       metric
	at, proposal State
	noise        []float64
}

func newMetropolis(misfit Misfit, start State, random *rand.Rand) *metropolis {
	return &metropolis{
		misfit:   misfit,
		random:   random,
		at:       start.clone(),
		proposal: start.clone(),
		noise:    make([]float64, len(start.W)),
	}
}

func (k *metropolis) transition(step float64) (*State, float64, bool) {
	proposals, accepted := proposalsPerDimension*len(k.noise), 0.0
	for range proposals {
		fillNormal(k.noise, k.random)
		k.metric.apply(k.proposal.W, k.noise)
		floats.AddScaledTo(k.proposal.W, k.at.W, step, k.proposal.W)
		k.proposal.Misfit = k.misfit(nil, k.proposal.W)
		probability := math.Exp(min(k.at.potential()-k.proposal.potential(), 0))
		accepted += probability
		if k.random.Float64() < probability {
			k.at, k.proposal = k.proposal, k.at
		}
	}
	return &k.at, accepted / float64(proposals), false
}

// learn adds the covariance of the old proposals to the window's, which keeps it positive definite.
func (k *metropolis) learn(window []State, step float64) float64 {
	dim := len(k.noise)
	if len(window) > 1 {
		positions, _ := stack(window)
		old, covariance := mat.NewDense(dim, dim, nil), mat.NewDense(dim, dim, nil)
		for j := range dim {
			clear(k.noise)
			k.noise[j] = step
			k.metric.apply(old.RawRowView(j), k.noise)
		}
		covariance.Mul(old, old)
		covariance.Add(covariance, covarianceOf(positions))
		if m, ok := metricOf(covariance); ok {
			k.metric = m
		}
	}
	return 1 / math.Sqrt(float64(dim))
}
