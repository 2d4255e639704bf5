package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Row is a solved one. Its outputs come in groups, such as a field's channels, each of which has its own spread.
type Row struct{ Inputs, Outputs [][]float64 }

// HasGaps reports whether some value lies on levels that are far apart.
func (s *Support) HasGaps() bool { return s.gaps != nil }

// Bridge closes the gaps of each value whose levels resolve the response. That takes four levels or more, a model that
// fits the rows, and that in the middle of each gap agrees with the parabolas through the levels around it.
// predict returns the model's outputs, grouped as the rows'.
func (s *Support) Bridge(rows []Row, predict func(inputs [][]float64) [][]float64) {
	const mostMisfit, mostDisagreement = 0.1, 0.05 // over the spread
	spreads, misfits := spreadsOf(rows), make([]float64, len(rows[0].Outputs))
	for _, row := range rows {
		for group, values := range predict(row.Inputs) {
			misfits[group] = math.Hypot(misfits[group], floats.Distance(values, row.Outputs[group], 2))
		}
	}
	isSmall := func(errors []float64, share float64) bool {
		return slices.EqualFunc(errors, spreads, func(e, spread float64) bool { return e <= share*spread || spread == 0 })
	}
	if !isSmall(misfits, mostMisfit) {
		return
	}
	for feature := range s.values {
		levels := s.levels(feature)
		resolved, widest := len(levels) >= 4, 0.0
		for k := 0; resolved && k+1 < len(levels); k++ {
			first := min(max(k-1, 0), len(levels)-4)
			for third := first; third < first+4; third++ {
				if third != k && third != k+1 {
					nodes := [3]float64{levels[k], levels[k+1], levels[third]}
					resolved = resolved && isSmall(s.offParabola(rows, predict, feature, nodes), mostDisagreement)
				}
			}
			widest = max(widest, (s.intervals[feature].warp(levels[k+1])-s.intervals[feature].warp(levels[k]))*s.scales[feature])
		}
		if resolved {
			s.gaps = slices.DeleteFunc(s.gaps, func(g gap) bool { return g.feature == feature })
			s.radius = math.Hypot(s.radius, widest/2)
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

// levels returns the ends of a feature's range and of its gaps, in order, less those that lie close to the one before.
func (s *Support) levels(feature int) []float64 {
	i := &s.intervals[feature]
	levels := []float64{i.least}
	add := func(level float64) {
		if i.warp(level)-i.warp(levels[len(levels)-1]) > resolution*i.length() {
			levels = append(levels, level)
		}
	}
	for _, g := range s.gaps {
		if g.feature == feature {
			add(g.below)
			add(g.above)
		}
	}
	add(i.greatest)
	return levels
}

// offParabola returns, for each group of outputs, how far the model lies from its own parabola through three values of
// a feature, midway between the first two, over all the rows.
func (s *Support) offParabola(rows []Row, predict func([][]float64) [][]float64, feature int, nodes [3]float64) []float64 {
	i := &s.intervals[feature]
	a, b, c := i.warp(nodes[0]), i.warp(nodes[1]), i.warp(nodes[2])
	t := (a + b) / 2
	lagrange := [3]float64{(t - b) * (t - c) / (a - b) / (a - c), (t - a) * (t - c) / (b - a) / (b - c), (t - a) * (t - b) / (c - a) / (c - b)}
	input, position := s.locate(feature)
	distances := make([]float64, len(rows[0].Outputs))
	for _, row := range rows {
		moved := slices.Clone(row.Inputs)
		moved[input] = slices.Clone(moved[input])
		moved[input][position] = i.shift(nodes[0], t-a)
		residuals := predict(moved)
		for k, node := range nodes {
			moved[input][position] = node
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
