package support

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The first margins. Each slab then has two.
const (
	ofIntervals = iota
	ofSolved
	ofFailed
	ofSlabs
)

// Limits returns the number of margins.
func (s *Support) Limits() int { return ofSlabs + 2*len(s.slabs) }

// Margins describes the support as constraints for a search. It writes distances in ranges, from −1 up, none of which
// is positive only if the sample is near the data. They leave out the edges at which a search would gain from
// rounding, or risk a failed run.
func (s *Support) Margins(dst []float64, inputs [][]float64) {
	x := s.features(nil, inputs)
	s.margins(dst, make([]float64, len(x)), make([]float64, len(dst)), x)
}

// AddGradient adds the gradient of weights·margins to dInputs.
func (s *Support) AddGradient(dInputs [][]float64, weights []float64, inputs [][]float64) {
	x := s.features(nil, inputs)
	dx := make([]float64, len(x))
	s.margins(make([]float64, len(weights)), dx, weights, x)
	s.pullBack(dInputs, inputs, dx, x)
}

// margins fills dst, and adds the gradient of weights·dst to dx.
func (s *Support) margins(dst, dx, weights, x []float64) {
	dst[ofIntervals] = s.intervalMargin(dx, weights[ofIntervals], x)
	dst[ofSolved], dst[ofFailed] = -1, -1
	if s.solved.points != nil {
		// A sample keeps to where solved rows are four times as dense as failed ones.
		caution := math.Pow(4, -1/float64(s.values))
		toSolved := s.distance(dx, weights[ofSolved]+weights[ofFailed], &s.solved, x)
		dst[ofSolved] = toSolved - s.radius
		if len(s.failed.points) > 0 {
			dst[ofFailed] = toSolved - caution*s.distance(dx, -caution*weights[ofFailed], &s.failed, x)
		}
	}
	for k, b := range s.slabs {
		at, along := ofSlabs+2*k, s.along(b.weights, x)
		dst[at], dst[at+1] = max(b.low-along, -1), max(along-b.high, -1)
		floats.AddScaled(dx[:s.values], weights[at+1]-weights[at], s.slopes(b.weights, x))
	}
}

// distance returns that from x to a tree's nearest point, and adds weight times its gradient to dx.
func (s *Support) distance(dx []float64, weight float64, t *tree, x []float64) float64 {
	u := s.place(nil, x)
	row, distance := t.nearest(u, false)
	for j := range row {
		if distance > 0 {
			dx[j] += weight * (u[j] - row[j]) / distance * s.scales[j] * s.intervals[j].slope(x[j])
		}
	}
	return distance
}

// intervalMargin returns the signed distance to the intervals less their gaps, with the corners rounded so that it is
// smooth where several features are at their ends. It adds weight times its gradient to dx.
func (s *Support) intervalMargin(dx []float64, weight float64, x []float64) float64 {
	const corner = 1e-3
	squares, slopes := 0.0, make([]float64, len(x))
	pass := func(j int, end, sign float64) {
		i, unit := &s.intervals[j], s.unit(j)
		if unit == 0 {
			return
		}
		if beyond := sign*(i.warp(x[j])-i.warp(end))/unit + corner; beyond > 0 {
			squares += beyond * beyond
			slopes[j] += beyond * sign * i.slope(x[j]) / unit
		}
	}
	for j := range x {
		pass(j, s.intervals[j].low, -1)
		pass(j, s.intervals[j].high, 1)
	}
	for _, g := range s.gaps {
		switch v, middle := x[g.feature], (g.low+g.high)/2; {
		case g.below < v && v <= middle:
			pass(g.feature, g.low, 1)
		case middle < v && v < g.above:
			pass(g.feature, g.high, -1)
		}
	}
	if squares > 0 {
		floats.AddScaled(dx, weight/math.Sqrt(squares), slopes)
	}
	return math.Sqrt(squares) - corner
}
