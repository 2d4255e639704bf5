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
		weights, err := m.NewLocator().SharesAt(o.At, onCells)
		if err != nil {
			return nil, fmt.Errorf("observable %q %w", o.Column, err)
		}
		return weights, nil
	case m.CellDim() == 0:
		return nil, fmt.Errorf("observable %q integrates over points without cells, which do not tell the area or "+
			"volume that each stands for", o.Column)
	case onCells:
		return m.Measures(), nil
	}
	return m.Weights(), nil
}
