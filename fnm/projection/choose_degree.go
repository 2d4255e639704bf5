package projection

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/quantity"
)

// degreesOf returns the given degree for each field, or if that is 0 its usual one, whose limits it adds to a.
func (a *Architecture) degreesOf(quantities []quantity.Quantity, given int) (degrees []int) {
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

// usualDegree returns a total degree that costs little, and the limits that the points of q can bear. On an axis of n
// evenly spaced points, polynomials of a degree beyond about 3√n swing wide between them.
// Scattered points may lie at random, and in d directions they then leave gaps that are too wide from a degree of about
// 1.2·n^(1/(d+1)).
func usualDegree(q quantity.Quantity) (degree int, limits Limits) {
	directions := min(len(q.Positions()), 3)
	if directions == 0 {
		return 0, nil
	}
	cheap := []int{1: 32, 2: 16, 3: 8}[directions]
	if q.IsScattered() {
		n, d := float64(q.Points()), float64(directions)
		return min(cheap, int(3*math.Pow(n, 0.5/d)), int(1.2*math.Pow(n, 1/(d+1)))), nil
	}
	limits = Limits{}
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

func (m *polynomialModel) choosesDegrees() bool {
	return !m.settings.Has("degree") && !m.settings.Has("output-degree")
}

// Adapt gives an output that its usual degree holds poorly the lowest degree that holds it well, or else the highest
// that is affordable.
func (m *polynomialModel) Adapt(first func(n int) ([][][]float64, error)) (raised bool, err error) {
	if !m.choosesDegrees() {
		return false, nil
	}
	columns, err := first(misfitRows)
	if err != nil {
		return false, err
	}
	// Learning ρ2 factorises a matrix of the order of the polynomials in every step, as does solving for a fixed point.
	const mostFactorised = 256
	a := &m.architecture
	for i, q := range m.Outputs {
		if !q.IsField() {
			continue
		}
		cheap, highest := HighestDegree(q, mostFactorised), HighestDegree(q, MaxDimension)
		if a.FixedPoint {
			highest = HighestDegree(q, mostFactorised/q.Channels())
		} else if m.settings["weight"] == LearnedWeight {
			highest = cheap
		}
		usual := a.OutputDegrees[i]
		degree, limits, err := degreeToHold(q, columns[len(m.Inputs)+i], usual, highest, a.Limits[q.Name])
		if err != nil {
			return false, err
		}
		if degree == usual && len(limits) == len(a.Limits[q.Name]) {
			continue
		}
		logrus.Infof("raising the degree of %s from %d to %d", q.Name, usual, degree)
		raised = true
		a.OutputDegrees[i], a.Limits[q.Name] = degree, limits
		if a.FixedPoint {
			a.InputDegrees[i], a.Limits[m.Inputs[i].Name] = degree, limits
		}
		// ρ2 changes the basis of the output space and not the space, so nothing is lost with it.
		a.FixedOutputWeight = a.FixedOutputWeight || degree > cheap
	}
	if !raised {
		return false, nil
	}
	return true, m.build()
}

// degreeToHold returns a degree from usual to highest for the samples, and the limits that remain. It raises the degree
// within the limits, and then lifts them, the longest axes' first. Each such step must halve the misfit.
func degreeToHold(
	q quantity.Quantity, samples [][]float64, usual, highest int, limits Limits,
) (int, Limits, error) {
	misfits, err := Misfits(q, usual, limits, samples)
	if err != nil || !(misfits[usual] > poorMisfit) {
		return usual, limits, err
	}
	degree, least := usual, misfits[usual]
	highest = max(highest, usual)
	for tried := limits; least > goodMisfit; tried = withoutHighest(tried) {
		if misfits, err = Misfits(q, highest, tried, samples); err != nil {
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

func withoutHighest(limits Limits) Limits {
	highest, rest := slices.Max(slices.Collect(maps.Values(limits))), maps.Clone(limits)
	maps.DeleteFunc(rest, func(_ string, limit int) bool { return limit == highest })
	return rest
}
