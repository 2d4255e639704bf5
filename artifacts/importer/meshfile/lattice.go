package meshfile

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/quantity/mesh"
)

// A lattice is one of VTK's structured data sets, whose first index runs fastest. Its points are listed, or follow from
// coordinates for each axis, or from an origin and a spacing.
type lattice struct {
	points          []int // along each axis
	origin, spacing []float64
	coordinates     [3][]float64
}

// addTo gives a piece the lattice's cells, and its points if it has none.
func (l lattice) addTo(p *piece) error {
	count := float64(l.points[0]) * float64(l.points[1]) * float64(l.points[2])
	if slices.Min(l.points) < 1 || count > mesh.MaxPoints {
		return fmt.Errorf("it has the dimensions %v, and must have 1 to %d points", l.points, mesh.MaxPoints)
	}
	hasValues := func(f mesh.Field) bool { return float64(len(f.Values)) >= count/8 } // a cell has up to 8 points
	if len(p.Points) == 0 && !slices.ContainsFunc(p.fields, hasValues) {
		return fmt.Errorf("it has the dimensions %v, but neither points nor values for them", l.points)
	}
	if len(p.Points) == 0 {
		if err := l.addPoints(p, int(count)); err != nil {
			return err
		}
	}
	if p.NumPoints() != int(count) {
		return fmt.Errorf("it has the dimensions %v and %d points", l.points, p.NumPoints())
	}

	corners, stride := []int32{0}, 1 // of the first cell, in the order of a voxel
	for _, n := range l.points {
		for i := range len(corners) * min(n-1, 1) {
			corners = append(corners, corners[i]+int32(stride))
		}
		stride *= n
	}
	vtkType := []int32{vtkPolyVertex, vtkPolyLine, vtkPixel, vtkVoxel}[int(math.Log2(float64(len(corners))))]
	nodes := make([]int32, len(corners))
	for first := range p.NumPoints() {
		if l.isLast(first) {
			continue
		}
		for i, corner := range corners {
			nodes[i] = int32(first) + corner
		}
		if err := p.addCell(vtkType, nodes); err != nil {
			return err
		}
		p.cells++
	}
	return nil
}

func (l lattice) indices(point int) [3]int {
	return [3]int{point % l.points[0], point / l.points[0] % l.points[1], point / l.points[0] / l.points[1]}
}

// isLast reports whether a point ends an axis, so that no cell starts there.
func (l lattice) isLast(point int) bool {
	for k, i := range l.indices(point) {
		if i > 0 && i == l.points[k]-1 {
			return true
		}
	}
	return false
}

func (l lattice) addPoints(p *piece, count int) error {
	for k, n := range l.points {
		if l.coordinates[k] == nil && l.origin != nil && l.spacing != nil {
			for i := range n {
				l.coordinates[k] = append(l.coordinates[k], l.origin[k]+float64(i)*l.spacing[k])
			}
		}
		if len(l.coordinates[k]) != n {
			return fmt.Errorf("it has the dimensions %v and %d values of %c", l.points, len(l.coordinates[k]), 'x'+k)
		}
	}
	for point := range count {
		for k, i := range l.indices(point) {
			p.Points = append(p.Points, l.coordinates[k][i])
		}
	}
	return nil
}
