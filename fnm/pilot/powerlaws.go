package pilot

import (
	"context"
	"math"
	"slices"

	"fnmflow/fnm/transform"
)

// Many responses are nearly products of powers of the inputs, and so nearly linear between logarithms, even where no
// value spans decades.

// ProposePowerLaws follows Propose. It gives a logarithm as a candidate to the other values of vectors that stay clear
// of zero, and reports whether there are any.
func (p *Pilot) ProposePowerLaws(ranges func(c *Channel) (least, greatest float64)) (found bool) {
	const leastRatio, mostInputRatio = 1.3, 20
	for i, c := range slices.Concat(p.Inputs, p.Outputs) {
		if c.Kind != "" || p.rows < leastRows || p.quantities[c.Column].IsField() || !c.hasOneSign() {
			continue
		}
		sizes := c.magnitudes(true)
		switch ratio := sizes[len(sizes)-1] / sizes[0]; {
		case ratio < leastRatio:
		case i >= len(p.Inputs):
			if least, greatest := ranges(c); least*greatest > 0 {
				c.Kind, c.Unit, c.isPower = transform.Log, math.Copysign(sizes[len(sizes)/2], least), true
			}
		case ratio <= mostInputRatio:
			c.Kind, c.Unit, c.isPower = transform.Asinh, sizes[0]/100, true
		}
		found = found || c.Kind != ""
	}
	return found
}

// tryPowerLaws takes the logarithms of those inputs all at once, and chooses the outputs' anew, if that gains.
func (p *Pilot) tryPowerLaws(ctx context.Context) {
	powers := slices.DeleteFunc(slices.Clone(p.Inputs), func(c *Channel) bool { return !c.isPower })
	if len(powers) == 0 {
		return
	}
	plain := p.errorsOf(ctx, p.Outputs)
	var chosen []bool
	for _, c := range p.Outputs {
		chosen = append(chosen, c.Chosen)
	}
	toggle(powers)
	p.chooseOutputs(ctx)
	if beats(p.errorsOf(ctx, p.Outputs), plain) {
		return
	}
	toggle(powers)
	for i, c := range p.Outputs {
		c.Chosen = chosen[i]
	}
}
