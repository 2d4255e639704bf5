package fnm

import (
	"fmt"
	"slices"

	"fnmflow/quantity"
)

// scaleSource returns the input that gives a sample's scale, or -1 unless the problem says how all the model's
// quantities change with it.
func (m *Model) scaleSource() int {
	h := m.Physics.Homogeneity
	if !h.Covers(slices.Concat(m.Inputs, m.Outputs)...) {
		return -1
	}
	return slices.IndexFunc(m.Inputs, func(q quantity.Quantity) bool { return len(h.Scales[q.Name]) > 0 })
}

// A normaliser brings the samples of a homogeneous model to scale 1, so that the model obeys the problem's scaling law
// exactly, far outside its data too. Any other model may have [transforms] instead.
type normaliser struct {
	*quantity.Homogeneity
	transforms transforms
	source     int
	quantities []quantity.Quantity
	copies     [][]float64
}

// newNormaliser returns the normaliser for samples of the quantities, which start with the model's inputs.
func (m *Model) newNormaliser(quantities []quantity.Quantity) normaliser {
	n := normaliser{transforms: m.transforms, quantities: quantities, copies: make([][]float64, len(quantities))}
	if m.homogeneous {
		n.Homogeneity, n.source = m.Physics.Homogeneity, m.scaleSource()
	}
	return n
}

// apply replaces each slice of sample by a normalised copy, valid until the next call, and returns the sample's scale.
// A sample whose scale is not positive lies outside the problem.
func (n normaliser) apply(sample [][]float64) (float64, error) {
	if n.Homogeneity == nil {
		return 1, nil
	}
	source := n.quantities[n.source]
	scale := n.Scale(source, sample[n.source])
	if !(scale > 0) {
		return 1, fmt.Errorf("the channels %v of %q have the mean %g, which must be positive", n.Scales[source.Name], source.Name, scale)
	}
	for i, q := range n.quantities {
		n.Multiply(q, n.detach(sample, i), 1/scale)
	}
	return scale, nil
}

// transform replaces slice i of sample, which may lie on any grid, by a transformed copy, valid until the next call.
func (n normaliser) transform(sample [][]float64, i int) error {
	q := n.quantities[i]
	if n.transforms[q.Name] == nil {
		return nil
	}
	return n.transforms[q.Name].Apply(q, n.detach(sample, i))
}

// prepare transforms and normalises a sample on the model's own grids.
func (n normaliser) prepare(sample [][]float64) error {
	for i, q := range slices.Backward(n.quantities) { // a trend reads the inputs as they were
		if err := n.transform(sample, i); err != nil {
			return err
		}
		n.transforms[q.Name].Multiply(q, sample[i], sample, 1, -1)
	}
	_, err := n.apply(sample)
	return err
}

// detach replaces a slice of sample by a copy, and returns that.
func (n normaliser) detach(sample [][]float64, i int) []float64 {
	n.copies[i] = append(n.copies[i][:0], sample[i]...)
	sample[i] = n.copies[i]
	return sample[i]
}

// restore brings a normalised sample of q back to its scale, in place.
func (n normaliser) restore(q quantity.Quantity, sample []float64, scale float64) {
	if n.Homogeneity != nil {
		n.Multiply(q, sample, scale)
	}
}
