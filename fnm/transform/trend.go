package transform

import (
	"fmt"
	"math"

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

// place returns where the term's value lies in one of so many rows of its input.
func (t Term) place(inputs [][]float64, row, rows int) int {
	return row*(len(inputs[t.Input])/rows) + t.Of.Channel
}

// factor returns the trend in one of so many rows of the physical inputs.
func (f Transform) factor(inputs [][]float64, row, rows int) float64 {
	sum := 0.0
	for _, t := range f.Terms {
		sum += t.Rate * (t.Of.Apply(inputs[t.Input][t.place(inputs, row, rows)]) - t.Centre)
	}
	return math.Exp(sum)
}

// Multiply multiplies some rows of q by their trends to a power, given the same rows of the physical inputs.
func (s Set) Multiply(q quantity.Quantity, values []float64, inputs [][]float64, rows int, power float64) {
	channels := q.Channels()
	for _, f := range s {
		for row := 0; f.Kind == Trend && row < rows; row++ {
			size, factor := len(values)/rows, math.Pow(f.factor(inputs, row, rows), power)
			for i := row*size + f.Channel; i < (row+1)*size; i += channels {
				values[i] *= factor
			}
		}
	}
}

// AddTrendGradient adds to dInputs what the trends give to dyᵀ·∂y/∂inputs, for some physical rows y of q.
func (s Set) AddTrendGradient(q quantity.Quantity, dInputs, inputs [][]float64, dy, y []float64, rows int) {
	channels := q.Channels()
	for _, f := range s {
		for row := 0; f.Kind == Trend && row < rows; row++ {
			size, slope := len(y)/rows, 0.0
			for i := row*size + f.Channel; i < (row+1)*size; i += channels {
				slope += dy[i] * y[i]
			}
			for _, t := range f.Terms {
				at := t.place(inputs, row, rows)
				dInputs[t.Input][at] += slope * t.Rate / t.Of.Slope(inputs[t.Input][at])
			}
		}
	}
}
