package fnm

import (
	"cmp"
	"math"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// projectionRecipe returns the default recipe with what the projection models need or did better with on validation data.
func projectionRecipe(m *Model, s Settings, rows int) recipe {
	r := defaultRecipe(m, rows)
	r.architecture, r.Batch = fourier.Architecture{Width: 64, Layers: 5}, 50
	// A scale that varied from point to point would take a prediction out of its space.
	r.scaleOutput = func(s *train.Summary) train.Scaling { return s.Standard(1, false) }
	// The spread of a field is shared among its coefficients, and the lesser ones must still reach the bends of F.
	r.scaleInput = func(s *train.Summary) train.Scaling { return s.Standard(10, false) }
	// Steps of so small a network are cheap, and it goes on gaining from them.
	const wanted, budget = 20000, 2e12
	usual := r.steps
	r.steps = func(rows, batch, flops int) int { return max(usual(rows, batch, flops), min(wanted, budget/flops)) }
	// A net covers the rows as they are, and f = x − T(x) need not share the symmetries of the map from f to x.
	r.usesPhysics = m.Kind == Polynomial && !s.FixedPoint
	if m.Kind == LeraySchauder {
		r.projection = projection.Architecture{Centres: cmp.Or(s.Centres, max(1, min(64, rows/2))), Overlap: cmp.Or(s.Overlap, 4)}
		return r
	}
	r.projection = projection.Architecture{
		InputDegrees: degreesOf(m.Inputs, s.Degree), OutputDegrees: degreesOf(m.Outputs, cmp.Or(s.OutputDegree, s.Degree)),
		FixedWeight: s.Weight == FixedWeight, FixedPoint: s.FixedPoint,
	}
	return r
}

// degreesOf returns the given degree for each field, or else one that costs little and that its points can bear: on n
// evenly spaced points, polynomials of a degree beyond about 3√n swing wide between them.
func degreesOf(quantities []quantity.Quantity, given int) []int {
	degrees := make([]int, len(quantities))
	for i, q := range quantities {
		if directions := min(len(q.Positions()), 3); directions > 0 {
			along := math.Pow(float64(q.Points()), 1/float64(directions))
			degrees[i] = cmp.Or(given, min([]int{1: 32, 2: 16, 3: 8}[directions], int(3*math.Sqrt(along))))
		}
	}
	return degrees
}
