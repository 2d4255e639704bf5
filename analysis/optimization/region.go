package optimization

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/quantity"
)

// normalReach is how many standard deviations a normal parameter may lie from its mean.
const normalReach = 3

// A region is where the search may go, as the unit cube of points v. For a bounded parameter v_j is its quantile. For
// a normal one, w_j = normalReach·(2v_j − 1) is its distance from the mean in standard deviations, and all these
// together keep to the ball ‖w‖ ≤ radius: in many dimensions the cube's corners are nothing like a draw of the prior.
type region struct {
	space   *response.Space
	priors  []quantity.Prior // of each coordinate
	normals []int
	radius  float64
}

func newRegion(space *response.Space) *region {
	r := &region{space: space}
	for j := range space.Dim() {
		r.priors = append(r.priors, space.PriorOf(j))
		if !r.priors[j].IsBounded() && !r.priors[j].IsDiscrete() {
			r.normals = append(r.normals, j)
		}
	}
	if len(r.normals) > 1 { // the ball holds as much of the prior as one parameter's range does
		r.radius = math.Sqrt(distuv.ChiSquared{K: float64(len(r.normals))}.Quantile(math.Erf(normalReach / math.Sqrt2)))
	}
	return r
}

func deviations(v float64) float64 { return normalReach * (2*v - 1) }

// fromQuantiles turns a point of the space's cube into one of the region, in place.
func (r *region) fromQuantiles(u []float64) {
	r.space.Copula.Correlate(u)
	for j, p := range r.priors {
		if isStretched(p) {
			p.Dim = 1
			p.Quantile(u[j:], u[j:])
			u[j] = (u[j] - p.Low) / (p.High - p.Low)
		}
	}
	for _, j := range r.normals {
		u[j] = min(max(0.5+distuv.UnitNormal.Quantile(u[j])/(2*normalReach), 0), 1)
	}
	r.shrink(u)
}

// parameters fills x, and u with the point's quantiles. A face of the cube gives the prior's bound itself.
func (r *region) parameters(x, u, v []float64) {
	copy(u, v)
	for _, j := range r.normals {
		u[j] = distuv.UnitNormal.CDF(deviations(v[j]))
	}
	r.space.MarginalQuantile(x, u)
	for j, p := range r.priors {
		switch {
		case p.Kind == quantity.Voronoi:
		case p.Kind == quantity.Normal:
			x[j] = p.Mean + p.Std*deviations(v[j])
		case p.Kind == quantity.Matern || p.Kind == quantity.LogMatern:
			x[j] = deviations(v[j])
		case !p.IsBounded():
		case v[j] == 0:
			x[j] = p.Low
		case v[j] == 1:
			x[j] = p.High
		case isStretched(p):
			x[j] = p.Low + (p.High-p.Low)*v[j]
		}
	}
}

// slopes writes dx_j/dv_j, given the quantiles u of v.
func (r *region) slopes(slopes, u, v []float64) {
	r.space.Slopes(slopes, u)
	for j, p := range r.priors {
		if isStretched(p) {
			slopes[j] = p.High - p.Low
		}
	}
	for _, j := range r.normals {
		slopes[j] *= 2 * normalReach * distuv.UnitNormal.Prob(deviations(v[j]))
	}
}

// ballExcess returns ‖w‖²/radius² − 1, which is positive outside the ball, or −1 if there is no ball.
func (r *region) ballExcess(v []float64) float64 {
	sum := 0.0
	for _, j := range r.normals {
		sum += deviations(v[j]) * deviations(v[j])
	}
	if r.radius == 0 {
		return -1
	}
	return sum/(r.radius*r.radius) - 1
}

// addBallGradient adds weight times the gradient of ballExcess to dv. There must be a ball.
func (r *region) addBallGradient(dv []float64, weight float64, v []float64) {
	for _, j := range r.normals {
		dv[j] += weight * 4 * normalReach * deviations(v[j]) / (r.radius * r.radius)
	}
}

// shrink moves a point outside the ball to just inside it.
func (r *region) shrink(v []float64) {
	if excess := r.ballExcess(v); excess > 0 {
		for _, j := range r.normals {
			v[j] = 0.5 + (v[j]-0.5)/math.Sqrt(1+excess+1e-9)
		}
	}
}

// A box is the part of the cube that one local search keeps to.
type box struct{ low, high []float64 }

// boxAround returns the part of the cube within reach of a point along each axis.
func boxAround(centre []float64, reach float64) (b box) {
	for _, v := range centre {
		b.low = append(b.low, max(v-reach, 0))
		b.high = append(b.high, min(v+reach, 1))
	}
	return b
}

func (b box) clamp(v []float64) {
	for j := range v {
		v[j] = min(max(v[j], b.low[j]), b.high[j])
	}
}
