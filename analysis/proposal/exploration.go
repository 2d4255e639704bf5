package proposal

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// An exploration picks the point c of the pool that most lowers the variance over all its points p:
//
//	gain(c) = Σ_p weight_p·cov(p, c)² / (cov(c, c) + noise).
//
// The weights turn the process's variance into the surrogate's, and raise it where runs surprised the process. So runs
// gather at a local feature, which the variance of a stationary model knows nothing of.
type exploration struct {
	*survey
	whitened, covariances [][]float64 // of the pool
	weights               []float64
}

func newExploration(s *survey) *exploration {
	const leastSurprise = 0.05
	e, g := &exploration{survey: s}, s.process
	surprises := g.surprises()
	usual := stat.Mean(surprises, nil)
	for i, p := range s.pool {
		w := g.whiten(p.z)
		e.whitened = append(e.whitened, w)
		e.covariances = append(e.covariances, make([]float64, len(s.pool)))
		for k, other := range s.pool[:i+1] {
			covariance := g.correlation(p.z, other.z) - floats.Dot(w, e.whitened[k])
			e.covariances[i][k], e.covariances[k][i] = covariance, covariance
		}
		weight := 0.0
		for _, at := range s.positions {
			weight += squared(p.deviation[at] / s.spreads[at])
		}
		weight /= variance(w[:g.known]) + g.noise
		if usual > 0 {
			weight *= leastSurprise + g.interpolate(surprises, p.z)/usual
		}
		e.weights = append(e.weights, weight*math.Exp(s.logWorth(p)))
	}
	return e
}

// interpolate returns Shepard's mean at z of a value for each known point.
func (g *process) interpolate(values, z []float64) float64 {
	weights := make([]float64, len(values))
	for i := range weights {
		weights[i] = closeness(z, g.points[i])
	}
	return stat.Mean(values, weights)
}

func (e *exploration) next(ctx context.Context) (best *point, err error) {
	most := math.Inf(-1)
	for c, covariances := range e.covariances {
		gain := math.SmallestNonzeroFloat32
		for p, covariance := range covariances {
			gain += e.weights[p] * covariance * covariance
		}
		if merit := math.Log(gain/(max(covariances[c], 0)+e.process.noise)) + e.logWorth(e.pool[c]); merit > most {
			best, most = e.pool[c], merit
		}
	}
	return best, ctx.Err()
}

// expect takes the run's part out of the covariances.
func (e *exploration) expect(run *point) {
	w := e.process.whiten(run.z)
	part := make([]float64, len(e.pool))
	for i, p := range e.pool {
		covariance := e.process.correlation(p.z, run.z) - floats.Dot(w, e.whitened[i])
		part[i] = covariance / math.Sqrt(variance(w)+e.process.noise)
		e.whitened[i] = append(e.whitened[i], part[i])
	}
	for i, covariances := range e.covariances {
		floats.AddScaled(covariances, -part[i], part)
	}
}

// remaining is the root mean square of the standard deviation over the spread, for the worst value that varies.
func (e *exploration) remaining() (worst float64) {
	for _, at := range e.positions {
		deviations := collect(e.pool, func(p *point) float64 { return p.deviation[at] })
		values := collect(e.pool, func(p *point) float64 { return p.mean[at] })
		if floats.Min(values) < floats.Max(values) {
			worst = max(worst, floats.Norm(deviations, 2)/math.Sqrt(float64(len(e.pool)))/e.spreads[at])
		}
	}
	return worst
}
