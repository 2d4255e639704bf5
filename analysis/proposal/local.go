package proposal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/optimization"
	"fnmflow/internal/lists"
)

// A localModel is a Gaussian process of one cost, fitted to the runs around the best one. A surrogate is fitted to be
// right on average, so the worst runs shape it most. This sees log(cost − least + offset), where the best runs do.
type localModel struct {
	runs  []*point
	costs []float64 // less the least, over the median of that
	*process
	// whitened are the process's values, and variance its own. best is the least value, with those that are expected.
	whitened       []float64
	variance, best float64
}

// newLocalModel returns nil if the runs are too few or too alike, or the parameters too many.
func newLocalModel(runs []*point, centre *point, cost func(*point) float64) *localModel {
	const leastRuns, mostRuns, mostParameters, steps = 6, 64, 32, 20
	distances := collect(runs, func(p *point) float64 { return floats.Distance(p.z, centre.z, 2) })
	m := &localModel{runs: lists.Pick(nil, runs, lists.Order(distances, cmp.Compare)[:min(len(runs), mostRuns)])}
	m.costs = collect(m.runs, cost)
	floats.AddConst(-slices.Min(m.costs), m.costs)
	usual := lists.Median(slices.Clone(m.costs))
	if len(runs) < leastRuns || len(centre.z) > mostParameters || !(usual > 0) {
		return nil
	}
	floats.Scale(1/usual, m.costs)
	settings := slices.Repeat([]float64{0.5}, len(centre.z)+2)
	optimization.Descend(m, settings, steps)
	m.Value(settings)
	m.whitened = m.solve(slices.Clone(m.values[0]))
	m.best = m.values[0][0] // at the centre
	return m
}

// Value fits the process under some settings, and returns −log of their posterior density. They are the logarithms of
// the length scales, of the offset and of the noise, each from 4 standard deviations of its prior below to 4 above.
func (m *localModel) Value(settings []float64) (cost float64) {
	dim := len(settings) - 2
	setting := func(k int, median, spread float64) float64 {
		deviations := 8 * (settings[k] - 0.5)
		cost += deviations * deviations / 2
		return median * math.Exp(spread*deviations)
	}
	offset := setting(dim, 0.5, 0.5)
	m.process = &process{known: len(m.runs), noise: setting(dim+1, 1e-5, 2)}
	for j := range dim {
		m.rates = append(m.rates, 1/setting(j, math.Sqrt(float64(dim)), 0.7))
	}
	values := make([]float64, len(m.runs))
	for i, run := range m.runs {
		values[i] = math.Log(m.costs[i] + offset)
		m.add(run.z)
	}
	jacobian := floats.Sum(values)
	floats.AddConst(-stat.Mean(values, nil)-stat.StdDev(values, nil), values) // far from the runs, expect poor costs
	m.values = [][]float64{values}
	variance, likelihood := m.likelihood()
	m.variance = variance
	return cost + jacobian - likelihood
}

// Gradient takes forward differences.
func (m *localModel) Gradient(slopes, settings []float64) {
	const step = 1e-5
	here := m.Value(settings)
	for k := range settings {
		moved := slices.Clone(settings)
		moved[k] += step
		slopes[k] = (m.Value(moved) - here) / step
	}
}

// gain returns the mean and the standard deviation of how far a point lies below the best.
func (m *localModel) gain(p *point) (mean, deviation float64) {
	w := m.whiten(p.z)
	return m.best - floats.Dot(w[:m.known], m.whitened), math.Sqrt(m.variance * variance(w))
}

// expect takes it that a run gives the mean, which leaves the mean as it is everywhere.
func (m *localModel) expect(run *point, isFeasible bool) {
	if gain, _ := m.gain(run); gain > 0 && isFeasible {
		m.best -= gain
	}
	m.add(run.z)
}
