package quantity

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity/mesh"
)

// AsField returns a sample of q, which lies on a mesh, as a field of that mesh.
func (q Quantity) AsField(values []float64) mesh.Field {
	return mesh.Field{
		Name: q.Name, OnCells: q.On.Per == PerCell, Channels: q.Channels(), Labels: q.Labels, Values: values,
	}
}

// OutputOnMesh describes the column of an observable whose one field lies on a mesh.
func (o Observable) OutputOnMesh(field Quantity) (Quantity, error) {
	if len(o.Fields) != 1 || o.Kind != Integral && o.Kind != Maximum && o.Kind != Point {
		return Quantity{}, fmt.Errorf("observable %q is of the kind %s, and a field on a mesh has only an %s, a %s "+
			"and a value at a %s", o.Column, o.Kind, Integral, Maximum, Point)
	}
	return Quantity{Name: o.Column, Components: field.Components, Labels: field.Labels}, nil
}

func (o Observable) prepareOnMesh(field Quantity) (*Observer, error) {
	output, err := o.OutputOnMesh(field)
	observer := &Observer{Output: output}
	observer.apply = func(dst []float64, fields operands) error {
		value, err := o.ApplyOnMesh(observer.Mesh, field.AsField(fields[0]))
		copy(dst, value)
		return err
	}
	return observer, err
}

// ApplyOnMesh returns such an observable of one sample, or the reason that it is undefined there.
func (o Observable) ApplyOnMesh(m *mesh.Mesh, f mesh.Field) ([]float64, error) {
	value := make([]float64, f.Channels)
	if o.Kind == Maximum {
		return value, maximum(value, operands{f.Values})
	}
	weights, err := o.WeightsOnMesh(m, f.OnCells)
	for i, w := range weights {
		if w != 0 {
			floats.AddScaled(value, w, f.Values[i*f.Channels:][:f.Channels])
		}
	}
	return value, err
}

// WeightsOnMesh returns the share of each point, or of each cell, in such an observable. A maximum has none.
func (o Observable) WeightsOnMesh(m *mesh.Mesh, onCells bool) ([]float64, error) {
	switch {
	case o.Kind == Maximum:
		return nil, nil
	case o.Kind == Point:
		return o.weightsNear(m, onCells)
	case m.CellDim() == 0:
		return nil, fmt.Errorf("observable %q integrates over points without cells, which do not tell the area or "+
			"volume that each stands for", o.Column)
	case onCells:
		return m.Measures(), nil
	}
	return m.Weights(), nil
}

// weightsNear allows for a place on a curved boundary, which straight cells may just miss.
func (o Observable) weightsNear(m *mesh.Mesh, onCells bool) ([]float64, error) {
	const slack = 0.02 // of the diagonal
	if len(o.At) != m.Dim || !IsFinite(floats.Sum(o.At)) {
		return nil, fmt.Errorf("observable %q has the point %v, but the mesh needs %d coordinates",
			o.Column, o.At, m.Dim)
	}
	low, high := m.Bounds()
	place := m.NewLocator().Locate(o.At)
	if !(place.Distance <= slack*floats.Distance(low, high, 2)) {
		return nil, fmt.Errorf("observable %q lies at %v, which is %.3g away from the mesh",
			o.Column, o.At, place.Distance)
	}
	if onCells {
		weights := make([]float64, m.NumCells())
		weights[place.Cell] = 1
		return weights, nil
	}
	weights := make([]float64, m.NumPoints())
	for i, point := range place.Points {
		weights[point] += place.Weights[i]
	}
	return weights, nil
}
