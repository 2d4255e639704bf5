package optimization

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// UsualReach is how many standard deviations a normal parameter of a design may lie from its mean.
const UsualReach = 3

// A Region is where the search may go, as the unit cube of points v. For a bounded parameter v_j is its quantile. For
// a normal one, w_j = reach·(2v_j − 1) is its distance from the mean in standard deviations, and all these
// together keep to the ball ‖w‖ ≤ radius: in many dimensions the cube's corners are nothing like a draw of the prior.
type Region struct {
	space   *response.Space
	priors  []quantity.Prior // of each coordinate
	normals []int
	// fixed lists the coordinates that stay at their medians.
	fixed         []int
	reach, radius float64
}

// NewRegion lets a normal parameter reach so many standard deviations from its mean.
func NewRegion(space *response.Space, reach float64) *Region {
	r := &Region{space: space, reach: reach}
	for j := range space.Dim() {
		r.priors = append(r.priors, space.PriorOf(j))
		if !r.priors[j].IsBounded() && !r.priors[j].IsDiscrete() {
			r.normals = append(r.normals, j)
		}
	}
	if len(r.normals) > 1 { // the ball holds as much of the prior as one parameter's range does
		r.radius = math.Sqrt(distuv.ChiSquared{K: float64(len(r.normals))}.Quantile(math.Erf(r.reach / math.Sqrt2)))
	}
	return r
}

func (r *Region) deviations(v float64) float64 { return r.reach * (2*v - 1) }

// fromQuantiles turns a point of the space's cube into one of the region, in place.
func (r *Region) fromQuantiles(u []float64) {
	r.space.Copula.Correlate(u)
	for j, p := range r.priors {
		if isStretched(p) {
			p.Dim = 1
			p.Quantile(u[j:], u[j:])
			u[j] = (u[j] - p.Low) / (p.High - p.Low)
		}
	}
	for _, j := range r.normals {
		u[j] = min(max(0.5+distuv.UnitNormal.Quantile(u[j])/(2*r.reach), 0), 1)
	}
	r.shrink(u)
}

// parameters fills x, and u with the point's quantiles. A face of the cube gives the prior's bound itself.
func (r *Region) parameters(x, u, v []float64) {
	copy(u, v)
	for _, j := range r.normals {
		u[j] = distuv.UnitNormal.CDF(r.deviations(v[j]))
	}
	r.space.MarginalQuantile(x, u)
	for j, p := range r.priors {
		switch {
		case p.Kind == quantity.Voronoi:
		case p.Kind == quantity.Normal:
			x[j] = p.Mean + p.Std*r.deviations(v[j])
		case p.Kind == quantity.Matern || p.Kind == quantity.LogMatern:
			x[j] = r.deviations(v[j])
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

// Parameters returns those of the point of the region that stands for a point of the cube.
func (r *Region) Parameters(v []float64) []float64 {
	x, inside := make([]float64, len(v)), slices.Clone(v)
	r.shrink(inside)
	r.parameters(x, make([]float64, len(v)), inside)
	return x
}

// Locate undoes Parameters by bisection, for those that rise with their own coordinates.
func (r *Region) Locate(x []float64) []float64 {
	v, u, at := slices.Repeat([]float64{0.5}, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for step := 0.25; step > 1e-6; step /= 2 {
		r.parameters(at, u, v)
		for j := range v {
			v[j] += math.Copysign(step, x[j]-at[j])
		}
	}
	return v
}

// Sample returns n points whose weights make them a sample of the prior. The normal parameters of some are stretched
// by up to widest.
func (r *Region) Sample(n int, widest float64, seed uint64) (points [][]float64, weights []float64, err error) {
	design, err := spreadDesign(n, r.space.Dim(), seed)
	if err != nil {
		return nil, nil, err
	}
	w := make([]float64, len(r.normals))
	for i := range n {
		v := make([]float64, r.space.Dim())
		design(v, i)
		weights = append(weights, widen(lists.Pick(w[:0], v, r.normals), widest, float64(i)/float64(n)))
		for k, j := range r.normals {
			v[j] = distuv.UnitNormal.CDF(min(max(w[k], -r.reach), r.reach))
		}
		r.fromQuantiles(v)
		points = append(points, v)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return points, weights, nil
}

// LogDensity returns that of the prior at v, apart from a constant.
func (r *Region) LogDensity(v []float64) (logarithm float64) {
	for _, j := range r.normals {
		logarithm -= r.deviations(v[j]) * r.deviations(v[j]) / 2
	}
	return logarithm
}

// slopes writes dx_j/dv_j, given the quantiles u of v.
func (r *Region) slopes(slopes, u, v []float64) {
	r.space.Slopes(slopes, u)
	for j, p := range r.priors {
		if isStretched(p) {
			slopes[j] = p.High - p.Low
		}
	}
	for _, j := range r.normals {
		slopes[j] *= 2 * r.reach * distuv.UnitNormal.Prob(r.deviations(v[j]))
	}
	for _, j := range r.fixed {
		slopes[j] = 0
	}
}

// ballExcess returns ‖w‖²/radius² − 1, which is positive outside the ball, or −1 if there is no ball.
func (r *Region) ballExcess(v []float64) float64 {
	sum := 0.0
	for _, j := range r.normals {
		sum += r.deviations(v[j]) * r.deviations(v[j])
	}
	if r.radius == 0 {
		return -1
	}
	return sum/(r.radius*r.radius) - 1
}

// addBallGradient adds weight times the gradient of ballExcess to dv. There must be a ball.
func (r *Region) addBallGradient(dv []float64, weight float64, v []float64) {
	for _, j := range r.normals {
		dv[j] += weight * 4 * r.reach * r.deviations(v[j]) / (r.radius * r.radius)
	}
}

// shrink moves a point outside the ball to just inside it, and the fixed coordinates to their places.
func (r *Region) shrink(v []float64) {
	for _, j := range r.fixed {
		v[j] = 0.5
	}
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
