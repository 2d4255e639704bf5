package quantity

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Evenly returns n evenly spaced points on the extent of a, periodic if it is.
func (a Axis) Evenly(n int) Axis {
	if !a.IsPeriodic() {
		return UniformAxis(a.Name, n, a.Start(), a.Start()+a.Length())
	}
	even := PeriodicAxis(a.Name, n, a.Period)
	floats.AddConst(a.Start(), even.Coordinates)
	return even
}

// OnGrid returns the quantities with each field on an evenly spaced grid of its domain. points has the length of each
// axis, or one length for all.
func OnGrid(quantities []Quantity, points ...int) ([]Quantity, error) {
	const mostPoints = 1 << 26
	if !slices.ContainsFunc(quantities, Quantity.IsField) {
		return nil, fmt.Errorf("there is no field to put on a grid among %v", quantities)
	}
	quantities = slices.Clone(quantities)
	for i, q := range quantities {
		if q.IsScattered() || q.IsField() && len(points) != 1 && len(points) != len(q.Axes) {
			return nil, fmt.Errorf("%v does not lie on a grid with the %d axes of %v", q, len(points), points)
		}
		axes, total := make([]Axis, len(q.Axes)), 1
		for d, axis := range q.Axes {
			n := points[min(d, len(points)-1)]
			if n < 2 || n > mostPoints/total {
				return nil, fmt.Errorf("a grid of %v for %s needs at least 2 points along each axis, and at most %d in all", points, q.Name, mostPoints)
			}
			axes[d], total = axis.Evenly(n), total*n
		}
		quantities[i].Axes = axes
	}
	return quantities, nil
}
