package proposal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/lists"
)

// A process is a Gaussian process of unit variance with a Matérn 5/2 kernel, which takes its points one at a time.
// It says only how the surrogate's errors are correlated.
type process struct {
	// rates has the inverse of the length scale of each coordinate.
	rates []float64
	noise float64
	// The factor is that of K + noise·I at the points. The surrogate was trained on the first known ones.
	cholesky
	points [][]float64
	known  int
	// values has, for each output, what it is at those points, without its mean and spread.
	values [][]float64
}

func (g *process) correlation(a, b []float64) float64 {
	squares := 0.0
	for j, rate := range g.rates {
		d := rate * (a[j] - b[j])
		squares += d * d
	}
	value, _ := matern(squares)
	return value
}

// whiten returns w = L⁻¹·k, for the correlations k of z. The posterior covariance of a and b is k(a, b) − w_a·w_b.
func (g *process) whiten(z []float64) []float64 {
	k := make([]float64, len(g.points), len(g.points)+1)
	for i, p := range g.points {
		k[i] = g.correlation(z, p)
	}
	return g.solve(k)
}

func squared(x float64) float64 { return x * x }

func variance(w []float64) float64 { return max(1-floats.Dot(w, w), 0) }

func (g *process) add(z []float64) {
	w := g.whiten(z)
	g.points = append(g.points, z)
	g.extend(w, variance(w)+g.noise)
}

// shareLeft returns the share of the surrogate's variance at z that a run there could still remove, once all the
// points are run. That leaves out the noise, so it falls near the runs even for a model whose variance is constant.
func (g *process) shareLeft(z []float64) float64 {
	w := g.whiten(z)
	return max(variance(w), 1e-6*g.noise) / (variance(w[:g.known]) + g.noise)
}

// likelihood returns the most likely variance of the values, and the logarithm of their likelihood under it.
func (g *process) likelihood() (variance, logarithm float64) {
	n := float64(g.known)
	for _, y := range g.values {
		w := g.solve(slices.Clone(y))
		variance += floats.Dot(w, w) / n / float64(len(g.values))
	}
	return variance, -g.halfLogDeterminant(g.known) - n/2*math.Log(variance)
}

// surprises returns the squared error of predicting each known point from the others, over its variance. With
// Q = (K + noise·I)⁻¹, that is (Q·y)_i²/Q_ii.
func (g *process) surprises() []float64 {
	var whitened [][]float64
	for _, y := range g.values {
		whitened = append(whitened, g.solve(slices.Clone(y)))
	}
	squares := make([]float64, g.known)
	for i, column := range g.inverseColumns(g.known) {
		for _, w := range whitened {
			squares[i] += squared(floats.Dot(column, w)) / floats.Dot(column, column)
		}
	}
	return squares
}

// fitProcess takes the proportions of the length scales from the surrogate's slopes, and their size from the
// likelihood of the results of the runs. The noise is its variance there.
func (s *survey) fitProcess(ctx context.Context) error {
	const leastRuns, leastNoise, longest = 4, 1e-9, 9
	rates, err := s.sensitivities(ctx)
	if err != nil {
		return err
	}
	runs := lists.Pick(nil, s.solved, s.random.Perm(len(s.solved))[:min(len(s.solved), MaxRuns)])
	values, noise := s.standardised(runs)
	fit := func(stretch, variance float64) *process {
		g := &process{rates: slices.Clone(rates), known: len(runs), values: values}
		g.noise = min(max(noise/variance, leastNoise), 1)
		floats.Scale(1/stretch, g.rates)
		for _, run := range runs {
			g.add(run.z)
		}
		return g
	}
	s.process = fit(1, 1)
	best := math.Inf(-1)
	for stretch := 0.5; stretch <= longest && len(runs) >= leastRuns && values != nil; stretch *= math.Sqrt2 {
		variance, _ := fit(stretch, 1).likelihood()
		g := fit(stretch, variance)
		if _, likelihood := g.likelihood(); likelihood > best {
			s.process, best = g, likelihood
		}
	}
	for _, run := range s.failed[:min(len(s.failed), MaxRuns)] { // as there is nothing more to learn there
		s.process.add(run.z)
	}
	return ctx.Err()
}

// standardised returns the values that matter and vary at the runs, with no mean and a unit variance, and the least of
// their noise variances.
func (s *survey) standardised(runs []*point) (values [][]float64, noise float64) {
	noise = math.Inf(1)
	for _, at := range s.positions {
		y, squares := make([]float64, len(runs)), make([]float64, len(runs))
		for i, run := range runs {
			_, deviation := s.normal(run, at)
			y[i], _ = s.onScale(run.result[at], at)
			squares[i] = deviation * deviation
		}
		if mean, spread := stat.PopMeanStdDev(y, nil); spread > 1e-12*math.Abs(mean) {
			floats.AddConst(-mean, y)
			floats.Scale(1/spread, y)
			values = append(values, y)
			noise = min(noise, lists.Median(squares)/(spread*spread))
		}
	}
	if values == nil {
		return nil, 1e-4
	}
	return values, noise
}

// sensitivities returns the rates at which a Matérn process has the surrogate's mean squared slopes, 5/3·rate².
// No parameter counts for nothing, since a model of few runs may have missed its effect.
func (s *survey) sensitivities(ctx context.Context) ([]float64, error) {
	const leastShare = 0.03
	dim := len(s.scales)
	bases := s.pool[:min(max(2048/dim, 2), 64, len(s.pool)/2)]
	var moved []*point
	for i, base := range bases {
		for j, other := range s.pool[len(bases)+i].v {
			moved = append(moved, s.towards(base, j, other))
		}
	}
	if err := s.predictAll(ctx, moved); err != nil {
		return nil, err
	}
	rates, steps := make([]float64, dim), make([]float64, dim)
	for _, at := range s.positions {
		spread := stat.PopStdDev(collect(s.pool, func(p *point) float64 { y, _ := s.normal(p, at); return y }), nil)
		for k, p := range moved {
			base, j := bases[k/dim], k%dim
			from, _ := s.normal(base, at)
			to, _ := s.normal(p, at)
			if p.isPredicted() && spread > 1e-12*math.Abs(from) {
				rates[j] += squared((to - from) / spread)
				steps[j] += squared(p.z[j] - base.z[j])
			}
		}
	}
	for j, squares := range steps {
		if squares > 0 {
			rates[j] /= squares
		}
	}
	floor := leastShare * max(stat.Mean(rates, nil), 1/float64(dim))
	for j, squaredSlope := range rates {
		rates[j] = math.Sqrt(0.6 * (squaredSlope + floor))
	}
	return rates, nil
}

// towards moves one coordinate of a point some way to a target, or all the way if its parameter takes steps.
func (s *survey) towards(from *point, j int, target float64) *point {
	const part = 0.2
	v := slices.Clone(from.v)
	v[j] += part * (target - v[j])
	if near := s.pointAt(v); near.x[j] != from.x[j] {
		return near
	}
	v[j] = target
	return s.pointAt(v)
}
