// Package uncertainty says how large a model's error may be at each prediction. A family's own standard deviation, or a
// constant if it has none, gives the shape. The [Residuals] of rows that the model had not learned from give the size.
package uncertainty

import (
	"math"

	"fnmflow/fnm/transform"
	"fnmflow/fnm/units"
)

// A Scale is that on which the errors of a channel are symmetric: its logarithm, say, if the model learned that.
// A standard deviation σ of a prediction y stands for σ·|dt/dy| on the scale t. The zero value is the linear scale.
type Scale struct {
	transform.Transform
	// Positive says that no value seen was negative, so that no bound is.
	Positive bool
}

// ScalesOf returns the scale of each channel of an output.
func ScalesOf(c *units.Column) []Scale {
	scales := make([]Scale, c.Channels())
	for i := range scales {
		scales[i].Positive = true
	}
	for at, least := range c.Least {
		if least < 0 {
			scales[at%len(scales)].Positive = false
		}
	}
	for _, f := range c.Transforms {
		if f.IsLogarithmic() {
			scales[f.Channel].Transform = f
		}
	}
	return scales
}

// Slope returns dy/dt.
func (s Scale) Slope(y float64) float64 {
	switch s.Kind {
	case transform.Log:
		return y
	case transform.Asinh:
		return math.Hypot(y, s.Unit)
	}
	return 1
}

// Residual returns truth − y as it is on the scale, in the units of y. It is infinite if the truth lies off the scale.
func (s Scale) Residual(truth, y float64) float64 {
	residual := (s.Apply(truth) - s.Apply(y)) * s.Slope(y)
	if math.IsNaN(residual) {
		return math.Copysign(math.Inf(1), truth-y)
	}
	return residual
}

// Add returns the truth that has the given Residual, or 0 if that is negative against all evidence.
func (s Scale) Add(y, residual float64) float64 {
	truth := y + residual
	if s.IsLogarithmic() && s.Slope(y) != 0 {
		truth = s.Invert(s.Apply(y) + residual/s.Slope(y))
	}
	if s.Positive && y >= 0 {
		return max(truth, 0)
	}
	return truth
}
