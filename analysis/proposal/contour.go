package proposal

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A contour is the criterion for limits. It is the part that a point has in the error of each one's probability:
//
//	Σ_limits √density·σ·exp(−slack²/2w²)/probability,   with w² = (1.5σ)² + blur².
//
// The blur keeps the ridge along the limit wide enough for a search to follow, and the root spreads runs along it.
type contour struct {
	*survey
	// For each limit: the probability of its rarer side, that of a point being put on the wrong side, and the spread.
	probabilities, doubts, widths []float64
}

func newContour(s *survey) *contour {
	const least = 1e-9
	c := &contour{survey: s}
	weights := collect(s.pool, func(p *point) float64 { return p.weight })
	for _, limit := range s.Limits {
		slacks := collect(s.pool, func(p *point) float64 { slack, _ := s.slack(p, limit); return slack })
		chances := collect(s.pool, func(p *point) float64 {
			return distuv.UnitNormal.CDF(standardScore(s.slack(p, limit)))
		})
		probability := stat.Mean(chances, weights)
		for i, chance := range chances {
			chances[i] = min(chance, 1-chance)
		}
		c.probabilities = append(c.probabilities, max(min(probability, 1-probability), least))
		c.doubts = append(c.doubts, stat.Mean(chances, weights))
		c.widths = append(c.widths, max(stat.PopStdDev(slacks, weights), math.SmallestNonzeroFloat32))
	}
	return c
}

func (c *contour) logMerit(p *point, share float64) float64 {
	const caution, blur = 1.5, 0.03
	terms := make([]float64, len(c.Limits))
	for i, limit := range c.Limits {
		slack, deviation := c.slack(p, limit)
		deviation = max(share*deviation/c.widths[i], math.SmallestNonzeroFloat32)
		z := slack / c.widths[i] / math.Hypot(caution*deviation, blur)
		terms[i] = math.Log(deviation/c.probabilities[i]) - z*z/2
	}
	return floats.LogSumExp(terms) + c.region.LogDensity(p.v)/2
}

func (*contour) expect(*point) {}

func (c *contour) remainingAt(*point) float64 {
	return floats.Max(floats.DivTo(make([]float64, len(c.doubts)), c.doubts, c.probabilities))
}
