package mesh

import (
	"math"
	"slices"
)

// The scales of the inputs, as shares of the size of the geometry.
const (
	distanceScale = 0.1
	fadeScale     = 0.03
	radiusScale   = 0.2
)

// InputChannels returns the number of values that [Mesh.Inputs] gives each point of a mesh with that Dim and CellDim.
func InputChannels(dim, cellDim int) int { return len(InputSigns(make([]float64, dim), cellDim)) }

// InputSigns returns the factor on each of those values when each coordinate is multiplied by its direction, 1 or −1.
func InputSigns(directions []float64, cellDim int) []float64 {
	one := []float64{1}
	switch cellDim {
	case 0:
		signs := slices.Clone(directions)
		for i, first := range directions {
			for _, second := range directions[i:] {
				signs = append(signs, first*second)
			}
		}
		return signs
	case len(directions) - 1:
		return slices.Concat(one, one, directions, one, directions, one)
	}
	return slices.Concat(one, one, directions, one)
}

// Inputs describes the geometry at each point to a network, as [points][InputChannels] values of order 1. The size is
// the length of the geometry, and must be the same for all samples. With d the distance to the boundary, n the outward
// normal and κ the curvature at its nearest place, and f = exp(−d / 0.03 size), the channels are
//
//	d / 0.1 size,  f,  f·n,  f·asinh(0.2 size·κ)
//
// They are 0 if there is no boundary. A surface in 3D or a line in 2D adds its own n and asinh(0.2 size·κ): on the
// outside if it is closed, and else on the side that the numbering of most of its cells gives. Where several places are
// equally near, their values are averaged. Points without cells have the [Mesh.gapInputs].
func (m *Mesh) Inputs(size float64) []float64 {
	if m.CellDim() == 0 {
		return m.gapInputs()
	}
	channels := InputChannels(m.Dim, m.CellDim())
	inputs := make([]float64, m.NumPoints()*channels)
	write := func(dst []float64, b bend, factor float64) {
		normal := b.normal.times(factor).array()
		copy(dst, normal[:m.Dim])
		dst[m.Dim] = factor * math.Asinh(radiusScale*size*b.curvature)
	}

	if boundary := m.Boundary(); boundary.NumCells() > 0 {
		normals := Mesh{Dim: m.Dim, Points: boundary.Normals}
		search := newSkin(boundary.Mesh, func(c int) vector { return normals.point(int32(c)) }).newSearch()
		for p := range m.NumPoints() {
			distance, nearest := search.nearest(m.point(int32(p)))
			row := inputs[p*channels:]
			row[0] = distance / (distanceScale * size)
			row[1] = math.Exp(-distance / (fadeScale * size))
			write(row[2:], nearest, row[1])
		}
	}
	if m.CellDim() == m.Dim-1 {
		normals := m.ownNormals()
		for p, b := range newSkin(m, func(c int) vector { return normals[c] }).bends {
			write(inputs[p*channels+m.Dim+3:], b, 1)
		}
	}
	return inputs
}
