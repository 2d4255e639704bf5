package surrogate

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/lists"
)

// AddGradient adds dResultsᵀ·∂results/∂given to dGiven, for each loaded row. It marks the rows in which an observable
// has no gradient. Where a model has none, it adds NaN.
func (s *Surrogate) AddGradient(dGiven, dResults [][]float64) (failed []bool, err error) {
	s.failed = zeroed(s.failed, s.rows)
	for _, c := range s.Chains {
		for at, t := range c.steps {
			if t.given >= 0 {
				c.cotangents[at] = dGiven[t.given]
			} else {
				c.cotangents[at] = zeroed(c.cotangents[at], len(c.values[at]))
			}
		}
		for r, at := range c.results {
			floats.ScaleTo(c.cotangents[at], 1/float64(len(s.Chains)), dResults[r])
		}
		if err := c.pullBack(s.failed); err != nil {
			return nil, err
		}
	}
	return s.failed, nil
}

// pullBack carries the cotangents of the results to what the chain reads.
func (c *Chain) pullBack(failed []bool) error {
	for at := range slices.Backward(c.steps) {
		t := &c.steps[at]
		if t.Observer == nil {
			continue
		}
		if err := c.predict(); err != nil {
			return err
		}
		for row := range failed {
			c.sample = c.pick(c.sample, c.values, t.fields, row)
			c.dSample = c.pick(c.dSample, c.cotangents, t.fields, row)
			failed[row] = failed[row] || c.outcomes[row].Failed() ||
				t.Observer.Gradient(c.dSample, c.row(c.cotangents, at, row), c.sample...) != nil
		}
	}
	inputs, _ := c.split(c.values)
	dInputs, dOutputs := c.split(c.cotangents)
	for i := range inputs {
		c.dInputs[i] = lists.Resized(c.dInputs[i], len(inputs[i]))
	}
	err := c.predictor.Gradient(c.dInputs, c.outputs.toModel.apply(dOutputs), c.inputs.toModel.copied(inputs))
	for i, d := range c.inputs.fromModel.apply(c.dInputs) {
		floats.Add(dInputs[i], d)
	}
	return err
}
