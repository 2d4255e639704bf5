package conformal

import (
	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/lists"
)

// A Check compares finished Bars with the truth of test rows.
type Check struct {
	*Bars
	lower, upper []float64
	weights      []float64 // of the points, with sum 1; one weight stands for all on a mesh
}

// NewCheck returns a Check of b.
func NewCheck(b *Bars) *Check {
	weights := b.Weights()
	floats.Scale(1/floats.Sum(weights), weights)
	return &Check{Bars: b, weights: weights}
}

// Row returns, for each channel, 1 if the truth is covered and else 0, and the mean of upper − lower over the domain.
// The channels of a field are covered together or not at all.
func (c *Check) Row(truth []float64, e Estimate) (covered, widths []float64) {
	c.lower, c.upper = lists.Resized(c.lower, len(truth)), lists.Resized(c.upper, len(truth))
	c.Bounds(c.lower, c.upper, e)
	channels := c.Channels()
	covered, widths = make([]float64, channels), make([]float64, channels)
	floats.AddConst(1, covered)
	points := len(truth) / channels
	for point := range points {
		weight := c.weights[point%len(c.weights)] / float64(points/len(c.weights))
		for channel := range channels {
			i := point*channels + channel
			widths[channel] += weight * (c.upper[i] - c.lower[i])
			if !(c.lower[i] <= truth[i] && truth[i] <= c.upper[i]) {
				covered[channel] = 0
			}
		}
	}
	if !c.IsVector() && floats.Min(covered) == 0 {
		clear(covered)
	}
	return covered, widths
}
