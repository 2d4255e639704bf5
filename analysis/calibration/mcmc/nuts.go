package mcmc

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

const (
	// A trajectory has at most 2^mostDoublings steps, or 2^earlyDoublings while there is no metric to make them count.
	mostDoublings, earlyDoublings = 10, 5
	divergentEnergy               = 1000
)

// noUTurn is the No-U-Turn sampler with multinomial choice of the next state (Betancourt 2017), for
//
//	H = Φ(w) + |w|²/2 + |p|²/2,    dw/dt = L·p,    dp/dt = −L·(∇Φ + w).
type noUTurn struct {
	misfit    Misfit
	random    *rand.Rand
	metric    metric
	doublings int
	// whole is the trajectory so far, whose choice is the chain's state. spare[k] has room for 2^k steps.
	whole   subtree
	spare   [mostDoublings]subtree
	added   subtree
	ends    [2]particle
	scratch []float64

	// These describe the transition under way.
	energy, accepted, tried float64
	diverged                bool
}

type particle struct {
	State
	p, force []float64 // force is L·(∇Φ + w)
}

// A subtree is some consecutive steps of a trajectory.
type subtree struct {
	choice State
	// first and last are the momenta at its ends, in the order of integration, and sum adds all its momenta.
	first, last, sum []float64
	logWeight        float64
}

func newNoUTurn(misfit Misfit, start []float64, random *rand.Rand) *noUTurn {
	vector := func() []float64 { return make([]float64, len(start)) }
	newSubtree := func() subtree {
		return subtree{choice: newState(len(start)), first: vector(), last: vector(), sum: vector()}
	}
	k := &noUTurn{
		misfit:    misfit,
		random:    random,
		doublings: earlyDoublings,
		whole:     newSubtree(),
		added:     newSubtree(),
		scratch:   vector(),
	}
	for i := range k.spare {
		k.spare[i] = newSubtree()
	}
	for i := range k.ends {
		k.ends[i] = particle{newState(len(start)), vector(), vector()}
	}
	at := &k.whole.choice
	copy(at.W, start)
	at.Misfit = misfit(at.gradient, at.W)
	return k
}

func (q *particle) energy() float64 { return q.Misfit + (floats.Dot(q.W, q.W)+floats.Dot(q.p, q.p))/2 }

// launch puts both ends at the chain's state, with one fresh momentum.
func (k *noUTurn) launch() {
	fillNormal(k.ends[0].p, k.random)
	copy(k.ends[1].p, k.ends[0].p)
	for i := range k.ends {
		k.ends[i].set(&k.whole.choice)
		k.updateForce(&k.ends[i])
	}
	k.energy = k.ends[0].energy()
	k.accepted, k.tried, k.diverged = 0, 0, false
}

func (k *noUTurn) updateForce(q *particle) {
	k.metric.apply(q.force, floats.AddTo(k.scratch, q.gradient, q.W))
}

// leapfrog takes one step and returns the energy lost since the launch.
func (k *noUTurn) leapfrog(q *particle, step float64) float64 {
	floats.AddScaled(q.p, -step/2, q.force)
	k.metric.apply(k.scratch, q.p)
	floats.AddScaled(q.W, step, k.scratch)
	if q.Misfit = k.misfit(q.gradient, q.W); math.IsInf(q.Misfit, 1) {
		return math.Inf(-1)
	}
	k.updateForce(q)
	floats.AddScaled(q.p, -step/2, q.force)
	return k.energy - q.energy()
}

func (k *noUTurn) transition(step float64) (*State, float64, bool) {
	k.launch()
	k.whole.start(&k.ends[0], 0)
	growing := 0
	for depth := range k.doublings {
		if k.random.IntN(2) == 1 { // grow from the other end
			growing, step = 1-growing, -step
			k.whole.first, k.whole.last = k.whole.last, k.whole.first
		}
		if !k.build(&k.added, &k.ends[growing], depth, step) {
			break
		}
		// Favouring the new half leaves the distribution as it is, and moves farther.
		if k.random.Float64() < math.Exp(k.added.logWeight-k.whole.logWeight) {
			k.whole.choice.set(&k.added.choice)
		}
		if !k.whole.join(&k.added) {
			break
		}
	}
	return &k.whole.choice, k.accepted / max(k.tried, 1), k.diverged
}

// build moves an end 2^depth steps, describes them in s, and reports whether they can be used.
func (k *noUTurn) build(s *subtree, end *particle, depth int, step float64) bool {
	if depth == 0 {
		logWeight := k.leapfrog(end, step)
		if math.IsInf(end.Misfit, 1) { // the edge of the support says nothing about the step
			return false
		}
		k.tried++
		if !(logWeight > -divergentEnergy) {
			k.diverged = true
			return false
		}
		k.accepted += math.Exp(min(logWeight, 0))
		s.start(end, logWeight)
		return true
	}
	next := &k.spare[depth-1]
	if !k.build(s, end, depth-1, step) || !k.build(next, end, depth-1, step) || !s.join(next) {
		return false
	}
	if k.random.Float64() < math.Exp(next.logWeight-s.logWeight) {
		s.choice, next.choice = next.choice, s.choice
	}
	return true
}

func (s *subtree) start(q *particle, logWeight float64) {
	s.choice.set(&q.State)
	copy(s.first, q.p)
	copy(s.last, q.p)
	copy(s.sum, q.p)
	s.logWeight = logWeight
}

// join appends next, but for its choice. It reports whether the two make no U-turn, together or across their seam.
func (s *subtree) join(next *subtree) bool {
	onward := func(sum, more, from, to []float64) bool {
		return floats.Dot(sum, from)+floats.Dot(more, from) > 0 && floats.Dot(sum, to)+floats.Dot(more, to) > 0
	}
	straight := onward(s.sum, next.sum, s.first, next.last) &&
		onward(s.sum, next.first, s.first, next.first) && onward(next.sum, s.last, s.last, next.last)
	floats.Add(s.sum, next.sum)
	s.last, next.last = next.last, s.last
	s.logWeight = floats.LogSumExp([]float64{s.logWeight, next.logWeight})
	return straight
}

func (k *noUTurn) learn(window []State, _ float64) float64 {
	if len(window) > 0 {
		if m, ok := fitMetric(window); ok {
			k.metric = m
		}
		k.doublings = min(k.doublings+2, mostDoublings)
	}
	// The first step is the longest power of two over which the energy holds.
	step := 1.0
	for {
		k.launch()
		if step <= 1e-12 || math.Abs(k.leapfrog(&k.ends[0], step)) < 1 {
			return step
		}
		step /= 2
	}
}
