package support

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The first margins. Each slab then has two, and each shape one.
const (
	ofIntervals = iota
	ofSolved
	ofFailed
	ofSlabs
)

// Limits returns the number of margins.
func (s *Support) Limits() int { return ofSlabs + 2*len(s.slabs) + len(s.shapes) }

// Margins describes the support as constraints for a search. It writes distances in ranges, from −1 up, none of which
// is positive only if the sample is near the data. They leave out the edges at which a search would gain from
// rounding, or risk a failed run.
func (s *Support) Margins(dst []float64, inputs [][]float64) {
	x := s.features(nil, inputs)
	s.margins(dst, make([]float64, len(x)), make([]float64, len(dst)), x)
	for i := range s.shapes {
		dst[len(dst)-len(s.shapes)+i] = s.shapes[i].margin(nil, 0, inputs)
	}
}

// AddGradient adds the gradient of weights·margins to dInputs.
func (s *Support) AddGradient(dInputs [][]float64, weights []float64, inputs [][]float64) {
	x := s.features(nil, inputs)
	dx := make([]float64, len(x))
	s.margins(make([]float64, len(weights)), dx, weights, x)
	s.pullBack(dInputs, inputs, dx, x)
	for i, weight := range weights[len(weights)-len(s.shapes):] {
		s.shapes[i].margin(dInputs, weight, inputs)
	}
}

// margins fills dst, and adds the gradient of weights·dst to dx.
func (s *Support) margins(dst, dx, weights, x []float64) {
	dst[ofIntervals] = s.intervalMargin(dx, weights[ofIntervals], x)
	dst[ofSolved], dst[ofFailed] = -1, -1
	if s.solved.points != nil {
		u := s.place(nil, x)
		nearest, _ := s.solved.nearest(u, false)
		dst[ofSolved] = s.distance(dx, weights[ofSolved], nearest, u, x) - s.radius
		if len(s.failed.points) > 0 {
			const nearer = 8 // solved rows than any failed one
			failed, _ := s.failed.nearest(u, false)
			toSolved := s.distance(dx, weights[ofFailed], s.solved.ranked(u, nearer), u, x)
			dst[ofFailed] = toSolved - s.distance(dx, -weights[ofFailed], failed, u, x)
		}
	}
	for k, b := range s.slabs {
		at, along := ofSlabs+2*k, s.along(b.weights, x)
		dst[at], dst[at+1] = max(b.low-along, -1), max(along-b.high, -1)
		for side, sign := range []float64{-1, 1} {
			if weight := weights[at+side]; weight != 0 && dst[at+side] > -1 {
				floats.AddScaled(dx[:s.values], sign*weight, s.slopes(b.weights, x))
			}
		}
	}
}

// distance returns that from x, whose place is u, to the place of a row, and adds weight times its gradient to dx.
func (s *Support) distance(dx []float64, weight float64, row, u, x []float64) float64 {
	if row == nil { // as x is not finite
		return math.Inf(1)
	}
	distance := math.Sqrt(squaredDistance(u, row))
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
