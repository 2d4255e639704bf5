package mesh

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// gapInputs describes the free space around each point of a cloud, which shows its boundary and how it is graded. With
// r(u) the diameter of the largest empty ball that touches the point from the direction u, and ℓ = log r less its mean,
// the channels are the means over all directions of
//
//	5·ℓ·u   and   10·ℓ·u_i·u_j, i ≤ j.
//
// No ball is wider than the way to the farthest of the point's near neighbours. Scaling a cloud changes nothing.
func (m *Mesh) gapInputs() []float64 {
	directions, weights := compass(m.Dim)
	var moments [][]float64 // [channel][direction]
	add := func(factor func(u [3]float64) float64) {
		row := make([]float64, len(directions))
		for k, u := range directions {
			row[k] = weights[k] * factor(u.array())
		}
		moments = append(moments, row)
	}
	for i := range m.Dim {
		add(func(u [3]float64) float64 { return 5 * u[i] })
	}
	for i := range m.Dim {
		for j := i; j < m.Dim; j++ {
			add(func(u [3]float64) float64 { return 10 * u[i] * u[j] })
		}
	}

	inputs := make([]float64, 0, m.NumPoints()*len(moments))
	search, logs := m.newNeighbourSearch(), make([]float64, len(directions))
	for p := range int32(m.NumPoints()) {
		m.logGaps(logs, directions, m.point(p), search)
		floats.AddConst(-floats.Dot(weights, logs), logs)
		for _, row := range moments {
			inputs = append(inputs, floats.Dot(row, logs))
		}
	}
	return inputs
}

// logGaps writes log r for each direction, over the greatest r allowed. A neighbour at q allows r = |q|² / q·u.
func (m *Mesh) logGaps(dst []float64, directions []vector, x vector, search *neighbourSearch) {
	near := search.nearest(x, 1+neighboursPerDirection*m.Dim)
	farthest := math.Sqrt(near[len(near)-1].squared)
	clear(dst)
	for _, n := range near {
		if n.squared == 0 {
			continue
		}
		inverse := m.point(n.point).minus(x).times(farthest / n.squared)
		for k, u := range directions {
			if closeness := inverse.dot(u); closeness > dst[k] {
				dst[k] = closeness
			}
		}
	}
	for k, closeness := range dst {
		dst[k] = -math.Log(max(closeness, 1))
	}
}

// compass returns the directions to the lattice points on a cube's surface, and each one's share of all directions.
func compass(dim int) (directions []vector, weights []float64) {
	var reach [3]int
	for k := range dim {
		reach[k] = 5 - dim
	}
	for x := -reach[0]; x <= reach[0]; x++ {
		for y := -reach[1]; y <= reach[1]; y++ {
			for z := -reach[2]; z <= reach[2]; z++ {
				if max(x, -x, y, -y, z, -z) == reach[0] {
					v := vector{float64(x), float64(y), float64(z)}
					directions = append(directions, v.unit())
					weights = append(weights, math.Pow(v.norm(), -float64(dim)))
				}
			}
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return directions, weights
}
