package fnm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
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
// evenly spaced points, polynomials of a degree beyond about 3√n swing wide between them. Scattered points may lie
// at random, and in d directions they then leave gaps that are too wide from a degree of about 1.2·n^(1/(d+1)).
func degreesOf(quantities []quantity.Quantity, given int) []int {
	degrees := make([]int, len(quantities))
	for i, q := range quantities {
		if directions := min(len(q.Positions()), 3); directions > 0 {
			n, d := float64(q.Points()), float64(directions)
			bearable := 3 * math.Sqrt(math.Pow(n, 1/d))
			if q.IsScattered() {
				bearable = min(bearable, 1.2*math.Pow(n, 1/(d+1)))
			}
			degrees[i] = cmp.Or(given, min([]int{1: 32, 2: 16, 3: 8}[directions], int(bearable)))
		}
	}
	return degrees
}

// A misfit is the mean relative distance of misfitRows samples from a space. A poor one is worth a higher degree.
const (
	poorMisfit, goodMisfit = 0.02, 0.002
	misfitRows             = 32
)

// raiseDegrees gives an output that its default degree holds poorly, in the first of the rows, the lowest degree that
// holds it well, or else the highest that is affordable.
func (m *Model) raiseDegrees(ctx context.Context, rows trainset.Draw, s Settings) (raised bool, err error) {
	if !s.choosesDegrees() {
		return false, nil
	}
	// Learning ρ2 factorises a matrix of the order of the polynomials in every step, and so does solving for a fixed point.
	const mostFactorised = 256
	samples := make([][][]float64, len(m.Outputs))
	err = rows.First(misfitRows).Scan(ctx, quantity.Names(m.Outputs), func(sample [][]float64) error {
		for i, values := range sample {
			samples[i] = append(samples[i], slices.Clone(values))
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	a := &m.projection
	for i, q := range m.Outputs {
		if !q.IsField() {
			continue
		}
		cheap, highest := projection.HighestDegree(q, mostFactorised), projection.HighestDegree(q, projection.MaxDimension)
		if s.FixedPoint {
			highest = projection.HighestDegree(q, mostFactorised/q.Channels())
		} else if s.Weight == LearnedWeight {
			highest = cheap
		}
		degree, err := degreeToHold(q, samples[i], a.OutputDegrees[i], highest)
		if err != nil {
			return false, err
		}
		if degree == a.OutputDegrees[i] {
			continue
		}
		logrus.Infof("raising the degree of %s from %d to %d", q.Name, a.OutputDegrees[i], degree)
		a.OutputDegrees[i], raised = degree, true
		if s.FixedPoint {
			a.InputDegrees[i] = degree
		}
		// ρ2 changes the basis of the output space and not the space, so nothing is lost with it.
		a.FixedOutputWeight = a.FixedOutputWeight || degree > cheap
	}
	if raised {
		_, err = m.build()
	}
	return raised, err
}

func (s Settings) choosesDegrees() bool {
	return s.Kind == Polynomial && s.Degree == 0 && s.OutputDegree == 0
}

// degreeToHold returns a degree from usual to highest for the samples. It stays usual unless that halves the misfit.
func degreeToHold(q quantity.Quantity, samples [][]float64, usual, highest int) (int, error) {
	misfits, err := projection.Misfits(q, usual, samples)
	if err != nil || highest <= usual || !(misfits[usual] > poorMisfit) {
		return usual, err
	}
	if misfits, err = projection.Misfits(q, highest, samples); err != nil || !(misfits[highest] < misfits[usual]/2) {
		return usual, err
	}
	return slices.IndexFunc(misfits, func(misfit float64) bool { return misfit <= max(goodMisfit, misfits[highest]) }), nil
}
