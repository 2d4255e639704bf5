package proposal

import (
	"cmp"
	"math"
	"slices"

	"fnmflow/analysis/optimization"
	"fnmflow/internal/lists"
)

// An improvement is the expected gain over the best runs, times the chance that the constraints hold. With several
// objectives, the gain is in the volume that the Pareto front covers.
type improvement struct {
	*survey
	objectives []optimization.Objective
	// constraints are the goal's, and then those that keep the usual sign of each denominator.
	constraints []optimization.Constraint
	// denominators has the median of each objective's, or 0, and widths the interquartile range of its cost.
	denominators, widths, reference []float64
	// feasible are the runs that meet the constraints and the bounds of the search.
	feasible []*point
	front    front
	// local is nil unless there is one objective, and runs to fit it to.
	local *localModel
	// localLeads tells that three of every four runs follow it, and not just one.
	localLeads bool
}

func newImprovement(s *survey) *improvement {
	m := &improvement{survey: s, objectives: s.Goal.Objectives(), constraints: slices.Clone(s.Goal.Constraints)}
	for k, o := range m.objectives {
		m.denominators = append(m.denominators, 0)
		if d := o.Denominator; d != nil {
			median := lists.Median(collect(s.pool, func(p *point) float64 { return p.mean[d.At] }))
			m.denominators[k] = cmp.Or(median, 1)
			m.constraints = append(m.constraints, optimization.Constraint{Term: *d, Upper: median < 0})
		}
	}
	m.feasible = m.thatAreFeasible(s.solved)
	if len(s.solved) == 0 { // the model does not record them
		m.feasible = m.thatAreFeasible(s.pool)
	}
	if len(m.objectives) == 1 {
		m.local = s.newLocalModel(m.feasible)
	}
	m.setReference()
	m.setFront()
	return m
}

func (m *improvement) thatAreFeasible(points []*point) []*point {
	bounds := optimization.Goal{Constraints: m.constraints}
	return slices.DeleteFunc(slices.Clone(points), func(p *point) bool {
		return bounds.Broken(p.result) != nil || !m.region.Admits(p.x)
	})
}

// logFeasible returns the logarithm of the chance that the constraints hold.
func (m *improvement) logFeasible(p *point, share float64) (sum float64) {
	for _, c := range m.constraints {
		slack, deviation := m.slack(p, c)
		sum += logChance(slack, share*deviation)
	}
	return sum
}

// costs returns the predicted objectives as values to make least.
func (m *improvement) costs(p *point) []float64 {
	costs := make([]float64, len(m.objectives))
	for k, o := range m.objectives {
		value := o.Value(p.mean)
		if o.Denominator == nil {
			value, _ = m.onScale(value, o.Numerator.At)
		}
		costs[k] = o.Sign() * value
	}
	return costs
}

// setReference puts it a little beyond the ends of the front that is predicted. A single objective has no ends, and
// any feasible run is a gain.
func (m *improvement) setReference() {
	const beyond = 0.2
	candidates := m.thatAreFeasible(slices.Concat(m.solved, m.pool))
	if len(candidates) == 0 || len(m.objectives) == 1 {
		candidates = slices.Concat(m.solved, m.pool)
	}
	if len(m.objectives) > 1 {
		candidates = optimization.NonDominated(candidates, m.costs)
	}
	for k := range m.objectives {
		cost := func(p *point) float64 { return m.costs(p)[k] }
		all, ends := collect(m.pool, cost), collect(candidates, cost)
		slices.Sort(all)
		m.widths = append(m.widths, cmp.Or(all[3*len(all)/4]-all[len(all)/4], 1))
		m.reference = append(m.reference, slices.Max(ends)+beyond*max(slices.Max(ends)-slices.Min(ends), m.widths[k]))
	}
}

func (m *improvement) setFront() {
	m.feasible = optimization.NonDominated(m.feasible, m.costs)
	var costs [][]float64
	for _, p := range m.feasible {
		costs = append(costs, m.costs(p))
	}
	m.front = newFront(costs, m.reference)
}

// bestRuns returns those on the front, or else the one that is likeliest to be feasible.
func (m *improvement) bestRuns() []*point {
	if m.local != nil {
		return append([]*point{m.local.centre}, m.feasible...)
	}
	if len(m.feasible) > 0 || len(m.solved) == 0 {
		return m.feasible
	}
	byChance := func(p, q *point) int { return cmp.Compare(m.logFeasible(p, 1), m.logFeasible(q, 1)) }
	return []*point{slices.MaxFunc(m.solved, byChance)}
}

func (m *improvement) expect(run *point) {
	if !run.isPredicted() {
		return
	}
	feasible := m.thatAreFeasible([]*point{run})
	m.feasible = append(m.feasible, feasible...)
	m.setFront()
	if m.local != nil {
		m.local.expect(run, len(feasible) > 0)
	}
}

// gain returns the mean and the standard deviation of level − cost for one objective. A ratio n/d beats a level where
// level·d − n is positive. That has no pole, so it stands in, over the usual d.
func (m *improvement) gain(p *point, k int, level float64) (mean, deviation float64) {
	o := m.objectives[k]
	n := o.Numerator.At
	if o.Denominator == nil {
		mean, deviation = m.normal(p, n)
		return level - o.Sign()*mean, deviation
	}
	d := o.Denominator.At
	mean = (level*p.mean[d] - o.Sign()*p.mean[n]) / m.denominators[k]
	return mean, math.Hypot(level*p.deviation[d], p.deviation[n]) / math.Abs(m.denominators[k])
}

// chooseLeader takes the local model, unless the surrogate is far surer near the best runs, as it is with a coarse
// solver or many rows behind it.
func (m *improvement) chooseLeader(nearBest []*point) {
	const farSurer = 0.5
	if m.local == nil {
		return
	}
	ratios := collect(nearBest, func(p *point) float64 { return m.costDeviation(p) / m.local.costDeviation(p) })
	ratios = slices.DeleteFunc(ratios, math.IsNaN)
	m.localLeads = len(ratios) == 0 || lists.Median(ratios) > farSurer
}

// costDeviation returns the surrogate's standard deviation of the first objective, in its own units.
func (m *improvement) costDeviation(p *point) float64 {
	o := m.objectives[0]
	if d := o.Denominator; d != nil {
		return math.Hypot(p.deviation[o.Numerator.At], o.Value(p.mean)*p.deviation[d.At]) / math.Abs(p.mean[d.At])
	}
	return p.deviation[o.Numerator.At]
}

// logMerit changes with the number of runs. Most turns heed only a part of the standard deviation, since with all of it
// a few dozen runs never come back from the corners to refine the best.
func (m *improvement) logMerit(p *point, share float64) float64 {
	parts := [...]float64{0.3, 0.7, 1, 0.6}
	turn := len(m.taken) % len(parts)
	if m.local != nil && (turn < len(parts)-1) == m.localLeads {
		mean, deviation := m.local.gain(p)
		return logExcess(mean, parts[turn]*deviation) + m.logFeasible(p, share)
	}
	return m.logExpectedGain(p, parts[turn]*share) + m.logFeasible(p, share)
}

func (m *improvement) logExpectedGain(p *point, share float64) float64 {
	return m.front.logGain(func(k int, level float64) float64 {
		mean, deviation := m.gain(p, k, level)
		return logExcess(mean/m.widths[k], share*deviation/m.widths[k])
	})
}

// remainingAt is the greatest expected gain that the search has met. Without a feasible run, all is still to gain.
func (m *improvement) remainingAt(best *point) float64 {
	if len(m.feasible) == 0 {
		return 1
	}
	return math.Exp(slices.Max(collect(append(slices.Clip(m.pool), best), func(p *point) float64 {
		share := math.Sqrt(m.process.shareLeft(p.z))
		return m.logExpectedGain(p, share) + m.logFeasible(p, share) + m.logWorth(p)
	})))
}
