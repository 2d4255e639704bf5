package pilot

import (
	"math"
	"slices"

	"fnmflow/fnm/transform"
)

// A channel's span is its greatest magnitude over the lower quartile, which is 4 for uniform values and about 10 for
// normal ones. An input of one sign has a candidate from a wide span on, a field's size from a wider one, and any other
// channel from a vast one.
const wide, wider, vast = 6, 20, 100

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
// ranges returns the least and greatest value of an output's channel in all of the model's rows, and is called only if
// need be. A smooth model cannot follow the steps that asinh makes of a field's zeros.
func (p *Pilot) Propose(ranges func(c *Channel) (least, greatest float64), smooth bool) (found bool) {
	for i, c := range slices.Concat(p.Inputs, p.Outputs) {
		if c.Kind != "" || p.rows < leastRows {
			continue
		}
		isInput, isField := i < len(p.Inputs), p.quantities[c.Column].IsField()
		sizes := c.magnitudes(false)
		switch {
		case isInput && c.hasOneSign():
			c.proposeForInput()
		case !isInput && c.proposeLogarithm(ranges, isField):
		case !isInput && isField && spanOf(sizes) >= wider && len(p.regressors()) > 0:
			c.Kind = transform.Trend
		case spanOf(sizes) >= vast && (!isField || !smooth):
			c.Kind, c.Unit, c.Chosen = transform.Asinh, sizes[len(sizes)/20], isInput
		}
		found = found || c.Kind != ""
	}
	return found
}

func (c *Channel) hasOneSign() bool { return slices.Min(c.values) > 0 || slices.Max(c.values) < 0 }

func spanOf(sizes []float64) float64 {
	if len(sizes) == 0 {
		return 1
	}
	return sizes[len(sizes)-1] / sizes[len(sizes)/4]
}

// proposeForInput takes no plain logarithm, which would leave the model without a prediction at zero.
func (c *Channel) proposeForInput() {
	if sizes := c.magnitudes(true); spanOf(sizes) >= wide {
		c.Kind, c.Unit = transform.Asinh, sizes[0]/10 // the logarithm of all the values, to 0.003
		c.Chosen = spanOf(sizes) >= vast
	}
}

// proposeLogarithm looks at the whole range of an output of one sign, as its least values need their digits too.
// A field that comes far closer to zero somewhere than elsewhere has a zero there, which rounding has given a sign.
func (c *Channel) proposeLogarithm(ranges func(c *Channel) (least, greatest float64), isField bool) bool {
	const leastRatio, rounding = 30, 1e-9
	sizes := c.magnitudes(true)
	if !c.hasOneSign() || sizes[len(sizes)-1] < leastRatio*sizes[0] {
		return false
	}
	least, greatest := ranges(c)
	nearest := max(least, -greatest) // to zero, and negative if the sign changes
	if nearest <= 0 || isField && nearest < rounding*sizes[len(sizes)/4] {
		return false
	}
	c.Kind, c.Unit = transform.Log, math.Copysign(sizes[len(sizes)/2], least)
	return true
}
