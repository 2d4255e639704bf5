// Package transform holds the functions between a channel's physical values and those that a model works on.
// They act value by value, in double precision, so they mean the same on any grid.
package transform

import (
	"encoding/json"
	"fmt"
	"math"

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
	// It depends on the inputs, so [Set.Multiply] applies it, and the functions of one value leave it out.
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

// Apply returns the t of x.
func (f Transform) Apply(x float64) float64 {
	switch {
	case f.Kind == Log:
		return math.Log(max(x/f.Unit, 0))
	case f.Kind == Asinh:
		return math.Asinh(x / f.Unit)
	case f.Kind == Positive && x < f.Unit:
		return f.Unit * (2 - f.Unit/x)
	}
	return x
}

// Invert returns the x of t.
func (f Transform) Invert(t float64) float64 {
	switch {
	case f.Kind == Log:
		return f.Unit * math.Exp(t)
	case f.Kind == Asinh:
		return f.Unit * math.Sinh(t)
	case f.Kind == Positive && t < f.Unit:
		return f.Unit / (2 - t/f.Unit)
	}
	return t
}

// Slope returns dx/dt at x.
func (f Transform) Slope(x float64) float64 {
	switch {
	case f.Kind == Log:
		return x
	case f.Kind == Asinh:
		return math.Hypot(x, f.Unit)
	case f.Kind == Positive && x < f.Unit:
		return (x / f.Unit) * (x / f.Unit)
	}
	return 1
}

// A Set holds the transforms of some channels of one quantity. Its methods take any number of whole samples.
type Set []Transform

// Validate reports a transform that does not fit q and the model's inputs.
func (s Set) Validate(q quantity.Quantity, inputs []quantity.Quantity) error {
	for _, f := range s {
		known := f.Kind == Log && f.Unit != 0 || (f.Kind == Asinh || f.Kind == Positive) && f.Unit > 0 || f.Kind == Trend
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

// Apply transforms samples of q in place. A value that has no logarithm is an error.
func (s Set) Apply(q quantity.Quantity, values []float64) error {
	channels := q.Channels()
	for _, f := range s {
		for i := f.Channel; i < len(values); i += channels {
			if f.Kind == Log && !(values[i]/f.Unit > 0) {
				return fmt.Errorf("%s is %g, but the model reads its logarithm, so it must be positive",
					q.ChannelName(f.Channel), values[i])
			}
			values[i] = f.Apply(values[i])
		}
	}
	return nil
}

// Invert undoes Apply.
func (s Set) Invert(q quantity.Quantity, values []float64) {
	channels := q.Channels()
	for _, f := range s {
		for i := f.Channel; i < len(values); i += channels {
			values[i] = f.Invert(values[i])
		}
	}
}

// ToPhysical turns a gradient with respect to the transformed values into that with respect to the physical ones, x.
func (s Set) ToPhysical(q quantity.Quantity, gradient, x []float64) {
	channels := q.Channels()
	for _, f := range s {
		for i := f.Channel; i < len(gradient); i += channels {
			gradient[i] /= f.Slope(x[i])
		}
	}
}

// FromPhysical undoes ToPhysical.
func (s Set) FromPhysical(q quantity.Quantity, gradient, x []float64) {
	channels := q.Channels()
	for _, f := range s {
		for i := f.Channel; i < len(gradient); i += channels {
			gradient[i] *= f.Slope(x[i])
		}
	}
}
