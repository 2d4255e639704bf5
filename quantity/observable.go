package quantity

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Moments is the kind of observable that holds the mean, standard deviation, skewness and excess kurtosis of one
// scalar field over its domain, by the trapezoid rule on the field's grid.
const Moments = "moments"

// An Observable says that a column of a data set is a known function of some of its fields.
type Observable struct {
	Kind   string   `json:"kind"`
	Column string   `json:"column"`
	Fields []string `json:"fields"`
}

// An Observer computes an Observable on particular grids. Several goroutines may share it.
type Observer struct {
	// Output describes the observable's column.
	Output Quantity
	apply  func(dst []float64, fields [][]float64) error
}

// Prepare returns the Observer for the fields of o as they are described in available, which may hold others too.
func (o Observable) Prepare(available []Quantity) (*Observer, error) {
	names := Names(available)
	fields := make([]Quantity, len(o.Fields))
	for i, name := range o.Fields {
		at := slices.Index(names, name)
		if at < 0 {
			return nil, fmt.Errorf("observable %q needs the field %q; there is %s", o.Column, name, strings.Join(names, ", "))
		}
		fields[i] = available[at]
	}
	if o.Kind != Moments {
		return nil, fmt.Errorf("observable %q is of unknown kind %q; the known kind is %s", o.Column, o.Kind, Moments)
	}
	if len(fields) != 1 || !fields[0].IsField() || fields[0].Channels() != 1 {
		return nil, fmt.Errorf("observable %q needs one field with one channel, not %v", o.Column, fields)
	}
	weights := fields[0].Weights()
	return &Observer{
		Output: Quantity{Name: o.Column, Components: []int{4}, Labels: []string{"mean", "std", "skewness", "kurtosis"}},
		apply:  func(dst []float64, fields [][]float64) error { return moments(dst, fields[0], weights) },
	}, nil
}

// Apply writes the observable of one sample to dst, [Output.Size()], given the values of the Observable's Fields in
// their order. Where the observable is undefined it returns the reason. It panics on other lengths.
func (o *Observer) Apply(dst []float64, fields ...[]float64) error { return o.apply(dst, fields) }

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
		m2, m3, m4 = m2+square, m3+square*d, m4+square*d*d
	}
	m2, m3, m4 = m2/volume, m3/volume, m4/volume
	if m2 == 0 {
		return errors.New("the field is constant, so its skewness and kurtosis are undefined")
	}
	std := math.Sqrt(m2)
	dst[0], dst[1], dst[2], dst[3] = mean, std, m3/(m2*std), m4/(m2*m2)-3
	if kurtosis := dst[3]; math.IsNaN(kurtosis) || math.IsInf(kurtosis, 0) {
		return errors.New("the moments of the field are not finite")
	}
	return nil
}
