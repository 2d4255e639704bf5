package mcmc

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/jobs"
)

// A Cell names the region that a point lies in. Φ may jump between regions. Several goroutines may call it.
type Cell func(w []float64) uint64

// Temper samples by sequential Monte Carlo, which weighs regions that no chain would cross between. Each Chain is an
// independent population, in random order, that starts as draws of the prior and follows exp(−βΦ − |w|²/2) as β rises
// from 0 to 1. Warmup scales the number of moves at each β. advance is told of Warmup + Draws steps for each.
func (t Target) Temper(ctx context.Context, cell Cell, s Settings, advance func(n int)) ([]Chain, error) {
	const fewestParticles, mostLevels, warmupPerMove = 1000, 100, 125
	chains := make([]Chain, s.Chains)
	err := jobs.Share(ctx, t.Misfits, len(chains), func(misfit Misfit, i int) error {
		p := &population{misfit: misfit, cell: cell, random: stream(s.Seed, chainStream, i), step: 1}
		if err := p.start(max(s.Draws, fewestParticles), t.Dim); err != nil {
			return err
		}
		for level := 1; p.beta < 1 && ctx.Err() == nil; level++ {
			beta := p.nextBeta()
			if level == mostLevels { // only measurements that nothing explains take so long, and the checks refuse them
				beta = 1
			}
			p.resample(beta)
			for move := 0; move*warmupPerMove < max(t.Dim, 4)*s.Warmup && ctx.Err() == nil; move++ {
				p.move()
			}
		}
		chains[i] = p.chain(s.Draws)
		advance(s.Warmup + s.Draws)
		return ctx.Err()
	})
	return chains, err
}

// A population is a sample at one β.
type population struct {
	misfit      Misfit
	cell        Cell
	random      *rand.Rand
	beta, step  float64
	evaluations int
	particles   []State
	// guides are the particles as they were resampled. Their differences are the proposals (ter Braak 2006).
	guides [][]float64
	// byCell has the guides of each cell that has enough of them, and others those of all other cells.
	byCell map[uint64]*[][]float64
	others *[][]float64
}

func (p *population) start(n, dim int) error {
	p.particles, p.evaluations = make([]State, n), n
	for i := range p.particles {
		w := make([]float64, dim)
		fillNormal(w, p.random)
		p.particles[i] = State{W: w, Misfit: p.misfit(nil, w)}
	}
	if !slices.ContainsFunc(p.particles, func(s State) bool { return !math.IsInf(s.Misfit, 1) }) {
		return errNoPrediction
	}
	return nil
}

// weights returns exp(−(beta − β)·Φ) for each particle, over the largest.
func (p *population) weights(beta float64) []float64 {
	least, weights := math.Inf(1), make([]float64, len(p.particles))
	for _, s := range p.particles {
		least = min(least, s.Misfit)
	}
	for i, s := range p.particles {
		if !math.IsInf(s.Misfit, 1) {
			weights[i] = math.Exp(-(beta - p.beta) * (s.Misfit - least))
		}
	}
	return weights
}

// nextBeta goes as far as leaves half the effective sample size.
func (p *population) nextBeta() float64 {
	size := func(beta float64) float64 {
		weights := p.weights(beta)
		return floats.Sum(weights) * floats.Sum(weights) / floats.Dot(weights, weights)
	}
	beta, least := 1.0, size(p.beta)/2
	for size(beta) < least {
		beta = min(p.beta+0.8*(beta-p.beta), math.Nextafter(beta, 0))
	}
	return beta
}

// resample moves to beta by systematic resampling, and takes the guides.
func (p *population) resample(beta float64) {
	const fewestGuides = 20
	weights, n := p.weights(beta), len(p.particles)
	floats.CumSum(weights, weights)
	particles, offset := make([]State, n), 1-p.random.Float64()
	p.guides, p.byCell, p.others = nil, map[uint64]*[][]float64{}, new([][]float64)
	counts := map[uint64]int{}
	for i := range particles {
		at, _ := slices.BinarySearch(weights, (float64(i)+offset)/float64(n)*weights[n-1])
		parent := p.particles[at]
		particles[i] = State{W: slices.Clone(parent.W), Misfit: parent.Misfit}
		p.guides = append(p.guides, parent.W)
		cell := p.cell(parent.W)
		counts[cell]++
		if counts[cell] == fewestGuides {
			p.byCell[cell] = new([][]float64)
		}
	}
	for _, w := range p.guides {
		guides := p.guidesAt(w)
		*guides = append(*guides, w)
	}
	p.particles, p.beta = particles, beta
}

func (p *population) guidesAt(w []float64) *[][]float64 {
	if guides, ok := p.byCell[p.cell(w)]; ok {
		return guides
	}
	return p.others
}

// move makes one Metropolis proposal for each particle, and then tunes the step of the walk.
func (p *population) move() {
	const redraws, jumps = 0.15, 0.15 // the shares of the proposals that are no walk
	proposal, walks, walked := State{W: make([]float64, len(p.guides[0]))}, 1.0, metropolisAcceptance
	for i := range p.particles {
		at, kind := &p.particles[i], p.random.Float64()
		var ratio float64
		switch {
		case kind < redraws:
			ratio = p.redraw(proposal.W, at.W)
		case kind < redraws+jumps:
			ratio = p.shift(proposal.W, at.W, p.guides, 1)
		default:
			ratio = p.shift(proposal.W, at.W, *p.guidesAt(at.W), p.step*(0.25+p.random.Float64()))
			walks++
		}
		if ratio == 0 {
			continue
		}
		p.evaluations++
		proposal.Misfit = p.misfit(nil, proposal.W)
		if p.random.Float64() < ratio*math.Exp(p.beta*(at.Misfit-proposal.Misfit)) {
			*at, proposal = proposal, *at
			if kind >= redraws+jumps {
				walked++
			}
		}
	}
	p.step *= math.Exp(2 * (walked/walks - metropolisAcceptance))
}

// redraw proposes one coordinate from the prior. It returns the Metropolis-Hastings ratio without the likelihood.
func (p *population) redraw(to, from []float64) float64 {
	copy(to, from)
	to[p.random.IntN(len(to))] = p.random.NormFloat64()
	return 1
}

// shift proposes from + scale·(a − b), where a is one of the targets and b a guide of from's own cell. The way back
// swaps a and b, so the proposal must land in a's cell. It returns the ratio as redraw does.
func (p *population) shift(to, from []float64, targets [][]float64, scale float64) float64 {
	own := *p.guidesAt(from)
	if len(own) == 0 {
		return 0
	}
	a, b := targets[p.random.IntN(len(targets))], own[p.random.IntN(len(own))]
	floats.AddScaledTo(to, from, scale, floats.SubTo(to, a, b))
	landed := p.guidesAt(to)
	if landed != p.guidesAt(a) {
		return 0
	}
	return float64(len(own)) / float64(len(*landed)) * math.Exp((floats.Dot(from, from)-floats.Dot(to, to))/2)
}

func (p *population) chain(draws int) Chain {
	c := Chain{W: mat.NewDense(draws, len(p.particles[0].W), nil), Evaluations: p.evaluations, Step: p.step}
	for row, i := range p.random.Perm(len(p.particles))[:draws] {
		c.W.SetRow(row, p.particles[i].W)
		c.Misfit = append(c.Misfit, p.particles[i].Misfit)
	}
	return c
}

var errNoPrediction = errors.New("the model gave no finite prediction at any draw of the prior")
