package quantity

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Evenly returns n evenly spaced points on the extent of a, periodic if it is.
func (a Axis) Evenly(n int) Axis {
	if !a.IsPeriodic() {
		return UniformAxis(a.Name, n, a.Start(), a.Start()+a.Length())
	}
	return shifted(PeriodicAxis(a.Name, n, a.Period), a.Start())
}

// evenness is the relative error of coordinates that passed through single precision.
const evenness = 1e-6

// IsEven reports whether the points are evenly spaced.
func (a Axis) IsEven() bool {
	return floats.Distance(a.Coordinates, a.Evenly(a.Len()).Coordinates, math.Inf(1)) <= evenness*a.Length()
}

// spacings returns the mean length of the intervals beside each point.
func (a Axis) spacings() []float64 {
	a.Quadrature = nil
	spacings := a.Weights()
	if !a.IsPeriodic() {
		spacings[0] *= 2
		spacings[a.Len()-1] *= 2
	}
	return spacings
}

// intervals returns the number of intervals between the points, with the one that closes a periodic axis.
func (a Axis) intervals() int {
	if a.IsPeriodic() {
		return a.Len()
	}
	return a.Len() - 1
}

// Refined returns a with each interval cut into the fewest equal parts that make it as fine as other, on average.
func (a Axis) Refined(other Axis) Axis {
	if a.intervals() >= other.intervals() {
		return a
	}
	parts := (other.intervals() + a.intervals() - 1) / a.intervals()
	ends := append(slices.Clip(a.Coordinates), a.Start()+a.Length())
	coordinates := make([]float64, a.Len()+(parts-1)*a.intervals())
	for i := range coordinates {
		before, fraction := i/parts, float64(i%parts)/float64(parts)
		coordinates[i] = ends[before] + fraction*(ends[before+1]-ends[before])
	}
	return Axis{Name: a.Name, Coordinates: coordinates, Period: a.Period}
}

// OnGrid returns the quantities with each field on an evenly spaced grid of its domain. points has the length of each
// axis, or one length for all.
func OnGrid(quantities []Quantity, points ...int) ([]Quantity, error) {
	const mostAlongAxis, mostValues = 1 << 20, 1 << 24
	if !slices.ContainsFunc(quantities, Quantity.IsField) {
		return nil, fmt.Errorf("there is no field to put on a grid among %v", quantities)
	}
	quantities = slices.Clone(quantities)
	for i, q := range quantities {
		if q.IsScattered() || q.IsField() && len(points) != 1 && len(points) != len(q.Axes) {
			return nil, fmt.Errorf("%v does not lie on a grid with the %d axes of %v", q, len(points), points)
		}
		axes, total := make([]Axis, len(q.Axes)), q.Channels()
		for d, axis := range q.Axes {
			n := points[min(d, len(points)-1)]
			if n < 2 || n > min(mostAlongAxis, mostValues/total) {
				return nil, fmt.Errorf("a grid of %v for %s needs at least 2 points along each axis, "+
					"at most %d along one, and at most %d values in all", points, q.Name, mostAlongAxis, mostValues)
			}
			axes[d] = axis.Evenly(n)
			total *= n
		}
		quantities[i].Axes = axes
	}
	return quantities, nil
}
