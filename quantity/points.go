package quantity

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
)

// GaussAxis returns the n points of the Gauss-Legendre rule between lo and hi, with its weights.
func GaussAxis(name string, n int, lo, hi float64) Axis {
	a := Axis{Name: name, Coordinates: make([]float64, n), Quadrature: make([]float64, n)}
	quad.Legendre{}.FixedLocations(a.Coordinates, a.Quadrature, lo, hi)
	if !slices.IsSorted(a.Coordinates) {
		slices.Reverse(a.Coordinates) // the weights are symmetric
	}
	return a
}

// ScatteredAxis returns a list of points: positions holds their coordinates along each named direction, and weights
// the share of the domain that each stands for.
func ScatteredAxis(name string, positions map[string][]float64, weights []float64) Axis {
	a := Axis{Name: name, Coordinates: make([]float64, len(weights)), Quadrature: weights, Positions: positions}
	for i := range a.Coordinates {
		a.Coordinates[i] = float64(i)
	}
	return a
}

// IsScattered reports whether the axis is a list of points, whose order means nothing.
func (a Axis) IsScattered() bool { return len(a.Positions) > 0 }

// IsScattered reports whether one of q's axes is.
func (q Quantity) IsScattered() bool { return slices.ContainsFunc(q.Axes, Axis.IsScattered) }

func (a Axis) positions() map[string][]float64 {
	if a.IsScattered() {
		return a.Positions
	}
	return map[string][]float64{a.Name: a.Coordinates}
}

// Positions returns, for each direction of space by name, the coordinate of each of q's points.
func (q Quantity) Positions() map[string][]float64 {
	all, stride := map[string][]float64{}, q.Points()
	for _, axis := range q.Axes {
		stride /= axis.Len()
		for name, along := range axis.positions() {
			coordinates := make([]float64, q.Points())
			for p := range coordinates {
				coordinates[p] = along[p/stride%len(along)]
			}
			all[name] = coordinates
		}
	}
	return all
}

// ValidatePoints reports the first axis of q whose weights or positions do not fit its points.
func (q Quantity) ValidatePoints() error {
	unusable := func(weight float64) bool { return !(weight > 0 && IsFinite(weight)) }
	notFinite := func(x float64) bool { return !IsFinite(x) }
	var directions []string
	for _, a := range q.Axes {
		needsWeights := a.IsScattered() || a.Quadrature != nil
		if needsWeights && (len(a.Quadrature) != a.Len() || slices.ContainsFunc(a.Quadrature, unusable)) {
			return fmt.Errorf("axis %q of %q needs a positive quadrature weight for each of its %d points",
				a.Name, q.Name, a.Len())
		}
		for name, along := range a.positions() {
			if len(along) != a.Len() || slices.ContainsFunc(along, notFinite) {
				return fmt.Errorf("axis %q of %q needs a finite %s for each of its %d points",
					a.Name, q.Name, name, a.Len())
			}
			if slices.Contains(directions, name) {
				return fmt.Errorf("two axes of %q run along %q", q.Name, name)
			}
			directions = append(directions, name)
		}
	}
	return nil
}
