package quantity

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Slope returns the derivative of a component's quantile at u. A Voronoi prior has none.
func (p Prior) Slope(u float64) float64 {
	switch {
	case p.isNormal():
		w := normalQuantile(u)
		_, slope := p.FromNormal(w)
		return slope / distuv.UnitNormal.Prob(w)
	case p.Kind == LogUniform:
		return p.componentQuantile(u) * (math.Log(p.High) - math.Log(p.Low))
	}
	return p.High - p.Low
}

// FromNormal returns a component's quantile at Φ(w), and its derivative in w. Normal components stay exact however far
// out w lies.
func (p Prior) FromNormal(w float64) (x, slope float64) {
	switch {
	case p.Kind == Normal:
		return p.Mean + p.Std*w, p.Std
	case p.isSpectral():
		return w, 1
	}
	u := distuv.UnitNormal.CDF(w)
	return p.componentQuantile(u), p.Slope(u) * math.Exp(-w*w/2) * (1 / (math.Sqrt2 * math.SqrtPi))
}
