package fnm

import (
	"fmt"
	"slices"
)

// An Excess says how far a sample lies outside the ranges of the inputs that a model saw in training.
type Excess struct {
	// Fraction is the distance beyond the nearer end of a range, over the range's length. It is 0 within all ranges, and
	// infinite if an input that never varied has another value. Both are measured in the logarithm, if the model reads that.
	Fraction float64
	// Name is that of the component or the field's channel that is farthest out, and Value its value there.
	Name      string
	Value     float64
	Low, High float64
}

func (e Excess) String() string {
	if e.Fraction == 0 {
		return "within the ranges seen in training"
	}
	digits := 4
	text := func(v float64) string { return fmt.Sprintf("%.*g", digits, v) }
	for digits < 17 && (text(e.Value) == text(e.Low) || text(e.Value) == text(e.High)) {
		digits++
	}
	return fmt.Sprintf("%s is %s, and training saw %s to %s", e.Name, text(e.Value), text(e.Low), text(e.High))
}

// Excess compares one sample, a slice for each input on any grid, with the ranges seen in training. A vector has a range
// for each component, and a field one for each channel, over all its points.
func (m *Model) Excess(inputs [][]float64) (worst Excess) {
	for i, q := range m.Inputs {
		known, channels := m.inputs[i], q.Channels()
		for c := range channels {
			low, high := known.least[c], known.greatest[c]
			for at := c; at < len(known.least); at += channels {
				low, high = min(low, known.least[at]), max(high, known.greatest[at])
			}
			for at := c; at < len(inputs[i]); at += channels {
				v := inputs[i][at]
				if low <= v && v <= high {
					continue
				}
				fraction := max(low-v, v-high) / (high - low)
				if f, ok := m.transforms.logarithmic(q.Name, c); ok {
					t := f.Apply(v)
					fraction = max(f.Apply(low)-t, t-f.Apply(high)) / (f.Apply(high) - f.Apply(low))
				}
				if fraction > worst.Fraction {
					worst = Excess{fraction, q.ChannelName(c), v, low, high}
				}
			}
		}
	}
	return worst
}

// Range returns the least and the greatest that training saw of each value of an input.
func (m *Model) Range(input int) (least, greatest []float64) {
	return slices.Clone(m.inputs[input].least), slices.Clone(m.inputs[input].greatest)
}
