package schema

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

const domainAdvice = "give both the same axes, as --axes, --extent and --periodic do in import-data"

// compareDomains finds out whether two fields cover the same domain, on whatever points.
func compareDomains(q, other quantity.Quantity) mismatch {
	if q.IsScattered() || other.IsScattered() {
		return compareBoxes(q, other)
	}
	if !slices.EqualFunc(q.Axes, other.Axes, func(a, b quantity.Axis) bool { return a.Name == b.Name }) {
		return mismatch{"there is " + other.String(), q.String(), domainAdvice}
	}
	for i, axis := range q.Axes {
		if found := compareAxes(q.Name, axis, other.Axes[i]); found != (mismatch{}) {
			return found
		}
	}
	return mismatch{}
}

func compareAxes(field string, ours, theirs quantity.Axis) mismatch {
	const quadratureError = 0.05
	subject := fmt.Sprintf("axis %q of %q", ours.Name, field)
	excess := math.Abs(theirs.Measure()/ours.Measure() - 1)
	// The points of a quadrature rule stop short of the ends, but its weights add up to the length.
	hasRule := ours.Quadrature != nil || theirs.Quadrature != nil
	sameRule := hasRule && excess <= quantity.SingleRounding && nearSameRange(ours.Coordinates, theirs.Coordinates)
	switch {
	case !sameRule && !nn.SameExtent(ours, theirs):
		return mismatch{subject + " " + nn.Extent(theirs), "it " + nn.Extent(ours), domainAdvice}
	case excess > quadratureError:
		found := fmt.Sprintf("the weights of %s add up to %g", subject, theirs.Measure())
		return mismatch{found, fmt.Sprintf("to %g", ours.Measure()), "give both the same weights"}
	}
	return mismatch{}
}

// compareBoxes compares the bounding boxes of two fields' points.
func compareBoxes(q, other quantity.Quantity) mismatch {
	ours, theirs := q.Positions(), other.Positions()
	if maps.EqualFunc(ours, theirs, nearSameRange) {
		return mismatch{}
	}
	return mismatch{
		fmt.Sprintf("the points of %q span%s", q.Name, box(theirs)),
		"they span" + box(ours), "give both the same domain",
	}
}

// nearSameRange allows for points that do not reach the ends of their domain.
func nearSameRange(a, b []float64) bool {
	tolerance := (slices.Max(a) - slices.Min(a)) / 4
	return math.Abs(slices.Min(a)-slices.Min(b)) <= tolerance && math.Abs(slices.Max(a)-slices.Max(b)) <= tolerance
}

func box(positions map[string][]float64) (text string) {
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		text += fmt.Sprintf(" %q [%g, %g]", name, slices.Min(positions[name]), slices.Max(positions[name]))
	}
	return text
}
