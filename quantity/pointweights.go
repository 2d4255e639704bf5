package quantity

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"
)

// pointsOf returns the coordinates of each point, in the order of the directions' names.
func pointsOf(positions map[string][]float64) kdtree.Points {
	var points kdtree.Points
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		if points == nil {
			points = make(kdtree.Points, len(positions[name]))
		}
		for i, x := range positions[name] {
			points[i] = append(points[i], x)
		}
	}
	return points
}

// EstimateWeights returns the length, area or volume that each of some scattered points in 1 to 3 directions stands
// for: that of its Voronoi cell within the points' bounding box. A cell also ends halfway to the farthest of the
// point's near neighbours, so that the points around a hole do not share the hole.
func EstimateWeights(positions map[string][]float64) ([]float64, error) {
	const neighboursPerDirection = 12
	points := pointsOf(positions)
	box := points.Bounds()
	low, high := box.Min.(kdtree.Point), box.Max.(kdtree.Point)
	for d := range low {
		if low[d] == high[d] {
			return nil, errors.New("the points do not spread in every direction")
		}
	}
	tree, weights := kdtree.New(slices.Clone(points), false), make([]float64, len(points))
	for i, p := range points {
		near := kdtree.NewNKeeper(1 + neighboursPerDirection*len(p))
		tree.NearestSet(near, p) // in order of squared distance, from p itself
		if near.Heap[1].Dist == 0 {
			return nil, fmt.Errorf("the point %v occurs twice", p)
		}
		weights[i] = cellVolume(p, near.Heap[1:], low, high)
	}
	return weights, nil
}

// cellVolume integrates, over a lattice of lines along the first direction, the length of each within the cell of p.
func cellVolume(p kdtree.Point, neighbours kdtree.Heap, low, high kdtree.Point) float64 {
	const linesPerDirection = 32
	radius := math.Sqrt(neighbours[len(neighbours)-1].Dist) / 2
	from, to := make([]float64, len(p)), make([]float64, len(p))
	lines, section := 1, 1.0 // their number, and the cross-section that each stands for
	for d := range p {       // relative to p
		from[d], to[d] = max(-radius, low[d]-p[d]), min(radius, high[d]-p[d])
		if d > 0 {
			lines *= linesPerDirection
			section = section * (to[d] - from[d]) / linesPerDirection
		}
	}
	total, x := 0.0, make([]float64, len(p))
	for line := range lines {
		for d := 1; d < len(p); d, line = d+1, line/linesPerDirection {
			x[d] = from[d] + (to[d]-from[d])*(float64(line%linesPerDirection)+0.5)/linesPerDirection
		}
		start, end := from[0], to[0]
		for _, neighbour := range neighbours {
			// x is nearer to p than to the neighbour q where x·(q − p) ≤ |q − p|²/2.
			q, bound := neighbour.Comparable.(kdtree.Point), neighbour.Dist/2
			for d := 1; d < len(p); d++ {
				bound -= x[d] * (q[d] - p[d])
			}
			switch slope := q[0] - p[0]; {
			case slope > 0:
				end = min(end, bound/slope)
			case slope < 0:
				start = max(start, bound/slope)
			case bound < 0:
				end = start
			}
		}
		total += max(end-start, 0)
	}
	// A cell may slip between the lines, but it holds a cube whose side is a quarter of the way to the nearest point.
	return max(total*section, math.Pow(neighbours[0].Dist/16, float64(len(p))/2))
}
