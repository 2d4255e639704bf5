// Package transform holds the functions between a channel's physical values and those that a model works on.
// They act value by value, in double precision, so they mean the same on any grid.
package transform

import (
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// The kinds of transform, from a physical x to the model's t.
const (
	// Log is t = log(x/Unit), for values that all have the sign of Unit.
	Log = "log"
	// Asinh is t = asinh(x/Unit): a logarithm of large values of either sign, and linear through zero.
	Asinh = "asinh"
	// Positive is t = x from Unit upwards. A lower t stands for x = Unit/(2 − t/Unit), which never reaches zero.
	Positive = "positive"
	// Trend is t = x over the product of the Terms, for an output field whose size spans decades, but which has zeros.
	// It depends on the inputs, so only [Set.Trends] applies it.
	Trend = "trend"
)

// A Transform acts on one channel of a quantity.
type Transform struct {
	Channel int     `json:"channel"`
	Kind    string  `json:"kind"`
	Unit    float64 `json:"unit,omitempty"`
	Terms   []Term  `json:"terms,omitempty"`
}

// UnmarshalJSON also takes a bare channel, which in older files stands for its natural logarithm.
func (f *Transform) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &f.Channel) == nil {
		f.Kind, f.Unit = Log, 1
		return nil
	}
	type fields Transform
	return json.Unmarshal(text, (*fields)(f))
}

// IsLogarithmic reports whether equal steps of t are equal ratios of x, at least far from zero.
func (f Transform) IsLogarithmic() bool { return f.Kind == Log || f.Kind == Asinh }

// compressions holds f and its inverse for the kinds with t = f(x/Unit).
var compressions = map[string]struct{ apply, invert *graph.Function }{
	Log:   {graph.Log, graph.Exp},
	Asinh: {graph.Asinh, graph.Sinh},
}

// Apply returns the t of x under a logarithmic transform, and otherwise x.
func (f Transform) Apply(x float64) float64 {
	if !f.IsLogarithmic() {
		return x
	}
	return compressions[f.Kind].apply.At(x/f.Unit, 0)
}

// Invert undoes Apply.
func (f Transform) Invert(t float64) float64 {
	if !f.IsLogarithmic() {
		return t
	}
	return f.Unit * compressions[f.Kind].invert.At(t, 0)
}

// A Set holds the transforms of some channels of one quantity.
type Set []Transform

// Validate reports a transform that does not fit q and the model's inputs.
func (s Set) Validate(q quantity.Quantity, inputs []quantity.Quantity) error {
	for _, f := range s {
		needsPositiveUnit := f.Kind == Asinh || f.Kind == Positive
		known := f.Kind == Trend || f.Kind == Log && f.Unit != 0 || needsPositiveUnit && f.Unit > 0
		if !known || f.Channel < 0 || f.Channel >= q.Channels() {
			return fmt.Errorf("the transform %+v is unknown, or does not fit %v", f, q)
		}
		for _, term := range f.Terms {
			if err := term.validate(inputs); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsLogarithmic reports whether a channel has a transform that is.
func (s Set) IsLogarithmic(channel int) bool {
	return slices.ContainsFunc(s, func(f Transform) bool { return f.Channel == channel && f.IsLogarithmic() })
}

// ofKind returns the channels that have a transform of one kind, and their units.
func (s Set) ofKind(kind string) (channels []int, units []float64) {
	for _, f := range s {
		if f.Kind == kind {
			channels, units = append(channels, f.Channel), append(units, f.Unit)
		}
	}
	return channels, units
}

// Apply records the t of a sample x of q, without trends. It refuses a value that has no logarithm.
func (s Set) Apply(q quantity.Quantity, x *graph.Node) *graph.Node {
	for _, kind := range []string{Log, Asinh} {
		channels, units := s.ofKind(kind)
		refusal := func(i int, ratio float64) error {
			return fmt.Errorf("%s is %.6g, but the model reads its logarithm, so it must be positive",
				q.ChannelName(channels[i]), ratio*units[i])
		}
		x = x.Replace(channels, func(x *graph.Node) *graph.Node {
			ratio := x.Over(graph.Array(units, len(units)))
			if kind == Log {
				ratio = ratio.IfPositive(refusal)
			}
			return ratio.Apply(compressions[kind].apply)
		})
	}
	return x
}

// Invert records the x of a sample t, without trends.
func (s Set) Invert(t *graph.Node) *graph.Node {
	for _, kind := range []string{Log, Asinh, Positive} {
		channels, units := s.ofKind(kind)
		t = t.Replace(channels, func(t *graph.Node) *graph.Node {
			unit := graph.Array(units, len(units))
			if kind == Positive {
				return bend(t, unit)
			}
			return t.Apply(compressions[kind].invert).Times(unit)
		})
	}
	return t
}

// bend returns t from the unit u upwards, and below it u²/(2u − t), which is the greater of the two there.
func bend(t, unit *graph.Node) *graph.Node {
	gap := unit.Plus(unit).Minus(t).Apply(graph.Max, unit)
	return t.Apply(graph.Max, unit.Over(gap).Times(unit))
}
