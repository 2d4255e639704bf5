package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// images holds the distinct ways in which symmetries act on a column's scaled numbers, as tables with first label s:
//
//	image[c,p] = offsets[s,c,p] + unscale[c,p]·Σ_t factors[s,t,c]·(scale·x)[channels[s,t,c], points[s,p]]
//
// Here t counts the entries of a matrix's row that are not zero. The shifts are all in the offsets, which are found in
// double precision, so a large mean costs no digits.
type images struct {
	of                                 []int // the s of each symmetry
	points, channels, factors, offsets compute.Tensor
	scale, unscale                     compute.Tensor // each channel's scale over its largest, and the inverse
}

func newImages(column Column, symmetries [][]quantity.Transform, position int) (m images) {
	var distinct []quantity.Transform
	for _, symmetry := range symmetries {
		t := symmetry[position]
		s := slices.IndexFunc(distinct, func(known quantity.Transform) bool {
			return slices.Equal(known.Matrix, t.Matrix) && slices.Equal(known.Offset, t.Offset) &&
				slices.Equal(known.Source, t.Source)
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

	terms := 1
	for _, t := range distinct {
		for row := range slices.Chunk(t.Matrix, channels) {
			terms = max(terms, floats.Count(func(factor float64) bool { return factor != 0 }, row))
		}
	}
	all := compute.Dims("stcp", len(distinct), terms, channels, column.Points())
	table := func(labels string) (compute.Tensor, []float64) {
		values := make([]float64, all.Pick(labels).Len())
		return compute.NewConstant(values, all.Pick(labels)), values
	}
	var points, sources, factors, offsets []float64
	m.points, points = table("sp")
	m.channels, sources = table("stc")
	m.factors, factors = table("stc")
	m.offsets, offsets = table("scp")
	moved := make([]float64, column.Size())
	for s, t := range distinct {
		for p, source := range t.Source {
			points[s*column.Points()+p] = float64(source)
		}
		for c := range channels {
			at := s*terms*channels + c
			for k, factor := range t.Matrix[c*channels:][:channels] {
				if factor != 0 {
					sources[at], factors[at] = float64(k), factor*units[k]/units[c]
					at += channels
				}
			}
		}
		t.Apply(moved, column.Shift)
		for i := range moved {
			offsets[s*len(moved)+i%channels*column.Points()+i/channels] = (moved[i] - column.Shift[i]) / column.Scale[i]
		}
	}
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
	g.Lookup(moved, g.Product("bcp", m.scale, x).Rename("p", "q"), ofEachSample(m.points))
	terms := compute.NewTemporary(x.Pick("b"), m.factors.Pick("tc"), x.Pick("p"))
	g.Lookup(terms, moved.Rename("c", "k"), ofEachSample(m.channels))
	mixed := g.Product("bcp", ofEachSample(m.factors), terms)
	return g.Affine("bcp", m.unscale, mixed, ofEachSample(m.offsets))
}
