package proposal

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Below farTail the normal distribution nearly underflows, and its asymptotic series take over.
const farTail = -25

// standardScore returns mean/deviation, kept finite if that is 0.
func standardScore(mean, deviation float64) float64 {
	return mean / max(deviation, 1e-12*math.Abs(mean), math.SmallestNonzeroFloat32)
}

// logChance returns log P(y > 0) for a normal y.
func logChance(mean, deviation float64) float64 {
	z := standardScore(mean, deviation)
	if z < farTail {
		return distuv.UnitNormal.LogProb(z) - math.Log(-z) + math.Log1p((3/(z*z)-1)/(z*z))
	}
	return math.Log(distuv.UnitNormal.CDF(z))
}

// logExcess returns log E[max(y, 0)] for a normal y, which is log(σ·(φ(z) + z·Φ(z))). Unlike the expectation itself,
// it still has a slope where a gain is all but impossible.
func logExcess(mean, deviation float64) float64 {
	z := standardScore(mean, deviation)
	if z != 0 {
		deviation = mean / z
	}
	if z < farTail {
		return math.Log(deviation/(z*z)) + distuv.UnitNormal.LogProb(z) + math.Log1p((15/(z*z)-3)/(z*z))
	}
	return math.Log(deviation * (distuv.UnitNormal.Prob(z) + z*distuv.UnitNormal.CDF(z)))
}
