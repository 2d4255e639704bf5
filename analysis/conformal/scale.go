package conformal

import (
	"math"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// An Estimate is a prediction of one sample of a quantity.
type Estimate struct {
	Values []float64
	// Spread holds the standard deviation of each value over an ensemble's members, and is nil for one model.
	Spread []float64
	// Deviations holds the models' own standard deviation of each value. It is nil or NaN where they have none.
	Deviations []float64
}

// floorShare of a channel's mean is added to each point of a profile, so that no σ rests on an error that was zero, or
// small by chance, in a few rows.
const floorShare = 0.2

// A scale is the σ of each value i of a quantity,
//
//	σ_i = error_i · (1 + |ŷ_i|/size_i) · (1 + mean_j s_j/spread_j) · d_i,
//
// for a prediction ŷ with spread s and deviations d. The profiles error, size and spread are those of |y − ŷ|, |ŷ| and
// s over the shaping rows. A factor that is missing is 1. A vector has only the last two, as its components are ranked
// apart. A field on a mesh has only the last, as its samples have no points in common.
type scale struct {
	channels            int
	error, size, spread []float64
}

func newScale(q quantity.Quantity, ensemble bool) scale {
	s := scale{channels: q.Channels()}
	if q.IsField() {
		s.error, s.size = make([]float64, q.Size()), make([]float64, q.Size())
	}
	if ensemble && !q.IsOnMesh() {
		s.spread = make([]float64, q.Size())
	}
	return s
}

func (s scale) isConstant() bool { return s.error == nil && s.spread == nil }

// add sums one shaping row.
func (s scale) add(truth []float64, e Estimate) {
	for i := range s.error {
		if distance := math.Abs(truth[i] - e.Values[i]); quantity.IsFinite(distance) {
			s.error[i] += distance
		}
		s.size[i] += math.Abs(e.Values[i])
	}
	for i := range s.spread {
		s.spread[i] += e.Spread[i]
	}
}

// settle turns the sums over some rows into profiles.
func (s *scale) settle(rows int) {
	s.error = s.profile(s.error, rows)
	s.size = s.profile(s.size, rows)
	s.spread = s.profile(s.spread, rows)
}

// profile makes the sums positive means, in place. A channel that is zero throughout takes the floor of the smallest
// that is not. If there is none, the profile is nil.
func (s scale) profile(sums []float64, rows int) []float64 {
	floors, least := make([]float64, s.channels), math.Inf(1)
	for i, sum := range sums {
		floors[i%s.channels] += floorShare * sum * float64(s.channels) / float64(len(sums))
	}
	for _, floor := range floors {
		if floor > 0 {
			least = min(least, floor)
		}
	}
	if math.IsInf(least, 1) {
		return nil
	}
	for i := range sums {
		sums[i] = (sums[i] + max(floors[i%s.channels], least)) / float64(rows)
	}
	return sums
}

// fill returns σ, in the memory of dst.
func (s scale) fill(dst []float64, e Estimate) []float64 {
	dst = lists.Resized(dst, len(e.Values))
	disagreement := 1.0
	for i, usual := range s.spread {
		disagreement += e.Spread[i] / (usual * float64(len(s.spread)))
	}
	for i := range dst {
		dst[i] = disagreement
	}
	for i, deviation := range e.Deviations {
		if deviation > 0 {
			dst[i] *= deviation
		}
	}
	for i, usual := range s.error {
		dst[i] *= usual
	}
	for i, usual := range s.size {
		dst[i] *= 1 + math.Abs(e.Values[i])/usual
	}
	return dst
}
