package quantity

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"fnmflow/quantity/mesh"
)

// pointsOf returns the coordinates of each point, in the order of the directions' names.
func pointsOf(positions map[string][]float64) (points [][]float64) {
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		if points == nil {
			points = make([][]float64, len(positions[name]))
		}
		for i, x := range positions[name] {
			points[i] = append(points[i], x)
		}
	}
	return points
}

// EstimateWeights returns the length, area or volume that each of some scattered points in 1 to 3 directions stands
// for: that of its Voronoi cell, as [mesh.Mesh.Weights] gives it.
func EstimateWeights(positions map[string][]float64) ([]float64, error) {
	for _, coordinates := range positions {
		if slices.Min(coordinates) == slices.Max(coordinates) {
			return nil, errors.New("the points do not spread in every direction")
		}
	}
	cloud, seen := &mesh.Mesh{Dim: 3}, map[[3]float64]bool{}
	for _, point := range pointsOf(positions) {
		var padded [3]float64
		copy(padded[:], point)
		if seen[padded] {
			return nil, fmt.Errorf("the point %v occurs twice", point)
		}
		seen[padded] = true
		cloud.Points = append(cloud.Points, padded[:]...)
	}
	return cloud.Weights(), nil
}
