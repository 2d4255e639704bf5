package optimization

import (
	"slices"

	"fnmflow/quantity"
)

// searchLevels goes on from the end of a descent, which cannot change a choice or an integer. It gives one of those at
// a time another value and descends again, for as long as that gains.
func (s *localSearch) searchLevels() {
	const mostRounds, leastGain = 20, 100 * margin
	for range mostRounds {
		before := s.best
		for _, j := range s.space.Discrete {
			if s.best.v == nil {
				return
			}
			if slices.Contains(s.fixed, j) {
				continue
			}
			for _, v := range s.otherLevelsOf(s.best.v, j) {
				s.descend(v, true)
			}
		}
		gained := s.best.violation < before.violation-leastGain || s.best.cost < before.cost-leastGain
		if !gained && (s.best.violation == 0) == (before.violation == 0) {
			break
		}
	}
	s.descend(slices.Clone(s.best.v), false)
}

// OtherLevels returns the points that give one choice or integer of v another value.
func (r *Region) OtherLevels(v []float64) (others [][]float64) {
	for _, j := range r.space.Discrete {
		others = append(others, r.otherLevelsOf(v, j)...)
	}
	return others
}

func (r *Region) otherLevelsOf(v []float64, j int) (others [][]float64) {
	for _, level := range otherLevels(r.priors[j], r.priors[j].Level(v[j])) {
		other := slices.Clone(v)
		other[j] = middleOf(r.priors[j], level)
		others = append(others, other)
	}
	return others
}

// otherLevels returns the other values of a choice, or the integers that are a power of 2 away.
func otherLevels(p quantity.Prior, level float64) (others []float64) {
	for i, v := range p.Values.All {
		if v.Value > 0 && float64(i) != level {
			others = append(others, float64(i))
		}
	}
	for step := 1.0; p.Kind == quantity.Integer && step <= p.High-p.Low; step *= 2 {
		others = append(others, max(level-step, p.Low), min(level+step, p.High))
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(others))), func(x float64) bool {
		return x == level
	})
}

// middleOf returns the one coordinate that stands for a level, so that equal designs are equal points.
func middleOf(p quantity.Prior, level float64) float64 {
	from, to := p.Share(level)
	return (from + to) / 2
}

// centreLevels moves each discrete coordinate of v to the middle of its level.
func (s *localSearch) centreLevels(v []float64) {
	for _, j := range s.space.Discrete {
		if v != nil {
			v[j] = middleOf(s.priors[j], s.priors[j].Level(v[j]))
		}
	}
}

// sameChoices reports whether two ends of searches agree in their choices. Nothing lies between two that do not.
func (p *problem) sameChoices(a, b point) bool {
	return !slices.ContainsFunc(p.space.Discrete, func(j int) bool {
		return p.priors[j].Kind == quantity.Choice && a.v[j] != b.v[j]
	})
}

// isStretched reports whether the search spreads a parameter evenly over its bounds, and not by its quantiles, whose
// slope is infinite where the density is 0.
func isStretched(p quantity.Prior) bool {
	return p.IsBounded() && (p.Kind == quantity.Beta || p.Kind == quantity.Triangular ||
		p.Kind == quantity.TruncatedNormal)
}
