package propagation

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Subset simulation (Au and Beck, 2001) writes a small probability as a product of larger ones. Each level keeps the
// share of its points that is nearest to the event, and Markov chains grow those to a full sample again.
const (
	levelShare = 0.125
	// leastProbability is where it gives up.
	leastProbability = 1e-10
	// simulations is the number of independent ones, whose scatter gives the interval.
	simulations = 16
)

// A rareEvent is what subset simulation found.
type rareEvent struct {
	Estimate
	// far is the share of the event that lies far from the data.
	far         float64
	evaluations int
}

// simulateSubsets estimates the probability of an event in a scenario, or with nil as the model predicts it.
func (s *study) simulateSubsets(ctx context.Context, t Threshold, truth scenario) (rare rareEvent, err error) {
	const leastPoints, mostPoints, mostValues = 128, 1 << 13, 1 << 21
	points := min(s.Points/128, mostPoints, mostValues/(s.Space.Dim()+1))
	if truth != nil {
		points /= 4
	}
	all := make([]simulation, simulations)
	threads, ctx := errgroup.WithContext(ctx)
	for first, w := range s.workers {
		threads.Go(func() error {
			for i := first; i < simulations; i += len(s.workers) {
				random := rand.New(rand.NewPCG(s.Seed, forSubsets+uint64(i)))
				all[i] = simulation{worker: w, event: t, truth: truth, random: random, size: w.Space.Dim() + 1}
				if err := all[i].run(ctx, max(points, leastPoints)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := threads.Wait(); err != nil {
		return rare, err
	}
	var probabilities, farShares []float64
	for _, one := range all {
		probabilities, farShares = append(probabilities, one.probability), append(farShares, one.far)
		rare.evaluations += one.evaluations
	}
	s.evaluations.Add(int64(rare.evaluations))
	if mean, std := stat.MeanStdDev(probabilities, nil); mean > 0 {
		factor := math.Exp(s.confidence.student(simulations) * std / mean / math.Sqrt(simulations))
		rare.Estimate, rare.far = Estimate{mean, mean / factor, mean * factor}, stat.Mean(farShares, probabilities)
	}
	return rare, nil
}

// A simulation is one run of the method. Its points are standard normal: a number for each parameter, and one more
// for the scenario.
type simulation struct {
	*worker
	event  Threshold
	truth  scenario
	random *rand.Rand
	size   int // of a point

	probability, far float64
	evaluations      int
}

func (s *simulation) run(ctx context.Context, n int) error {
	points := make([]float64, n*s.size)
	for i := range points {
		points[i] = s.random.NormFloat64()
	}
	heights, err := s.heights(ctx, points)
	step := 0.6
	for reached := 1.0; err == nil && reached > leastProbability; {
		// Ties decide nothing: the share that a level keeps is counted.
		level := slices.Sorted(slices.Values(heights))[len(heights)-1-int(levelShare*float64(len(heights)))]
		isLast := level >= s.event.sign()*s.event.Level
		var seeds, seedHeights []float64
		for i, height := range heights {
			if isLast && s.event.meets(s.event.sign()*height) || !isLast && height > level {
				seeds, seedHeights = append(seeds, points[i*s.size:][:s.size]...), append(seedHeights, height)
			}
		}
		if reached *= float64(len(seedHeights)) / float64(len(heights)); reached == 0 {
			return nil
		}
		if isLast {
			s.probability, s.far = reached, s.farShare(seeds)
			return nil
		}
		points, heights, err = s.grow(ctx, seeds, seedHeights, level, n, &step)
	}
	return err
}

// grow runs a chain from each seed, until there are about n points above the level. A move is w ← √(1 − s²)·w + s·ξ,
// which keeps the normal distribution in any dimension. The step s adapts, so that about 44% of the moves stay above.
func (s *simulation) grow(ctx context.Context, seeds, seedHeights []float64, level float64, n int, step *float64) (
	points, heights []float64, err error,
) {
	const bestRate = 0.44
	chains, moved := len(seedHeights), make([]float64, len(seeds))
	for turn := 1.0; len(heights)+chains/2 < n; turn++ {
		keep := math.Sqrt(1 - *step**step)
		for i, w := range seeds {
			moved[i] = keep*w + *step*s.random.NormFloat64()
		}
		movedHeights, err := s.heights(ctx, moved)
		if err != nil {
			return nil, nil, err
		}
		rate := 0.0
		for i, height := range movedHeights {
			if height > level {
				copy(seeds[i*s.size:], moved[i*s.size:][:s.size])
				seedHeights[i], rate = height, rate+1/float64(chains)
			}
		}
		*step = min(*step*math.Exp((rate-bestRate)/math.Sqrt(turn)), 1)
		points, heights = append(points, seeds...), append(heights, seedHeights...)
	}
	return points, heights, nil
}

// parametersAt maps points to the parameters, in memory that the next call reuses.
func (s *simulation) parametersAt(points []float64) []float64 {
	const edge = 0x1p-53
	u := s.a[:0]
	for point := range slices.Chunk(points, s.size) {
		for _, w := range point[:s.size-1] {
			u = append(u, min(max(distuv.UnitNormal.CDF(w), edge), 1-edge))
		}
	}
	s.a = u
	return s.parameters(u)
}

// heights returns the value at each point, signed so that the event lies above. It is −Inf where the model fails.
func (s *simulation) heights(ctx context.Context, points []float64) (heights []float64, err error) {
	width, at := len(s.Names), s.chosen[s.event.value]
	for block := range slices.Chunk(points, s.blockRows*s.size) {
		rows := len(block) / s.size
		var y, deviations []float64
		if s.truth == nil {
			y = resize(&s.y, rows*width)
			err = s.model.Values(y, s.parametersAt(block))
		} else {
			y, deviations, err = s.deviate(ctx, s.parametersAt(block))
		}
		if err != nil {
			return nil, err
		}
		for row := range rows {
			value := y[row*width+at]
			if s.truth != nil {
				value = s.truth(value, deviations[row*width+at], block[(row+1)*s.size-1])
			}
			if math.IsNaN(value) {
				value = s.event.sign() * math.Inf(-1)
			}
			heights = append(heights, s.event.sign()*value)
		}
	}
	s.evaluations += len(heights)
	return heights, ctx.Err()
}

// farShare returns the share of some of the points that lies far from the data.
func (s *simulation) farShare(points []float64) (share float64) {
	const most = 64
	n := len(points) / s.size
	count := min(n, most)
	for i := range count {
		if s.model.Excess(s.parametersAt(points[i*n/count*s.size:][:s.size])).Fraction > 0 {
			share++
		}
	}
	return share / float64(count)
}
