package quantity

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Axis is one direction of a tensor-product grid. Fields share an axis when they give it the same name.
type Axis struct {
	Name string `json:"name"`
	// Coordinates increase strictly. A periodic axis does not repeat its first point at the end.
	Coordinates []float64 `json:"coordinates"`
	// Period is the length after which a periodic axis repeats, and 0 on any other axis.
	Period float64 `json:"period,omitempty"`
	// Quadrature, if set, holds the weight of each point, in place of the trapezoid rule.
	Quadrature []float64 `json:"quadrature,omitempty"`
	// EstimatedWeights says that Quadrature was estimated from scattered points alone. That serves a norm, but points
	// do not tell where their domain ends, so it gives no integral.
	EstimatedWeights bool `json:"estimated_weights,omitempty"`
	// Positions, if set, makes the axis a list of scattered points, which Coordinates only numbers. It holds their
	// coordinates along each direction of space, by name.
	Positions map[string][]float64 `json:"positions,omitempty"`
}

// UniformAxis returns n ≥ 2 evenly spaced points from lo to hi, both included.
func UniformAxis(name string, n int, lo, hi float64) Axis {
	coordinates := make([]float64, n)
	for i := range coordinates {
		coordinates[i] = lo + (hi-lo)*float64(i)/float64(n-1)
	}
	return Axis{Name: name, Coordinates: coordinates}
}

// PeriodicAxis returns n evenly spaced points on [0, period).
func PeriodicAxis(name string, n int, period float64) Axis {
	return Axis{Name: name, Coordinates: UniformAxis(name, n+1, 0, period).Coordinates[:n], Period: period}
}

// Len returns the number of points.
func (a Axis) Len() int { return len(a.Coordinates) }

// IsPeriodic reports whether the axis wraps around.
func (a Axis) IsPeriodic() bool { return a.Period > 0 }

// Start returns the first coordinate.
func (a Axis) Start() float64 { return a.Coordinates[0] }

// Length returns the period, or the distance between the ends of an axis that has none.
func (a Axis) Length() float64 {
	if a.IsPeriodic() {
		return a.Period
	}
	return a.Coordinates[a.Len()-1] - a.Start()
}

// Equal reports whether a and other have the same name, points, period and weights.
func (a Axis) Equal(other Axis) bool {
	return a.Name == other.Name && a.Period == other.Period && slices.Equal(a.Coordinates, other.Coordinates) &&
		slices.Equal(a.Quadrature, other.Quadrature) && maps.EqualFunc(a.Positions, other.Positions, slices.Equal)
}

// Measure returns the sum of the Weights.
func (a Axis) Measure() float64 {
	if a.Quadrature != nil {
		return floats.Sum(a.Quadrature)
	}
	return a.Length()
}

// Weights returns the axis's own quadrature weights, or else those of the trapezoid rule.
func (a Axis) Weights() []float64 {
	if a.Quadrature != nil {
		return slices.Clone(a.Quadrature)
	}
	x, n := a.Coordinates, a.Len()
	weights := make([]float64, n)
	share := func(i, j int, interval float64) {
		weights[i] += interval / 2
		weights[j] += interval / 2
	}
	for i := 1; i < n; i++ {
		share(i-1, i, x[i]-x[i-1])
	}
	if a.IsPeriodic() {
		share(n-1, 0, x[0]+a.Period-x[n-1])
	}
	return weights
}
