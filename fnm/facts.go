package fnm

import (
	"math"

	"fnmflow/quantity"
)

// FLOPs estimates the arithmetic of one prediction: the network's, and two operations for each other stored number.
func (m *Model) FLOPs() int {
	flops := m.outline().FLOPs()
	for _, array := range m.design.arrays() {
		flops += 2 * array.Len()
	}
	return flops
}

// Constants returns, by position, the values of an output in the channels that training saw vary by no more than
// rounding. A prediction differs from them by a negligible amount that means nothing.
func (m *Model) Constants(output int) map[int]float64 {
	known, channels, constants := m.outputs[output], m.Outputs[output].Channels(), map[int]float64{}
	for c := range channels {
		varies := false
		for at := c; at < len(known.mean); at += channels {
			varies = varies || known.greatest[at]-known.least[at] > quantity.Rounding*math.Abs(known.mean[at])
		}
		for at := c; at < len(known.mean) && !varies; at += channels {
			constants[at] = known.mean[at]
		}
	}
	return constants
}
