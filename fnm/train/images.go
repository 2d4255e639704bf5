package train

import (
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// images holds the distinct ways in which symmetries act on a column's scaled numbers, as tables whose first label is s:
//
//	image[c,p] = offsets[s,c,p] + unscale[c,p]·Σ_k matrices[s,c,k]·(scale·x)[k, sources[s,p]]
//
// The shifts are all in the offsets, which are found in double precision, so a large mean costs no digits.
type images struct {
	of                         []int // the s of each symmetry
	sources, matrices, offsets compute.Tensor
	scale, unscale             compute.Tensor // each channel's scale over its largest, and the inverse
}

func newImages(column Column, symmetries [][]quantity.Transform, position int) (m images) {
	var distinct []quantity.Transform
	for _, symmetry := range symmetries {
		t := symmetry[position]
		s := slices.IndexFunc(distinct, func(known quantity.Transform) bool {
			return slices.Equal(known.Matrix, t.Matrix) && slices.Equal(known.Offset, t.Offset) && slices.Equal(known.Source, t.Source)
		})
		if s < 0 {
			s, distinct = len(distinct), append(distinct, t)
		}
		m.of = append(m.of, s)
	}

	channels := column.Quantity.Channels()
	units := make([]float64, channels)
	for i, scale := range column.Scale {
		units[i%channels] = max(units[i%channels], scale)
	}
	scale, unscale := make([]float64, column.Size()), make([]float64, column.Size())
	for i := range scale {
		scale[i], unscale[i] = column.Scale[i]/units[i%channels], units[i%channels]/column.Scale[i]
	}
	m.scale, m.unscale = channelsFirst(column.Quantity, scale, 1), channelsFirst(column.Quantity, unscale, 1)

	var sources, matrices, offsets []float64
	moved := make([]float64, column.Size())
	for _, t := range distinct {
		for _, source := range t.Source {
			sources = append(sources, float64(source))
		}
		for at, factor := range t.Matrix {
			matrices = append(matrices, factor*units[at%channels]/units[at/channels])
		}
		t.Apply(moved, column.Shift)
		for i := range moved {
			moved[i] = (moved[i] - column.Shift[i]) / column.Scale[i]
		}
		offsets = append(offsets, channelsFirst(column.Quantity, moved, 1).Buffer.Values...)
	}
	all := compute.Dims("sckp", len(distinct), channels, channels, column.Points())
	m.sources, m.offsets = compute.NewConstant(sources, all.Pick("sp")), compute.NewConstant(offsets, all.Pick("scp"))
	m.matrices = compute.NewConstant(matrices, all.Pick("sck"))
	return m
}

// record returns the image of each sample of x, "bcp", given its s in chosen, "b".
func (m images) record(g *compute.Graph, x, chosen compute.Tensor) compute.Tensor {
	ofEachSample := func(table compute.Tensor) compute.Tensor {
		rows := compute.NewTemporary(chosen.Shape, table.Shape[1:])
		g.Lookup(rows, table, chosen)
		return rows
	}
	moved := compute.NewTemporary(x.Shape)
	g.Lookup(moved, g.Product("bcp", m.scale, x).Rename("p", "q"), ofEachSample(m.sources))
	mixed := g.Product("bcp", ofEachSample(m.matrices), moved.Rename("c", "k"))
	return g.Affine("bcp", m.unscale, mixed, ofEachSample(m.offsets))
}
