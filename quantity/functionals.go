package quantity

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// The kinds of observable that give one value for each channel of any one field.
const (
	// Integral is the sum of the values times the field's Weights.
	Integral = "integral"
	// Maximum is the largest value on the field's points.
	Maximum = "maximum"
	// Point is the value At a point, interpolated on a grid. Among scattered points it must be one of them.
	Point = "point"
)

func (o Observable) prepareFunctional(fields []Quantity) (*Observer, error) {
	if len(fields) != 1 || !fields[0].IsField() {
		return nil, fmt.Errorf("needs one field, not %v", fields)
	}
	field := fields[0]
	output := Quantity{Name: o.Column, Components: field.Components, Labels: field.Labels}
	if o.Kind == Maximum {
		return &Observer{Output: output, apply: maximum, gradient: maximumGradient}, nil
	}
	weights := field.Weights()
	if o.Kind == Point {
		var err error
		if weights, err = field.weightsAt(o.At); err != nil {
			return nil, err
		}
	}
	return &Observer{
		Output: output,
		apply: func(dst []float64, fields operands) error {
			clear(dst)
			for p, w := range weights {
				floats.AddScaled(dst, w, fields[0][p*len(dst):][:len(dst)])
			}
			return nil
		},
		gradient: func(dFields operands, dy []float64, _ operands) error {
			for p, w := range weights {
				floats.AddScaled(dFields[0][p*len(dy):][:len(dy)], w, dy)
			}
			return nil
		},
	}, nil
}

func maximum(dst []float64, fields operands) error {
	copy(dst, fields[0])
	for point := range slices.Chunk(fields[0], len(dst)) {
		for c, v := range point {
			dst[c] = max(dst[c], v)
		}
	}
	return nil
}

// maximumGradient adds each channel's dy to the first point at which that channel is largest.
func maximumGradient(dFields operands, dy []float64, fields operands) error {
	values := fields[0]
	for c, slope := range dy {
		largest := c
		for i := c; i < len(values); i += len(dy) {
			if values[i] > values[largest] {
				largest = i
			}
		}
		dFields[0][largest] += slope
	}
	return nil
}

// weightsAt returns the share of each of q's points in its value at a place, which has a coordinate for each direction:
// those of the axes in order, and within a scattered axis by name.
func (q Quantity) weightsAt(place []float64) ([]float64, error) {
	if directions := len(q.Positions()); len(place) != directions {
		return nil, fmt.Errorf("has the point %v, but %v needs %d coordinates", place, q, directions)
	}
	var stencil Quantity
	for _, a := range q.Axes {
		here := place[:len(a.positions())]
		place = place[len(here):]
		shares, err := a.SharesAt(here)
		if err != nil {
			return nil, err
		}
		stencil.Axes = append(stencil.Axes, Axis{Quadrature: shares})
	}
	return stencil.Weights(), nil
}

// SharesAt returns the share of each of the axis's points in the value at a place.
func (a Axis) SharesAt(place []float64) ([]float64, error) {
	if !a.IsScattered() {
		first, last := a.Start(), a.Start()+a.Length()
		if slack := 1e-6 * a.Length(); !(first-slack <= place[0] && place[0] <= last+slack) {
			return nil, fmt.Errorf("lies at %s = %g, outside [%g, %g]", a.Name, place[0], first, last)
		}
		return a.Interpolation(Axis{Coordinates: place}), nil
	}
	points := pointsOf(a.Positions)
	distances := make([]float64, len(points))
	for i, p := range points {
		distances[i] = floats.Distance(p, place, 2)
	}
	nearest := floats.MinIdx(distances)
	if !(distances[nearest] <= 1e-5*floats.Max(distances)) {
		return nil, fmt.Errorf("lies at %v, which is none of the scattered points; the nearest is %.7g",
			place, points[nearest])
	}
	shares := make([]float64, len(points))
	shares[nearest] = 1
	return shares, nil
}

// ParseObservable reads an observable of one field as users write it: NAME=KIND:FIELD, or NAME=point:FIELD@X,Y.
func ParseObservable(text string) (Observable, error) {
	column, definition, _ := strings.Cut(text, "=")
	kind, definition, _ := strings.Cut(definition, ":")
	field, place, hasPlace := strings.Cut(definition, "@")
	o := Observable{Kind: kind, Column: column, Fields: []string{field}}
	isKnown := slices.Contains([]string{Integral, Moments, Maximum, Point}, kind)
	if column == "" || field == "" || !isKnown || hasPlace != (kind == Point) {
		return o, errors.New("it must read NAME=integral:FIELD, NAME=moments:FIELD, NAME=maximum:FIELD " +
			"or NAME=point:FIELD@X,Y")
	}
	if !hasPlace {
		return o, nil
	}
	for coordinate := range strings.SplitSeq(place, ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(coordinate), 64)
		if err != nil {
			return o, fmt.Errorf("the coordinate %q is not a number", coordinate)
		}
		o.At = append(o.At, x)
	}
	return o, nil
}
