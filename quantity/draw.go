package quantity

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Draw writes sample index of the random design to dst, [Dim].
func (p Prior) Draw(dst []float64, seed, index uint64) {
	u := make([]float64, p.Dim)
	randomPoint(u, seed, index)
	p.Quantile(dst, u)
}

// Quantile maps a point u of the unit cube, [Dim], to the parameters dst, [Dim], so that uniform points follow the
// prior. Component j depends on u[j] alone and increases with it, except in a Voronoi prior, where five make a site.
func (p Prior) Quantile(dst, u []float64) {
	if p.Kind != Voronoi {
		p.componentQuantiles(dst[:p.Dim], u)
		return
	}
	sites := p.Dim / 5
	for s := range sites {
		site := u[5*s:]
		dst[2*s], dst[2*s+1] = site[0], site[1]
		var eigenvalues [2]float64
		p.componentQuantiles(eigenvalues[:], site[2:])
		first, second := eigenvalues[0], eigenvalues[1]
		sin, cos := math.Sincos(math.Pi * site[4])
		a := dst[2*sites+3*s:]
		a[0] = first*cos*cos + second*sin*sin
		a[1] = (first - second) * cos * sin
		a[2] = first*sin*sin + second*cos*cos
	}
}

// componentQuantiles fills dst from as many values of u. The switch is outside the loops, for speed.
func (p Prior) componentQuantiles(dst, u []float64) {
	u = u[:len(dst)]
	switch p.Kind {
	case TruncatedNormal, LogNormal, Weibull, Gumbel, Beta, Triangular:
		d := p.distribution()
		for j, v := range u {
			dst[j] = d.Quantile(inside(v))
		}
	case Integer, Choice:
		for j, v := range u {
			dst[j] = p.Level(v)
		}
	case LogUniform:
		logLow, logHigh := math.Log(p.Low), math.Log(p.High)
		for j, v := range u {
			dst[j] = min(max(math.Exp(logLow+(logHigh-logLow)*v), p.Low), p.High)
		}
	case Normal:
		for j, v := range u {
			dst[j] = p.Mean + p.Std*normalQuantile(v)
		}
	case Matern, LogMatern:
		for j, v := range u {
			dst[j] = normalQuantile(v)
		}
	case Constant:
		for j := range dst {
			dst[j] = p.Mean
		}
	default:
		for j, v := range u {
			dst[j] = min(p.Low+(p.High-p.Low)*v, p.High)
		}
	}
}

// normalQuantile stays finite on the faces of the cube, at 8.2 standard deviations.
func normalQuantile(u float64) float64 { return distuv.UnitNormal.Quantile(inside(u)) }

// Slope returns the derivative of a component's quantile at u. It is 0 for a discrete prior, and a Voronoi prior has
// none.
func (p Prior) Slope(u float64) float64 {
	switch d := p.distribution(); {
	case d != nil:
		return slopeOf(d, u)
	case p.IsDiscrete():
		return 0
	case p.Kind == Normal:
		return p.Std / distuv.UnitNormal.Prob(normalQuantile(u))
	case p.isSpectral():
		return 1 / distuv.UnitNormal.Prob(normalQuantile(u))
	case p.Kind == LogUniform:
		var x [1]float64
		p.componentQuantiles(x[:], []float64{u})
		return x[0] * (math.Log(p.High) - math.Log(p.Low))
	}
	return p.High - p.Low
}

// FromNormal writes the Quantile of Φ(w) to x, so that standard normal points follow the prior, and dx_j/dw_j to
// slopes. All are [Dim]. Normal and log-normal components stay exact however far out w lies. For a Voronoi prior,
// slopes is only scratch space.
func (p Prior) FromNormal(x, slopes, w []float64) {
	x, slopes, w = x[:p.Dim], slopes[:p.Dim], w[:p.Dim]
	if p.isNormal() {
		for j, v := range w {
			if p.Kind == Normal {
				x[j], slopes[j] = p.Mean+p.Std*v, p.Std
			} else {
				x[j], slopes[j] = v, 1
			}
		}
		return
	}
	if p.Kind == LogNormal {
		d := p.logNormal()
		for j, v := range w {
			x[j] = math.Exp(d.Mu + d.Sigma*v)
			slopes[j] = d.Sigma * x[j]
		}
		return
	}
	for j, v := range w {
		slopes[j] = distuv.UnitNormal.CDF(v)
	}
	p.Quantile(x, slopes)
	if p.distribution() != nil || p.IsDiscrete() {
		for j, v := range w {
			slopes[j] = p.Slope(slopes[j]) * distuv.UnitNormal.Prob(v)
		}
		return
	}
	width, logarithmic := p.High-p.Low, p.Kind == LogUniform
	if logarithmic {
		width = math.Log(p.High) - math.Log(p.Low)
	}
	for j, v := range w {
		byU := width
		if logarithmic {
			byU *= x[j]
		}
		slopes[j] = byU * math.Exp(-v*v/2) * (1 / (math.Sqrt2 * math.SqrtPi))
	}
}
