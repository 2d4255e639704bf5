package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The prior is normal in a kernel's logarithms, with these standard deviations. The log odds of the shares scatter
// about their own mean, which says how nearly additive the response is.
const (
	radialSpread, anovaSpread, noiseSpread = 3, 2, 10
	oddsSpread, meanOddsSpread, usualOdds  = 3, 4, -2
	bendSpread                             = 1.5
)

// centre returns the logarithms that a family's prior is centred on. The ANOVA kernel does not add up the distances of
// the coordinates, so its lengths do not grow with their number.
func (t tuner) centre(family string) []float64 {
	if family != ANOVA {
		return t.usual
	}
	d := t.x.Columns
	logarithms := slices.Concat(t.usual, slices.Repeat([]float64{usualOdds}, d))
	floats.AddConst(math.Log(3/float64(d))/2, logarithms[:d])
	return logarithms
}

// start returns g with the kernel of a family that tuning starts from. The cost is flat where the noise is small, so
// the ANOVA kernel, which can bend through any noise, starts from much more.
func (t tuner) start(g Group, family string) Group {
	g = g.with(family, slices.Concat(t.centre(family), make([]float64, len(g.Bends))))
	if family == ANOVA {
		g.Noise = 0.02
	}
	return g
}

// prior returns −log of its density at the logarithms, and adds the gradient to slope. It keeps lengths that the data
// say little about from running off. It also keeps each above its coordinate's gap: under a shorter one, the levels of
// a sweep would say nothing about what lies between them, and no row could show that to be wrong.
func (t tuner) prior(family string, slope, logarithms []float64) (cost float64) {
	normal := func(distance, spread float64) (derivative float64) {
		cost += distance * distance / (2 * spread * spread)
		return distance / (spread * spread)
	}
	d, centre, spread := t.x.Columns, t.centre(family), float64(radialSpread)
	if family == ANOVA {
		spread = anovaSpread
		odds := logarithms[d+1:][:d]
		mean := stat.Mean(odds, nil)
		ofMean := normal(mean-usualOdds, meanOddsSpread) / float64(d)
		for k, own := range odds {
			slope[d+1+k] += normal(own-mean, oddsSpread) + ofMean
		}
	}
	for k := len(centre); k < len(logarithms); k++ {
		slope[k] += normal(logarithms[k], bendSpread)
	}
	slope[d] += normal(logarithms[d]-centre[d], noiseSpread)
	stiffness := 10 * float64(t.x.Rows)
	for k, shortest := range t.shortest {
		shortfall := max(shortest-logarithms[k], 0)
		cost += math.Log(spread/radialSpread) + stiffness*shortfall*shortfall/2
		slope[k] += normal(logarithms[k]-centre[k], spread) - stiffness*shortfall
	}
	return cost
}
