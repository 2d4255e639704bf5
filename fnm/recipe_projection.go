package fnm

import (
	"cmp"
	"context"
	"maps"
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
	// A vector's values are coefficients already, and are scaled as for any network.
	ofVector := r.scaleInput
	r.scaleInput = func(s *train.Summary) train.Scaling {
		if m.Kind == Polynomial && !s.IsField() {
			return ofVector(s)
		}
		return s.Standard(10, false)
	}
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
	a := &r.projection
	a.FixedWeight, a.FixedPoint, a.Limits = s.Weight == FixedWeight, s.FixedPoint, map[string]projection.Limits{}
	degreesOf := func(quantities []quantity.Quantity, given int) (degrees []int) {
		for _, q := range quantities {
			degree, limits := usualDegree(q)
			if given == 0 && limits != nil {
				a.Limits[q.Name] = limits
			}
			if q.IsField() {
				degree = cmp.Or(given, degree)
			}
			degrees = append(degrees, degree)
		}
		return degrees
	}
	a.InputDegrees = degreesOf(m.Inputs, s.Degree)
	a.OutputDegrees = degreesOf(m.Outputs, cmp.Or(s.OutputDegree, s.Degree))
	return r
}

// usualDegree returns a total degree that costs little, and the limits that the points of q can bear. On an axis of n
// evenly spaced points, polynomials of a degree beyond about 3√n swing wide between them.
// Scattered points may lie at random, and in d directions they then leave gaps that are too wide from a degree of about
// 1.2·n^(1/(d+1)).
func usualDegree(q quantity.Quantity) (degree int, limits projection.Limits) {
	directions := min(len(q.Positions()), 3)
	if directions == 0 {
		return 0, nil
	}
	cheap := []int{1: 32, 2: 16, 3: 8}[directions]
	if q.IsScattered() {
		n, d := float64(q.Points()), float64(directions)
		return min(cheap, int(3*math.Pow(n, 0.5/d)), int(1.2*math.Pow(n, 1/(d+1)))), nil
	}
	limits = projection.Limits{}
	for _, axis := range q.Axes {
		limits[axis.Name] = int(3 * math.Sqrt(float64(axis.Len())))
		degree = max(degree, limits[axis.Name])
	}
	return min(cheap, degree), limits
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
			q, values := m.Outputs[i], slices.Clone(values)
			if err := m.transforms[q.Name].Apply(q, values); err != nil {
				return err
			}
			samples[i] = append(samples[i], values)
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
		degree, limits, err := degreeToHold(q, samples[i], a.OutputDegrees[i], highest, a.Limits[q.Name])
		if err != nil {
			return false, err
		}
		if degree == a.OutputDegrees[i] && len(limits) == len(a.Limits[q.Name]) {
			continue
		}
		logrus.Infof("raising the degree of %s from %d to %d", q.Name, a.OutputDegrees[i], degree)
		a.OutputDegrees[i], a.Limits[q.Name], raised = degree, limits, true
		if s.FixedPoint {
			a.InputDegrees[i], a.Limits[m.Inputs[i].Name] = degree, limits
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

// degreeToHold returns a degree from usual to highest for the samples, and the limits that remain. It raises the degree
// within the limits, and then lifts them, the longest axes' first. Each such step must halve the misfit.
func degreeToHold(
	q quantity.Quantity, samples [][]float64, usual, highest int, limits projection.Limits,
) (int, projection.Limits, error) {
	misfits, err := projection.Misfits(q, usual, limits, samples)
	if err != nil || !(misfits[usual] > poorMisfit) {
		return usual, limits, err
	}
	degree, least := usual, misfits[usual]
	highest = max(highest, usual)
	for tried := limits; least > goodMisfit; tried = withoutHighest(tried) {
		if misfits, err = projection.Misfits(q, highest, tried, samples); err != nil {
			return 0, nil, err
		}
		if misfits[highest] < least/2 {
			least, limits = misfits[highest], tried
			suffices := func(misfit float64) bool { return misfit <= max(goodMisfit, least) }
			degree = max(usual, slices.IndexFunc(misfits, suffices))
		}
		if len(tried) == 0 {
			break
		}
	}
	return degree, limits, nil
}

func withoutHighest(limits projection.Limits) projection.Limits {
	highest, rest := slices.Max(slices.Collect(maps.Values(limits))), maps.Clone(limits)
	maps.DeleteFunc(rest, func(_ string, limit int) bool { return limit == highest })
	return rest
}
