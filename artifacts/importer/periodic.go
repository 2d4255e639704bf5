package importer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A Periodicity says whether an axis wraps around, and how the arrays store that.
type Periodicity int

// The periodicities.
const (
	NotPeriodic Periodicity = iota
	// Periodic is HalfOpen, after a check that the arrays do not look Closed.
	Periodic
	// HalfOpen arrays stop one step short of the period.
	HalfOpen
	// Closed arrays repeat their first point at the end. The repeat is dropped.
	Closed
)

// wrap gives an axis its period.
func (g Grid) wrap(axis quantity.Axis) (quantity.Axis, error) {
	n := axis.Len()
	span := axis.Coordinates[n-1] - axis.Start()
	switch {
	case g.Periodicity == Closed && n < 3:
		return axis, errors.New("has too few points to drop one")
	case g.Periodicity == Closed:
		axis.Coordinates, axis.Period = axis.Coordinates[:n-1], span
		if w := axis.Quadrature; w != nil {
			axis.Quadrature = slices.Concat([]float64{w[0] + w[n-1]}, w[1:n-1])
		}
	case g.Extent != nil:
		if axis.Period = g.Extent[1] - g.Extent[0]; axis.Period <= span {
			return axis, fmt.Errorf("spans %g, which is not less than its period %g; "+
				"if it repeats its first point, say --periodic %s=closed",
				span, axis.Period, axis.Name)
		}
	case axis.IsPeriodic():
	case isEvenlySpaced(axis):
		axis.Period = span * float64(n) / float64(n-1)
	default:
		return axis, errors.New("is unevenly spaced, so its period cannot be told; give it with --extent")
	}
	return axis, nil
}

// checkOpen returns an error if the first samples have the same values at both ends of an axis, but not one step in.
func (c *column) checkOpen(d int) error {
	const samples, tolerance = 16, 1e-4
	n, stride := c.Axes[d].Len(), c.strides[d]
	var gap, step float64
	for row := range min(samples, c.array.Rows()) {
		values, err := c.stored(row)
		if err != nil {
			return err
		}
		if artifacts.FirstNotFinite(values) >= 0 {
			continue
		}
		for start := 0; start < len(values); start += n * stride {
			for i := start; i < start+stride; i++ {
				gap, step = gap+math.Abs(values[i+(n-1)*stride]-values[i]), step+math.Abs(values[i+stride]-values[i])
			}
		}
	}
	if gap < tolerance*step {
		return fmt.Errorf("%s: has the same values at both ends of %s; say --periodic %[2]s=closed "+
			"if the last point repeats the first, or else %[2]s=open",
			c.source, c.Axes[d].Name)
	}
	return nil
}
