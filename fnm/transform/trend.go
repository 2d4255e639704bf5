package transform

import (
	"fmt"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// A Term is one factor of a trend: exp(Rate·(t − Centre)), where t is a value of a vector input under its own
// transform, if it has one. Under a logarithm, that is a power of the value.
type Term struct {
	Input  int       `json:"input"`
	Of     Transform `json:"of"`
	Rate   float64   `json:"rate"`
	Centre float64   `json:"centre"`
}

func (t Term) validate(inputs []quantity.Quantity) error {
	if t.Input < 0 || t.Input >= len(inputs) || inputs[t.Input].IsField() || t.Of.Channel < 0 ||
		t.Of.Channel >= inputs[t.Input].Size() {
		return fmt.Errorf("a trend reads value %d of input %d, which no vector has", t.Of.Channel, t.Input+1)
	}
	return nil
}

// Trends records by(y, trend) for the channels of y that have a trend, given the physical samples of the inputs.
func (s Set) Trends(y *graph.Node, by *graph.Function, inputs []quantity.Quantity, samples []*graph.Node) *graph.Node {
	for _, f := range s {
		if f.Kind != Trend {
			continue
		}
		exponent := graph.Number(0)
		for i, q := range inputs {
			if part := f.exponent(i, q, samples[i]); part != nil {
				exponent = exponent.Plus(part)
			}
		}
		trend := exponent.Apply(graph.Exp)
		y = y.Replace([]int{f.Channel}, func(y *graph.Node) *graph.Node { return y.Apply(by, trend) })
	}
	return y
}

// exponent records Σ Rate·(t − Centre) over the terms that read one input, or returns nil if none does.
func (f Transform) exponent(input int, q quantity.Quantity, sample *graph.Node) *graph.Node {
	var transforms Set
	var channels []int
	var rates, centres []float64
	for _, t := range f.Terms {
		if t.Input == input {
			transforms, channels = append(transforms, t.Of), append(channels, t.Of.Channel)
			rates, centres = append(rates, t.Rate), append(centres, t.Centre)
		}
	}
	if channels == nil {
		return nil
	}
	t := transforms.Apply(q, sample).Pick(channels...)
	return t.Minus(graph.Array(centres, t.Channels)).Times(graph.Array(rates, t.Channels)).Sum()
}
