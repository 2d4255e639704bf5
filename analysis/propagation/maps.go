package propagation

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

const (
	// mapReplicates is below that of a single value, as each holds sums for every point and parameter.
	mapReplicates = 8
	mostMapped    = 1 << 21 // values × parameters
	// A map is read to two digits, which this many pairs give.
	usualMapPairs = 1 << 13
)

// Maps hold statistics at each point of some fields.
type Maps struct {
	MapSummary
	Fields []quantity.Quantity
	// Mesh is nil unless some of the fields lie on one.
	Mesh *sharedmesh.Mesh
	// All has the mean, the standard deviation, the model's error, the first-order indices and the total ones.
	All []Map
}

// A Map is one statistic.
type Map struct {
	Statistic, Parameter string
	// Values has a sample of each field.
	Values [][]float64
}

// A MapSummary is what holds for all points.
type MapSummary struct {
	Summary
	Channels []Channel `json:"mapped_channels"`
	// Parameters names the groups that have indices.
	Parameters []string `json:"parameters,omitempty"`
}

// A Channel sums up the maps of one channel of a field.
type Channel struct {
	Field   int `json:"field"`
	Channel int `json:"channel"`
	// Std and ModelError are root mean squares over the domain. ModelError is 0 if it is unknown.
	Std        float64 `json:"std"`
	ModelError float64 `json:"model_error"`
	// First and Total are each parameter's shares of the variance of the whole channel, ∫V·S / ∫V, and Margin is the
	// same mean of the half widths of the total indices' intervals, for the parameter that has the largest.
	First  []float64 `json:"first,omitempty"`
	Total  []float64 `json:"total,omitempty"`
	Margin float64   `json:"margin"`
}

// RunMaps maps the fields among the surrogate's observables.
func RunMaps(ctx context.Context, surrogate *response.Surrogate, settings Settings) (*Maps, error) {
	m := &Maps{Mesh: surrogate.Mesh()}
	s, err := m.newStudy(surrogate, settings)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.findFarShare(ctx); err != nil {
		return nil, err
	}
	scalings, errors, err := s.surveyFields(ctx)
	if err != nil {
		return nil, err
	}
	sums, err := s.sampleIndices(ctx, scalings, mapReplicates)
	if err != nil {
		return nil, err
	}
	if sums.total[sumCount] == 0 || float64(s.failed.Load()) > s.MostFailed*float64(s.evaluations.Load()) {
		return nil, fmt.Errorf("the model fails in %d of %d evaluations, and maps of the rest would be biased; "+
			"narrow the prior, or accept that with --max-failed", s.failed.Load(), s.evaluations.Load())
	}
	m.describe(s, sums, scalings, errors)
	return m, nil
}

// newStudy chooses every value of the fields.
func (m *Maps) newStudy(surrogate *response.Surrogate, settings Settings) (s *study, err error) {
	var chosen []int
	first := 0
	for _, q := range surrogate.Observables {
		for at := 0; q.IsField() && at < q.Size(); at++ {
			chosen = append(chosen, first+at)
		}
		if q.IsField() {
			m.Fields = append(m.Fields, q)
		}
		first += q.Size()
	}
	groups := groupsOf(surrogate.Space, settings)
	for _, g := range groups {
		m.Parameters = append(m.Parameters, g.Name)
	}
	if groups == nil {
		groups = []response.Group{{}} // the moments come from the sums of a group
	}
	if len(groups)*len(chosen) > mostMapped {
		return nil, fmt.Errorf("%d values and %d parameters make over %d pairs of Sobol indices; "+
			"map fewer fields, or choose fewer parameters with --sobol or --sobol-terms",
			len(chosen), len(groups), mostMapped)
	}
	if settings.SobolPoints == 0 {
		settings.SobolPoints = min(settings.sized(surrogate.Cost, len(groups)).SobolPoints, usualMapPairs)
	}
	settings.Points = 2 * settings.SobolPoints
	s = &study{
		Settings:   settings.sized(surrogate.Cost, len(groups)),
		groups:     groups,
		exchanges:  exchangesOf(surrogate.Space, groups),
		confidence: confidence(settings.Confidence),
	}
	if s.evaluator, err = newEvaluator(surrogate, chosen, s.Threads); err != nil {
		return nil, err
	}
	s.advance = func(int) {}
	if s.Progress != nil {
		s.advance = s.Progress("evaluating", s.SobolPoints*(len(groups)+s.correlatedGroups()+2))
	}
	return s, nil
}

// surveyFields returns a centre for each value, and the root mean square of the model's error there: on the held-out
// runs, or else by its own standard deviations, which may be NaN.
func (s *study) surveyFields(ctx context.Context) (scalings []scaling, errors []float64, err error) {
	values := len(s.chosen)
	points := designOf(1, s.Seed, forPilot, s.Space.Dim(), pilotPoints)
	totals, err := s.sweep(ctx, points, 2*values+1, func(ctx context.Context, w *worker, b block) error {
		y, deviations, err := w.deviate(ctx, w.parameters(b.u))
		for row := 0; row < len(y); row += len(s.Names) {
			if math.IsNaN(y[row]) {
				continue
			}
			for v, at := range s.chosen {
				b.sums[v] += y[row+at]
				b.sums[values+v] += deviations[row+at] * deviations[row+at]
			}
			b.sums[2*values]++
		}
		return err
	})
	sums, count := totals[0], totals[0][2*values]
	for v := range values {
		scalings = append(scalings, scaling{centre: sums[v] / count, unit: 1})
		errors = append(errors, math.Sqrt(sums[values+v]/count))
	}
	if s.Runs != nil {
		errors = lists.Pick(nil, s.Runs.Errors(), s.chosen)
	}
	return scalings, errors, err
}

// describe turns the sums into maps. Where the model's error is as large as the spread, the indices would be those of
// that error, and are NaN.
func (m *Maps) describe(s *study, j jackknife, scalings []scaling, errors []float64) {
	values := len(scalings)
	means, deviations := make([]float64, values), make([]float64, values)
	for v, f := range scalings {
		sums := j.total[v*sobolSums:]
		mean, square := sums[sumValues]/(2*sums[sumCount]), sums[sumSquares]/(2*sums[sumCount])
		means[v], deviations[v] = f.centre+mean, math.Sqrt(max(square-mean*mean, 0))
	}
	m.Summary = Summary{
		Confidence: s.Confidence, Points: s.Points, SobolPoints: s.SobolPoints, Correlated: s.correlationNote(),
		Evaluations: int(s.evaluations.Load()), Failed: int(s.failed.Load()), Far: s.far.share,
	}
	m.warn(s, floats.HasNaN(errors))
	m.add(Mean, "", means)
	m.add(Std, "", deviations)
	m.add(ModelError, "", errors)
	var margins [][][]float64 // [group][field][value]
	for k, statistic := range []string{SobolFirst, SobolTotal} {
		for g, name := range m.Parameters {
			indices, margin := make([]float64, values), make([]float64, values)
			for v := range indices {
				at := (g*values + v) * sobolSums
				e := j.estimate(at, at+sobolSums, func(sums []float64) float64 {
					first, total := indicesOf(sums)
					return [...]float64{first, total}[k]
				})
				indices[v], margin[v] = e.asShare().Value, min(e.Margin(), 1)
				if deviations[v] <= errors[v] {
					indices[v], margin[v] = math.NaN(), math.NaN()
				}
			}
			m.add(statistic, name, indices)
			if statistic == SobolTotal {
				margins = append(margins, m.byField(margin))
			}
		}
	}
	for f, q := range m.Fields {
		for c := range q.Channels() {
			m.Channels = append(m.Channels, m.sumUp(f, c, margins))
		}
	}
}

func (m *Maps) warn(s *study, isErrorUnknown bool) {
	if s.far.share >= notableFarShare {
		m.Warnings = append(m.Warnings, fmt.Sprintf("%v, and the maps take the model at its word there", s.far))
	}
	if isErrorUnknown {
		m.Warnings = append(m.Warnings, "the model stores no residuals, so its error is unknown, and the indices "+
			"may be those of that error; train it again with validation rows, or give --held-out")
	}
	if s.Unread != nil {
		m.Warnings = append(m.Warnings, s.unreadWarning())
	}
	if m.Failed > 0 {
		m.Warnings = append(m.Warnings,
			fmt.Sprintf("the model failed in %d of %d evaluations, which the maps leave out", m.Failed, m.Evaluations))
	}
}

func (m *Maps) add(statistic, parameter string, values []float64) {
	m.All = append(m.All, Map{statistic, parameter, m.byField(values)})
}

func (m *Maps) byField(values []float64) (samples [][]float64) {
	for _, q := range m.Fields {
		samples, values = append(samples, values[:q.Size()]), values[q.Size():]
	}
	return samples
}

func (m *Maps) sumUp(field, channel int, margins [][][]float64) Channel {
	c := Channel{Field: field, Channel: channel}
	weights, deviations := m.Fields[field].Weights(), m.Of(c, Std, "")
	c.Std = math.Sqrt(meanOf(squares(deviations), weights))
	c.ModelError = math.Sqrt(meanOf(squares(m.Of(c, ModelError, "")), weights))
	floats.Mul(weights, squares(deviations))
	for g, name := range m.Parameters {
		c.First = append(c.First, meanOf(m.Of(c, SobolFirst, name), weights))
		c.Total = append(c.Total, meanOf(m.Of(c, SobolTotal, name), weights))
		c.Margin = max(c.Margin, meanOf(m.channelOf(c, margins[g]), weights))
	}
	return c
}

// Of returns a statistic at each point of a channel, or nil.
func (m *Maps) Of(c Channel, statistic, parameter string) []float64 {
	for _, one := range m.All {
		if one.Statistic == statistic && one.Parameter == parameter {
			return m.channelOf(c, one.Values)
		}
	}
	return nil
}

func (m *Maps) channelOf(c Channel, samples [][]float64) (values []float64) {
	for at := c.Channel; at < len(samples[c.Field]); at += m.Fields[c.Field].Channels() {
		values = append(values, samples[c.Field][at])
	}
	return values
}

func squares(values []float64) []float64 {
	return floats.MulTo(make([]float64, len(values)), values, values)
}

// meanOf leaves out NaN, and is 0 if nothing is left.
func meanOf(values, weights []float64) float64 {
	var sum, total float64
	for i, v := range values {
		if !math.IsNaN(v) {
			sum += weights[i] * v
			total += weights[i]
		}
	}
	if total == 0 {
		return 0
	}
	return sum / total
}
