package units

import (
	"context"
	"math"
	"slices"

	"fnmflow/fnm/trainset"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// A Predict gives a model's outputs for one sample, valid until its next call. A failed prediction is NaN.
type Predict func(inputs [][]float64) (outputs [][]float64, err error)

// HasLogarithmicOutput reports whether [Units.Smear] has anything to correct.
func (u *Units) HasLogarithmicOutput() bool {
	return slices.ContainsFunc(u.Outputs, func(c *Column) bool {
		return slices.ContainsFunc(c.Transforms, transform.Transform.IsLogarithmic)
	})
}

// Smear makes a model predict the mean of a noisy output that it learned on a compressed scale, where the best fit is
// the median. It multiplies the transform's unit by the mean ratio of truth to prediction in some training rows.
func (u *Units) Smear(ctx context.Context, rows trainset.Selection, predict Predict) error {
	type channel struct {
		output    int
		transform *transform.Transform
		residuals []float64
	}
	var channels []*channel
	for i, c := range u.Outputs {
		for k, f := range c.Transforms {
			if f.IsLogarithmic() {
				channels = append(channels, &channel{output: i, transform: &c.Transforms[k]})
			}
		}
	}
	err := rows.Scan(ctx, quantity.Names(Quantities(u.Columns())), func(sample [][]float64) error {
		predicted, err := predict(sample[:len(u.Inputs)])
		for _, c := range channels {
			truth, stride := sample[len(u.Inputs)+c.output], u.Outputs[c.output].Channels()
			for i := c.transform.Channel; i < len(truth); i += stride {
				if residual := math.Log(truth[i] / predicted[c.output][i]); quantity.IsFinite(residual) {
					c.residuals = append(c.residuals, residual)
				}
			}
		}
		return err
	})
	for _, c := range channels {
		c.transform.Unit *= transform.Smearing(c.residuals)
	}
	return err
}
