package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Row is a solved one. Its outputs come in groups, such as a field's channels, each of which has its own spread.
type Row struct{ Inputs, Outputs [][]float64 }

// A Model returns new slices of its outputs, grouped as a Row's.
type Model func(inputs [][]float64) [][]float64

// HasGaps reports whether some value lies on levels that are far apart.
func (s *Support) HasGaps() bool { return s.gaps != nil }

// Bridge closes the gaps of each value whose levels resolve the response. That takes four levels or more, a model that
// fits the rows, and that in the middle of each gap agrees with the parabolas through the levels around it.
func (s *Support) Bridge(rows []Row, predict Model) {
	const mostMisfit, mostDisagreement = 0.1, 0.05 // over the spread
	spreads, misfits := spreadsOf(rows), make([]float64, len(rows[0].Outputs))
	for _, row := range rows {
		for group, values := range predict(row.Inputs) {
			misfits[group] = math.Hypot(misfits[group], floats.Distance(values, row.Outputs[group], 2))
		}
	}
	isSmall := func(errors []float64, share float64) bool {
		isWithin := func(e, spread float64) bool { return e <= share*spread || spread == 0 }
		return slices.EqualFunc(errors, spreads, isWithin)
	}
	if !isSmall(misfits, mostMisfit) {
		return
	}
	resolves := func(feature int, levels []float64, k int) bool {
		first := min(max(k-1, 0), len(levels)-4)
		for third := first; third < first+4; third++ {
			nodes := [3]float64{levels[k], levels[k+1], levels[third]}
			if third != k && third != k+1 && !isSmall(s.offParabola(rows, predict, feature, nodes), mostDisagreement) {
				return false
			}
		}
		return true
	}
	for feature := range s.values {
		isOwn := func(g gap) bool { return g.feature == feature }
		levels := s.levels(feature)
		resolved, widest := len(levels) >= 4 && slices.ContainsFunc(s.gaps, isOwn), 0.0
		for k := 0; resolved && k+1 < len(levels); k++ {
			width := levels[k+1] - levels[k]
			resolved, widest = width <= 2*resolution || resolves(feature, levels, k), max(widest, width)
		}
		if resolved {
			s.gaps, s.radius = slices.DeleteFunc(s.gaps, isOwn), math.Hypot(s.radius, widest/2)
		}
	}
}

// spreadsOf returns the distance of each group of outputs from its mean, over all the rows.
func spreadsOf(rows []Row) []float64 {
	spreads := make([]float64, len(rows[0].Outputs))
	for group, first := range rows[0].Outputs {
		for j := range first {
			mean := 0.0 // less the first row's value, so that a constant has no spread at all
			for _, row := range rows {
				mean += (row.Outputs[group][j] - first[j]) / float64(len(rows))
			}
			for _, row := range rows {
				spreads[group] = math.Hypot(spreads[group], row.Outputs[group][j]-first[j]-mean)
			}
		}
	}
	return spreads
}

// levels returns the places of a feature in the solved rows, in order, less those that lie close to the one before.
func (s *Support) levels(feature int) (levels []float64) {
	var places []float64
	for _, p := range s.solved.points {
		places = append(places, p[feature])
	}
	slices.Sort(places)
	for _, u := range places {
		if levels == nil || u-levels[len(levels)-1] > resolution/2 {
			levels = append(levels, u)
		}
	}
	return levels
}

// offParabola returns, for each group of outputs, how far the model lies from its own parabola through three places of
// a feature, midway between the first two, over all the rows.
func (s *Support) offParabola(rows []Row, predict Model, feature int, nodes [3]float64) []float64 {
	i := &s.intervals[feature]
	a, b, c := nodes[0], nodes[1], nodes[2]
	t := (a + b) / 2
	lagrange := [3]float64{
		(t - b) * (t - c) / ((a - b) * (a - c)),
		(t - a) * (t - c) / ((b - a) * (b - c)),
		(t - a) * (t - b) / ((c - a) * (c - b)),
	}
	input, position := s.locate(feature)
	distances := make([]float64, len(rows[0].Outputs))
	for _, row := range rows {
		moved := slices.Clone(row.Inputs)
		moved[input] = slices.Clone(moved[input])
		moved[input][position] = i.shift(i.least, t*i.length())
		residuals := predict(moved)
		for k, node := range nodes {
			moved[input][position] = i.shift(i.least, node*i.length())
			for group, values := range predict(moved) {
				floats.AddScaled(residuals[group], -lagrange[k], values)
			}
		}
		for group, values := range residuals {
			distances[group] = math.Hypot(distances[group], floats.Norm(values, 2))
		}
	}
	return distances
}
