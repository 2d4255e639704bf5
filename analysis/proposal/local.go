package proposal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/optimization"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A localModel is a Gaussian process of one cost, fitted to what the solver gave at the runs around the best one. A
// surrogate is fitted to be right on average, so the worst runs shape it most. This sees log(cost − least + offset),
// where the best runs do.
type localModel struct {
	*warpedProcess
	coordinates func(x []float64) []float64
	// centre is the best feasible run. best is the least mean at any such run, with those that are expected.
	centre *point
	best   float64
	// unit is the cost that counts as 1 in the process.
	unit float64
}

// newLocalModel returns nil if no run is feasible, if the runs are too few or too alike, or the parameters too many.
func (s *survey) newLocalModel(feasible []*point) *localModel {
	const leastRuns, mostRuns, mostCoordinates, steps = 6, 64, 32, 25
	cost := func(p *point) float64 { return s.Goal.Costs(p.result)[0] }
	hasNone := func(p *point) bool { return !quantity.IsFinite(cost(p)) }
	runs := slices.DeleteFunc(slices.Clone(s.solved), hasNone)
	feasible = slices.DeleteFunc(slices.Clone(feasible), hasNone)
	if len(runs) < leastRuns || len(feasible) == 0 {
		return nil
	}
	m := &localModel{warpedProcess: &warpedProcess{}, coordinates: s.localCoordinates(), best: math.Inf(1)}
	m.centre = feasible[floats.MinIdx(collect(feasible, cost))]
	distances := collect(runs, func(p *point) float64 { return floats.Distance(p.z, m.centre.z, 2) })
	runs = lists.Pick(nil, runs, lists.Order(distances, cmp.Compare)[:min(len(runs), mostRuns)])
	for _, run := range runs {
		m.inputs = append(m.inputs, m.coordinates(run.x))
	}
	m.costs = collect(runs, cost)
	floats.AddConst(-slices.Min(m.costs), m.costs)
	m.unit = lists.Median(slices.Clone(m.costs))
	if !(m.unit > 0) || len(m.inputs[0]) > mostCoordinates {
		return nil
	}
	floats.Scale(1/m.unit, m.costs)

	settings := m.usualSettings()
	optimization.Descend(m, settings, steps)
	m.Value(settings)
	for _, run := range runs {
		if slices.Contains(feasible, run) {
			mean, _ := m.predict(m.coordinates(run.x))
			m.best = min(m.best, mean)
		}
	}
	return m
}

// localCoordinates returns the map that takes the prior to about [−½, ½] along each axis, with an axis for each value
// of a choice. A parameter that cannot be 0 tends to act through its ratios, so it goes part of the way to a logarithm.
func (s *survey) localCoordinates() func(x []float64) []float64 {
	const shift = 0.15
	scales, choices := slices.Clone(s.scales), make([]int, len(s.scales))
	for j, scale := range scales {
		prior := s.surrogate.Space.PriorOf(j)
		switch {
		case prior.Kind == quantity.Choice:
			choices[j] = prior.Size()
		case !scale.logarithmic && prior.IsBounded() && prior.Low > 0:
			scales[j] = scale.shifted(shift * prior.High)
		}
	}
	return func(x []float64) (u []float64) {
		for j, scale := range scales {
			if choices[j] == 0 {
				u = append(u, scale.apply(x[j])/2)
				continue
			}
			oneHot := make([]float64, choices[j])
			oneHot[int(x[j])] = 0.5
			u = append(u, oneHot...)
		}
		return u
	}
}

// gain returns the mean and the standard deviation of how far a point lies below the best.
func (m *localModel) gain(p *point) (mean, deviation float64) {
	mean, deviation = m.predict(m.coordinates(p.x))
	return m.best - mean, deviation
}

// costDeviation returns the standard deviation at a point in the units of the cost.
func (m *localModel) costDeviation(p *point) float64 {
	mean, deviation := m.predict(m.coordinates(p.x))
	return m.unit * math.Exp(m.level+mean) * deviation
}

// expect takes it that a run gives the mean, which leaves the mean as it is everywhere.
func (m *localModel) expect(run *point, isFeasible bool) {
	if gain, _ := m.gain(run); gain > 0 && isFeasible {
		m.best -= gain
	}
	m.add(m.place(m.coordinates(run.x)))
}
