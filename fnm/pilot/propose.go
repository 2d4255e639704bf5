package pilot

import (
	"math"
	"slices"

	"fnmflow/fnm/transform"
)

// A channel's span is its greatest magnitude over the lower quartile, which is 4 for uniform values and about 10 for
// normal ones. From a wide span on, values of one sign have a candidate, and from a vast one on, all have.
const wide, vast = 6, 100

// leastRows is the fewest that cross-validation can judge by.
const leastRows = 5

// magnitudes returns those of the values that are not zero, ascending. Of a field that changes sign or reaches zero it
// takes the greatest in each row, since passing through zero is no change of scale.
func (c *Channel) magnitudes(oneSign bool) (sizes []float64) {
	for row := range slices.Chunk(c.values, len(c.points)) {
		if !oneSign {
			row = []float64{max(slices.Max(row), -slices.Min(row))}
		}
		for _, x := range row {
			if x != 0 {
				sizes = append(sizes, math.Abs(x))
			}
		}
	}
	slices.Sort(sizes)
	return sizes
}

// Propose gives a candidate to each channel that has none and spans decades, and reports whether there are any.
// ranges returns the least and greatest value of a channel in all of the model's rows, and is called only if need be.
func (p *Pilot) Propose(ranges func(c *Channel) (least, greatest float64)) (found bool) {
	for i, c := range slices.Concat(p.Inputs, p.Outputs) {
		if c.Kind != "" || p.rows < leastRows {
			continue
		}
		if i < len(p.Inputs) {
			c.proposeForInput()
		} else {
			c.proposeForOutput(ranges)
		}
		found = found || c.Kind != ""
	}
	return found
}

// HasOneSign reports whether the values are all positive or all negative.
func (c *Channel) HasOneSign() bool { return slices.Min(c.values) > 0 || slices.Max(c.values) < 0 }

func spanOf(sizes []float64) float64 {
	if len(sizes) == 0 {
		return 1
	}
	return sizes[len(sizes)-1] / sizes[len(sizes)/4]
}

// proposeForInput takes no plain logarithm, which would leave the model without a prediction at zero.
func (c *Channel) proposeForInput() {
	if !c.HasOneSign() {
		c.proposeThroughZero()
	} else if sizes := c.magnitudes(true); spanOf(sizes) >= wide {
		c.Kind, c.Unit = transform.Asinh, sizes[0]/10 // the logarithm of all the values, to 0.3%
	}
	c.Chosen = c.Kind != "" && spanOf(c.magnitudes(c.HasOneSign())) >= vast
}

// proposeForOutput looks at the whole range of an output of one sign, as its least values need their digits too.
func (c *Channel) proposeForOutput(ranges func(c *Channel) (least, greatest float64)) {
	const leastRatio = 30
	if sizes := c.magnitudes(true); c.HasOneSign() && sizes[len(sizes)-1] >= leastRatio*sizes[0] {
		if least, greatest := ranges(c); least > 0 || greatest < 0 {
			c.Kind, c.Unit = transform.Log, math.Copysign(sizes[len(sizes)/2], least)
			return
		}
	}
	c.proposeThroughZero()
}

func (c *Channel) proposeThroughZero() {
	if sizes := c.magnitudes(false); spanOf(sizes) >= vast {
		c.Kind, c.Unit = transform.Asinh, sizes[len(sizes)/20]
	}
}
