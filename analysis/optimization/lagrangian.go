package optimization

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// margin is how far inside each limit the search aims, on the limit's scale. It is above the noise of single precision,
// so the search ends among points that meet the limits with no tolerance.
const margin = 1e-5

// A lagrangian is the augmented Lagrangian of the limits and then the ball, with g_i = excess_i + margin:
//
//	L = cost + Σ_i max(0, λ_i + ρ g_i)² / 2ρ
type lagrangian struct {
	*localSearch
	penalty     float64   // ρ
	multipliers []float64 // λ
	forces      []float64 // max(0, λ_i + ρ g_i) at the last point
}

// descend minimises L, moves λ to the forces, and raises ρ whenever that did too little, until the limits are met.
func (s *localSearch) descend(v []float64, quick bool) {
	const mostRounds, firstPenalty, mostPenalty = 30, 10, 1e9
	steps := 400
	if quick {
		steps = 40
	}
	n := len(s.limits) + 1
	l := lagrangian{s, firstPenalty, make([]float64, n), make([]float64, n)}
	previous := math.Inf(1)
	for range mostRounds {
		minimizeInBox(&l, s.box, v, steps)
		if s.ballExcess(v) > 0 {
			s.visitInside(v)
		}
		if !quantity.IsFinite(l.Value(v)) {
			return
		}
		miss := 0.0 // the largest |g_i| of a limit that pushes
		for i, force := range l.forces {
			miss = max(miss, math.Abs(force-l.multipliers[i])/l.penalty)
		}
		if miss < margin || l.penalty >= mostPenalty {
			s.settle(v, floats.Sum(l.forces))
			return
		}
		l.multipliers = slices.Clone(l.forces)
		if miss > previous/4 {
			l.penalty *= 10
		}
		previous = miss
	}
}

// settle puts the end of a descent on the faces that rounding kept it just short of, and prefers it to a trial point
// that did better only by using up the margin, on which the limits push with that force.
func (s *localSearch) settle(v []float64, force float64) {
	for j := range v {
		if v[j]-s.low[j] < margin {
			v[j] = s.low[j]
		} else if s.high[j]-v[j] < margin {
			v[j] = s.high[j]
		}
	}
	if end := s.visit(v); end.violation == 0 && s.ballExcess(v) <= 0 && end.cost <= s.best.cost+4*margin*(1+force) {
		s.keepLast()
	}
}

func (l *lagrangian) Value(v []float64) float64 {
	at := l.visit(v)
	if !quantity.IsFinite(at.cost) {
		return math.Inf(1)
	}
	sum := at.cost
	for i := range l.forces {
		excess := l.ballExcess(v)
		if i < len(l.limits) {
			excess = l.limits[i].scaledExcess(at.y)
		}
		l.forces[i] = max(0, l.multipliers[i]+l.penalty*(excess+margin))
		sum += l.forces[i] * l.forces[i] / (2 * l.penalty)
	}
	return sum
}

func (l *lagrangian) Gradient(dv, v []float64) {
	if !slices.Equal(v, l.last.v) {
		l.Value(v)
	}
	l.costGradient(l.dy, l.last.y)
	for i, limit := range l.limits {
		l.dy[limit.At] += l.forces[i] * limit.Sign() / limit.scale
	}
	l.pullBack(dv)
	if force := l.forces[len(l.limits)]; force > 0 {
		l.addBallGradient(dv, force, v)
	}
}
