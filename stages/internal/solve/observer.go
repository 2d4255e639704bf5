package solve

import (
	"slices"

	"fnmflow/quantity"
)

// An observer computes an observable from the columns at the given positions.
type observer struct {
	output  quantity.Quantity
	columns []int
	apply   func(dst []float64, samples ...[]float64) error
}

func newObserver(observable quantity.Observable, columns []quantity.Quantity) (o observer, err error) {
	for _, name := range observable.Fields {
		at := slices.Index(quantity.Names(columns), name)
		if at >= 0 && columns[at].IsOnMesh() {
			return observerOnMesh(observable, columns, at)
		}
		o.columns = append(o.columns, at)
	}
	prepared, err := observable.Prepare(columns)
	if err != nil {
		return o, err
	}
	o.output, o.apply = prepared.Output, prepared.Apply
	return o, nil
}

// observerOnMesh takes the field at that position, and then the parts of its mesh.
func observerOnMesh(observable quantity.Observable, columns []quantity.Quantity, at int) (o observer, err error) {
	field := columns[at]
	parts, err := quantity.FindMesh(columns, field.On.Mesh)
	if err != nil {
		return o, err
	}
	o.columns = append([]int{at}, parts...)
	o.apply = func(dst []float64, samples ...[]float64) error {
		m, err := quantity.MeshFromSamples(columns[parts[0]].Channels(), samples[1:])
		if err != nil {
			return err
		}
		value, err := observable.ApplyOnMesh(m, field.AsField(samples[0]))
		copy(dst, value)
		return err
	}
	o.output, err = observable.OutputOnMesh(field)
	return o, err
}
