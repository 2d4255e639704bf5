package quantity

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

func (o Observable) prepareMoments(fields []Quantity) (*Observer, error) {
	if len(fields) != 1 || !fields[0].IsField() || fields[0].Channels() != 1 {
		return nil, fmt.Errorf("needs one field with one channel, not %v", fields)
	}
	weights := fields[0].Weights()
	return &Observer{
		Output: Quantity{Name: o.Column, Components: []int{4}, Labels: []string{"mean", "std", "skewness", "kurtosis"}},
		apply:  func(dst []float64, fields operands) error { return moments(dst, fields[0], weights) },
		gradient: func(dFields operands, dy []float64, fields operands) error {
			return momentsGradient(dFields[0], dy, fields[0], weights)
		},
	}, nil
}

// moments writes m, √m₂, m₃/m₂^1.5 and m₄/m₂² − 3, where m is the weighted mean of v and mₖ that of (v − m)ᵏ.
func moments(dst, values, weights []float64) error {
	if len(values) != len(weights) {
		panic(fmt.Sprintf("quantity: %d values on a grid of %d points", len(values), len(weights)))
	}
	// Summing differences from the first value makes the variance of a constant field exactly zero.
	var volume, offset float64
	for i, w := range weights {
		volume += w
		offset += w * (values[i] - values[0])
	}
	mean := values[0] + offset/volume
	var m2, m3, m4 float64
	for i, w := range weights {
		d := values[i] - mean
		square := w * d * d
		m2 += square
		m3 += square * d
		m4 += square * d * d
	}
	m2, m3, m4 = m2/volume, m3/volume, m4/volume
	if m2 == 0 {
		return errors.New("the field is constant, so its skewness and kurtosis are undefined")
	}
	std := math.Sqrt(m2)
	skewness, kurtosis := m3/(m2*std), m4/(m2*m2)-3
	dst[0], dst[1], dst[2], dst[3] = mean, std, skewness, kurtosis
	if !IsFinite(kurtosis) {
		return errors.New("the moments of the field are not finite")
	}
	return nil
}

// momentsGradient adds dyᵀ·∂moments/∂values to dValues. For a value of weight w, which lies t = (v − m)/σ from the
// mean, the four derivatives are w/Σw times
//
//	1,   t,   3·(t² − skewness·t − 1)/σ,   4·(t³ − (kurtosis + 3)·t − skewness)/σ.
func momentsGradient(dValues, dy, values, weights []float64) error {
	var y [4]float64
	if err := moments(y[:], values, weights); err != nil {
		return err
	}
	mean, std, skewness, kurtosis := y[0], y[1], y[2], y[3]
	volume := floats.Sum(weights)
	third, fourth := 3*dy[2]/std, 4*dy[3]/std
	constant := dy[0] - third - fourth*skewness
	linear := dy[1] - third*skewness - fourth*(kurtosis+3)
	for i, w := range weights {
		t := (values[i] - mean) / std
		dValues[i] += w / volume * (constant + t*(linear+t*(third+t*fourth)))
	}
	return nil
}
