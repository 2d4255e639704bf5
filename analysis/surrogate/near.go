package surrogate

import (
	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
)

// inputsOf returns one loaded row of the member's inputs, in the model's order of labels.
func (c *Chain) inputsOf(row int) [][]float64 {
	c.sample = c.sample[:0]
	for at := range c.Inputs {
		c.sample = append(c.sample, c.row(c.values, at, row))
	}
	return c.inputs.toModel.copied(c.sample)
}

// TrainedOn returns the first member that was trained or validated on a loaded row, or nil.
func (s *Surrogate) TrainedOn(row int) *Member {
	for _, c := range s.Chains {
		if c.Saw(c.inputsOf(row)) {
			return c.Member
		}
	}
	return nil
}

// Excess says how far a loaded row lies from the data of the member from which it is farthest.
func (s *Surrogate) Excess(row int) (worst fnm.Excess) {
	for _, c := range s.Chains {
		if excess := c.excess(c.inputsOf(row)); excess.Fraction > worst.Fraction {
			worst = excess
		}
	}
	return worst
}

// Limits returns the number of margins.
func (s *Surrogate) Limits() (limits int) {
	for _, c := range s.Chains {
		limits += c.near.Limits()
	}
	return limits
}

// Margins writes those of every member at the one loaded row, which is near the data if none is positive.
func (s *Surrogate) Margins(dst []float64) {
	for _, c := range s.Chains {
		limits := c.near.Limits()
		c.near.Margins(dst[:limits], c.inputsOf(0))
		dst = dst[limits:]
	}
}

// AddMarginGradient adds the gradient of weights·margins at the one loaded row to dGiven.
func (s *Surrogate) AddMarginGradient(dGiven [][]float64, weights []float64) {
	for _, c := range s.Chains {
		limits := c.near.Limits()
		for at := range c.dInputs {
			c.dInputs[at] = zeroed(c.dInputs[at], c.steps[at].size)
		}
		c.near.AddGradient(c.dInputs, weights[:limits], c.inputsOf(0))
		for at, d := range c.inputs.fromModel.apply(c.dInputs) {
			floats.Add(dGiven[c.Reads[at]], d)
		}
		weights = weights[limits:]
	}
}
