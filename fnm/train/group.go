package train

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// maxGroup is the most symmetries that training draws from. A larger group is cut to its shortest words.
const maxGroup = 1024

// Group returns every map that the symmetries generate on the quantities, as a transform for each quantity, or nil if
// there is only the identity. Symmetries with no known action on one of the quantities are passed over, and all are if
// a quantity has more points than a device can index.
func Group(symmetries []quantity.Symmetry, quantities []quantity.Quantity) ([][]quantity.Transform, error) {
	if slices.ContainsFunc(quantities, func(q quantity.Quantity) bool { return q.Points() > compute.MaxIndex }) {
		return nil, nil
	}
	var generators [][]quantity.Transform
	for _, s := range symmetries {
		if !s.ActsOn(quantities...) {
			continue
		}
		generator := make([]quantity.Transform, len(quantities))
		for i, q := range quantities {
			var err error
			if generator[i], err = s.Prepare(q); err != nil {
				return nil, err
			}
		}
		generators = append(generators, generator)
	}
	// In a finite group the products of the generators include their inverses and the identity.
	var c closure
	for _, generator := range generators {
		c.add(slices.Clone(generator))
	}
	for next := 0; next < len(c.elements); next++ { //nolint:intrange // the list grows
		for _, generator := range generators {
			product := make([]quantity.Transform, len(generator))
			for i := range product {
				product[i] = compose(generator[i], c.elements[next][i])
			}
			c.add(product)
		}
	}
	if len(c.elements) < 2 {
		return nil, nil
	}
	return c.elements, nil
}

// A closure collects distinct elements. Many move the points in the same way, and share one list of sources.
type closure struct {
	elements [][]quantity.Transform
	sources  [][]int
	keys     []string
}

func (c *closure) add(element []quantity.Transform) {
	if len(c.elements) == maxGroup {
		return
	}
	var key []byte
	for i, t := range element {
		known := slices.IndexFunc(c.sources, func(s []int) bool { return slices.Equal(s, t.Source) })
		if known < 0 {
			known, c.sources = len(c.sources), append(c.sources, t.Source)
		}
		element[i].Source, key = c.sources[known], fmt.Append(key, "|", known)
		for j, x := range slices.Concat(t.Matrix, t.Offset) {
			if rounded := math.Round(x * 1e9); rounded != 0 {
				key = fmt.Append(key, " ", j, rounded)
			}
		}
	}
	if !slices.Contains(c.keys, string(key)) {
		c.elements, c.keys = append(c.elements, element), append(c.keys, string(key))
	}
}

// compose returns the transform that applies first and then second.
func compose(second, first quantity.Transform) quantity.Transform {
	n := len(first.Offset)
	t := quantity.Transform{
		Source: make([]int, len(first.Source)),
		Matrix: make([]float64, n*n),
		Offset: slices.Clone(second.Offset),
	}
	for p, source := range second.Source {
		t.Source[p] = first.Source[source]
	}
	for at, factor := range second.Matrix {
		i, k := at/n, at%n
		if factor != 0 {
			t.Offset[i] += factor * first.Offset[k]
			for j := range n {
				t.Matrix[i*n+j] += factor * first.Matrix[k*n+j]
			}
		}
	}
	return t
}
