package surrogate

import (
	"cmp"
	"fmt"
	"math"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/lists"
)

// A Prediction is what a surrogate makes of the loaded rows.
type Prediction struct {
	// Values holds the rows of each result: the mean of the members'. Spreads holds their sample standard deviation,
	// if the surrogate HasSpread. Both mean nothing in a row that failed.
	Values, Spreads [][]float64
	// Deviations holds the standard deviation of each value's error, after [Surrogate.PredictWithDeviations].
	Deviations [][]float64
	// Outcomes has one for each row. A row fails if any member fails on it.
	Outcomes []Outcome
}

// An Outcome says whether a row has a prediction.
type Outcome struct {
	// Report is what the models say. Its Values are named by the surrogate's Diagnostics.
	fnm.Report
	// Problem says why a prediction that they stand by is unusable.
	Problem error
}

// Failed reports whether the row has no usable prediction.
func (o *Outcome) Failed() bool { return o.Failure != "" || o.Problem != nil }

// HasSpread reports whether predictions come with their spread.
func (s *Surrogate) HasSpread() bool { return len(s.Chains) > 1 }

// Diagnostics names the values of a report. In an ensemble each name ends in its member's number.
func (s *Surrogate) Diagnostics() (names []string) {
	for k, c := range s.Chains {
		for _, name := range c.predictor.Diagnostics() {
			if len(s.Chains) > 1 {
				name = fmt.Sprint(name, "_", k+1)
			}
			names = append(names, name)
		}
	}
	return names
}

// Predict returns the results of the loaded rows, in memory that the next Load reuses.
func (s *Surrogate) Predict() (*Prediction, error) {
	for _, c := range s.Chains {
		if err := c.predict(); err != nil {
			return nil, err
		}
	}
	p := &s.prediction
	p.Deviations = nil
	if len(s.Chains) == 1 {
		c := s.Chains[0]
		p.Values, p.Outcomes = lists.Pick(p.Values[:0], c.values, c.results), c.outcomes
		return p, nil
	}
	s.poolValues(p)
	s.poolOutcomes(p)
	return p, nil
}

// predict fills the outputs, the observables and the outcomes, unless they are there.
func (c *Chain) predict() error {
	if c.predicted {
		return nil
	}
	inputs, outputs := c.split(c.values)
	reports, err := c.predictor.PredictAndReport(outputs, c.inputs.toModel.copied(inputs))
	if err != nil {
		return err
	}
	c.finish(reports)
	return nil
}

// finish takes the outputs that the predictor has filled, and its reports.
func (c *Chain) finish(reports []fnm.Report) {
	_, outputs := c.split(c.values)
	c.outputs.fromModel.apply(outputs)
	c.outcomes = lists.Resized(c.outcomes, len(reports))
	for row, report := range reports {
		c.outcomes[row] = Outcome{Report: report}
		if report.Failure == "" {
			c.outcomes[row].Problem = c.complete(row)
		}
	}
	c.predicted = true
}

// complete checks the outputs of a row, and computes its observables.
func (c *Chain) complete(row int) error {
	for _, k := range c.constants {
		values := c.row(c.values, k.step, row)
		for at := k.offset; at < len(values); at += k.stride {
			values[at] = k.value
		}
	}
	for at := len(c.Inputs); at < len(c.steps); at++ {
		t, values := &c.steps[at], c.row(c.values, at, row)
		if t.Observer != nil {
			c.sample = c.pick(c.sample, c.values, t.fields, row)
			if err := t.Observer.Apply(values, c.sample...); err != nil {
				return fmt.Errorf("the prediction has no %s: %w", t.Name, err)
			}
		} else if t.given < 0 {
			if bad := artifacts.FirstNotFinite(values); bad >= 0 {
				return fmt.Errorf("the predicted %s holds %v", t.Name, values[bad])
			}
		}
	}
	return nil
}

// poolValues takes the members' mean and spread by Welford's recurrence.
func (s *Surrogate) poolValues(p *Prediction) {
	p.Values, p.Spreads = lists.Resized(p.Values, len(s.Results)), lists.Resized(p.Spreads, len(s.Results))
	for r, result := range s.Results {
		size := s.rows * result.SizeOn(s.Mesh)
		means, squares := zeroed(p.Values[r], size), zeroed(p.Spreads[r], size)
		for k, c := range s.Chains {
			share := 1 / float64(k+1)
			for i, v := range c.values[c.results[r]] {
				step := v - means[i]
				means[i] += step * share
				squares[i] += step * step * (1 - share)
			}
		}
		for i, sum := range squares {
			squares[i] = math.Sqrt(sum / float64(len(s.Chains)-1))
		}
		p.Values[r], p.Spreads[r] = means, squares
	}
}

// poolOutcomes joins the members' diagnostics, and keeps the first message of each kind.
func (s *Surrogate) poolOutcomes(p *Prediction) {
	p.Outcomes = lists.Resized(p.Outcomes, s.rows)
	for row := range p.Outcomes {
		o := &p.Outcomes[row]
		*o = Outcome{Report: fnm.Report{Values: o.Values[:0]}}
		for k, c := range s.Chains {
			own := &c.outcomes[row]
			o.Values = append(o.Values, own.Values...)
			o.Failure = cmp.Or(o.Failure, fromMember(k, own.Failure))
			o.Warning = cmp.Or(o.Warning, fromMember(k, own.Warning))
			if own.Problem != nil && o.Problem == nil {
				o.Problem = fmt.Errorf("model %d: %w", k+1, own.Problem)
			}
		}
	}
}

func fromMember(k int, message string) string {
	if message == "" {
		return ""
	}
	return fmt.Sprintf("model %d: %s", k+1, message)
}

// zeroed returns n zeros, in the memory of the list if that is large enough.
func zeroed[T any](list []T, n int) []T {
	list = lists.Resized(list, n)
	clear(list)
	return list
}
