package mesh

import (
	"math"
	"slices"
)

const (
	neighboursPerDirection = 12 // that may bound a Voronoi cell
	linesPerDirection      = 32 // along which it is measured
)

// cloudWeights gives each point the length, area or volume of its Voronoi cell within the points' bounding box, in the
// directions in which they spread. A cell also ends halfway to the farthest of the point's near neighbours, so that
// the points around a hole do not share the hole. Points at one position share their cell.
func (m *Mesh) cloudWeights() []float64 {
	low, high := m.Bounds()
	var directions []int
	for k := range m.Dim {
		if low[k] < high[k] {
			directions = append(directions, k)
		}
	}
	weights := slices.Repeat([]float64{1}, m.NumPoints())
	if directions == nil {
		return weights
	}
	search, cell := m.newNeighbourSearch(), voronoiCell{dim: len(directions)}
	for p := range weights {
		x := m.point(int32(p))
		near := search.nearest(x, 1+neighboursPerDirection*cell.dim)
		farthest := near[len(near)-1].squared
		cell.neighbours = cell.neighbours[:0]
		sharers := 0
		for _, n := range near {
			switch {
			case n.squared == 0:
				sharers++
			case n.squared*tie < farthest || len(near) == len(weights): // which of the farthest are found is chance
				cell.neighbours = append(cell.neighbours, pick(m.point(n.point).minus(x).array(), directions))
			}
		}
		radius, position := math.Sqrt(farthest)/2, x.array()
		for d, k := range directions {
			cell.from[d] = max(-radius, low[k]-position[k])
			cell.to[d] = min(radius, high[k]-position[k])
		}
		// A cell may slip between the lines, but it holds a cube that reaches a quarter of the way to the nearest.
		least := math.Pow(near[min(sharers, len(near)-1)].squared/16, float64(cell.dim)/2)
		weights[p] = max(cell.measure(), least) / float64(sharers)
	}
	return weights
}

// pick returns the vector of some coordinates.
func pick(x [3]float64, directions []int) vector {
	var picked [3]float64
	for d, k := range directions {
		picked[d] = x[k]
	}
	return vector{picked[0], picked[1], picked[2]}
}

// A voronoiCell is the places in a box that are nearer to the origin than to any of the neighbours.
type voronoiCell struct {
	dim        int
	from, to   [3]float64
	neighbours []vector // the nearest first
}

// measure integrates, over a lattice of lines along the first direction, the length of each within the cell.
func (c *voronoiCell) measure() (total float64) {
	lines, steps, section := [3]int{1, 1, 1}, [3]float64{}, 1.0
	for d := 1; d < c.dim; d++ {
		lines[d] = linesPerDirection
		steps[d] = (c.to[d] - c.from[d]) / linesPerDirection
		section *= steps[d]
	}
	for k := range lines[2] {
		for j := range lines[1] {
			total += c.length(c.from[1]+steps[1]*(float64(j)+0.5), c.from[2]+steps[2]*(float64(k)+0.5))
		}
	}
	return total * section
}

func (c *voronoiCell) length(y, z float64) float64 {
	start, end := c.from[0], c.to[0]
	for _, q := range c.neighbours {
		// A place x is nearer to the origin than to q where x·q ≤ |q|²/2.
		bound := q.squared()/2 - y*q.Y - z*q.Z
		switch {
		case q.X*end > bound && q.X*start > bound:
			return 0
		case q.X*end > bound:
			end = bound / q.X
		case q.X*start > bound:
			start = bound / q.X
		}
	}
	return end - start
}
