package surrogate

import (
	"math"
	"slices"

	"fnmflow/analysis/conformal"
	"fnmflow/fnm/uncertainty"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// HasResiduals reports whether every member stores the validation residuals of a result, which size its deviations.
func (s *Surrogate) HasResiduals(result int) bool {
	return !slices.ContainsFunc(s.Chains, func(c *Chain) bool { return !c.hasResiduals(c.results[result]) })
}

// hasResiduals asks of a formula that all the predictions that it reads have some.
func (c *Chain) hasResiduals(at int) bool {
	t := c.steps[at]
	if t.Formula == nil {
		return c.scores(at) != nil
	}
	lacks := func(operand int) bool { return c.steps[operand].given < 0 && c.scores(operand) == nil }
	return t.IsVector() && !slices.ContainsFunc(t.fields, lacks)
}

// scores returns the stored residuals of a step, in the model's order of channels, or nil.
func (c *Chain) scores(at int) *uncertainty.Scores {
	t := c.steps[at]
	scores := c.Residuals[t.Declared.Column]
	isOther := t.Observer != nil && (t.Alternative || Index(c.Outputs, t.Declared.Column) >= 0)
	if scores == nil || isOther || scores.Channels != t.Channels() {
		return nil
	}
	return scores
}

// Scales returns those of a result's channels, which turn its standard deviations into bounds. They are linear for an
// observable, and wherever the members differ.
func (s *Surrogate) Scales(result int) (scales []uncertainty.Scale) {
	for k, c := range s.Chains {
		t := c.steps[c.results[result]]
		own := make([]uncertainty.Scale, t.Channels())
		if output := Index(c.Outputs, t.Name); output >= 0 && t.Observer == nil {
			own = quantity.Arrange(c.outputs.fromModel[output], c.Scales(output))
		}
		if k == 0 {
			scales = own
		}
		for i, scale := range own {
			scales[i].Positive = scales[i].Positive && scale.Positive
			if scale.Kind != scales[i].Kind {
				scales[i].Kind = ""
			}
		}
	}
	return scales
}

// Multiples returns, for each component of a vector result that HasResiduals, the number of standard deviations that
// holds the truth with a probability. For an ensemble it is the members' mean.
func (s *Surrogate) Multiples(result int, coverage float64) []float64 {
	multiples := make([]float64, s.Results[result].Channels())
	for _, c := range s.Chains {
		for channel, multiple := range c.multiples(c.results[result], coverage) {
			multiples[channel] += multiple / float64(len(s.Chains))
		}
	}
	return multiples
}

func (c *Chain) multiples(at int, coverage float64) []float64 {
	if c.steps[at].Formula != nil {
		return c.formulaMultiples(c.steps[at], coverage)
	}
	scores := c.scores(at)
	own := scores.Factors()
	for channel, factor := range own {
		if factor > 0 {
			own[channel] = conformal.Quantile(scores.Sizes(channel), coverage) / factor
		}
	}
	return quantity.Arrange(c.orderOf(c.steps[at].Declared.Column), own)
}

// PredictWithDeviations is Predict with the Deviations of the results, those on axes only if fields is set.
//
// A Gaussian process's grow away from its rows, and another model's are constant on the scale on which it learned.
// An observable's follow those of the model's outputs as a whole, and a formula's those of what it reads. An ensemble
// has the root mean square of its members', or their spread where that is larger. They are NaN for a model with neither
// residuals nor a variance of its own.
func (s *Surrogate) PredictWithDeviations(fields bool) (*Prediction, error) {
	for _, c := range s.Chains {
		if err := c.deviate(s.rows, fields); err != nil {
			return nil, err
		}
	}
	p, err := s.Predict()
	if err != nil {
		return nil, err
	}
	s.deviations = lists.Resized(s.deviations, len(s.Results))
	for r, result := range s.Results {
		if result.IsField() && !fields {
			s.deviations[r] = nil
			continue
		}
		pooled := zeroed(s.deviations[r], len(p.Values[r]))
		for _, c := range s.Chains {
			for i, deviation := range c.deviations[c.results[r]] {
				pooled[i] = math.Hypot(pooled[i], deviation/math.Sqrt(float64(len(s.Chains))))
			}
		}
		for i := 0; s.HasSpread() && i < len(pooled); i++ {
			pooled[i] = max(pooled[i], p.Spreads[r][i])
		}
		s.deviations[r] = pooled
	}
	p.Deviations = s.deviations
	return p, nil
}

// deviate predicts the loaded rows, with the standard deviations of the outputs and the observables.
func (c *Chain) deviate(rows int, fields bool) error {
	c.deviations = lists.Resized(c.deviations, len(c.steps))
	for at, t := range c.steps {
		if t.given < 0 && (fields || !t.IsField() || c.isOperand(at)) {
			c.deviations[at] = lists.Resized(c.deviations[at], rows*t.size)
		} else {
			c.deviations[at] = nil
		}
	}
	inputs, outputs := c.split(c.values)
	_, deviations := c.split(c.deviations)
	reports, err := c.predictor.PredictWithDeviations(outputs, deviations, c.inputs.toModel.copied(inputs))
	if err != nil {
		return err
	}
	c.outputs.fromModel.apply(deviations)
	c.finish(reports)
	for at, t := range c.steps {
		if t.Formula != nil {
			c.deviateFormula(at)
		}
		if t.Observer == nil || t.Formula != nil {
			continue
		}
		factors := c.factors(at)
		for i := range c.deviations[at] {
			c.deviations[at][i] = reports[i/t.size].Deviation * factors[i%len(factors)]
		}
	}
	return nil
}

// factors returns what turns the Deviation of a report into those of an observable.
func (c *Chain) factors(at int) []float64 {
	t := &c.steps[at]
	if t.factors == nil {
		t.factors = []float64{math.NaN()}
		if scores := c.scores(at); scores != nil {
			t.factors = quantity.Arrange(c.orderOf(t.Declared.Column), scores.Factors())
		}
	}
	return t.factors
}

// HasVariance reports whether the deviations say where the surrogate is less sure.
func (s *Surrogate) HasVariance() bool {
	own, ok := s.Chains[0].predictor.(interface{ HasVariance() bool })
	return s.HasSpread() || ok && own.HasVariance()
}
