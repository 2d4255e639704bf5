package airfoil

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/interp"
)

// The limits on an outline.
const (
	minPoints, maxPoints = 10, 10_000
	// maxTailGap is the widest trailing edge that is closed, and maxTailOffset the most its corners differ in x.
	maxTailGap, maxTailOffset = 0.05, 0.002
)

// throughOutline returns the shape through points that run from the trailing edge round the nose and back, by either
// side. It is shifted along x and scaled to the chord 0 ≤ x ≤ 1, but not turned. An open trailing edge is closed by
// moving each side by half the gap times x⁴.
func throughOutline(points []complex128) (Shape, error) {
	points = withoutBase(slices.Compact(points))
	if len(points) < minPoints || len(points) > maxPoints {
		return nil, fmt.Errorf("has %d points; an outline needs from %d to %d lines of x and y",
			len(points), minPoints, maxPoints)
	}
	front, err := findFront(points)
	if err != nil {
		return nil, err
	}

	// x and y are cubic splines in the centripetal parameter t, which copes with few points at the nose.
	t, xs, ys := make([]float64, len(points)), make([]float64, len(points)), make([]float64, len(points))
	for k, z := range points {
		xs[k], ys[k] = real(z), imag(z)
		if k > 0 {
			t[k] = t[k-1] + math.Sqrt(cmplx.Abs(z-points[k-1]))
			if !(t[k] > t[k-1]) || math.IsInf(t[k], 0) {
				return nil, fmt.Errorf("the point (%g, %g) is out of scale with the one before it", xs[k], ys[k])
			}
		}
	}
	var xOf, yOf interp.NaturalCubic
	if err := cmp.Or(xOf.Fit(t, xs), yOf.Fit(t, ys)); err != nil {
		return nil, fmt.Errorf("no spline fits the points: %w", err)
	}
	nose := bisect(t[front-1], t[front+1], func(t float64) bool { return xOf.PredictDerivative(t) > 0 })
	left := xOf.Predict(nose)
	chord := (xs[0]+xs[len(xs)-1])/2 - left
	height := func(tail, x float64) float64 {
		if x == 0 {
			return yOf.Predict(nose) / chord
		}
		target := left + x*(xOf.Predict(tail)-left)
		return yOf.Predict(bisect(nose, tail, func(t float64) bool { return xOf.Predict(t) >= target })) / chord
	}

	upperTail, lowerTail := t[0], t[len(t)-1]
	if height(upperTail, 0.3) < height(lowerTail, 0.3) {
		upperTail, lowerTail = lowerTail, upperTail
	}
	gap := height(upperTail, 1) - height(lowerTail, 1)
	if math.Abs(gap) > maxTailGap {
		return nil, fmt.Errorf("the trailing edge is open by %.3g chords; the limit is %g", math.Abs(gap), maxTailGap)
	}
	return func(x float64) (upper, lower float64) {
		closing := gap / 2 * x * x * x * x
		return height(upperTail, x) - closing, height(lowerTail, x) + closing
	}, nil
}

// withoutBase drops the points that some files add at either end to draw the base of a blunt trailing edge.
func withoutBase(points []complex128) []complex128 {
	for len(points) > 1 && real(points[0]) == real(points[1]) {
		points = points[1:]
	}
	for n := len(points); n > 1 && real(points[n-1]) == real(points[n-2]); n-- {
		points = points[:n-1]
	}
	return points
}

// findFront returns the index of the leftmost point, if x falls to there and then rises to where it started.
func findFront(points []complex128) (int, error) {
	const order = "the points must run from the trailing edge round the nose and back"
	last := len(points) - 1
	leftmost := slices.MinFunc(points, func(a, b complex128) int { return cmp.Compare(real(a), real(b)) })
	front := slices.Index(points, leftmost)
	start, end := real(points[0]), real(points[last])
	if math.Abs(start-end) > maxTailOffset*(max(start, end)-real(points[front])) || front == 0 || front == last {
		return 0, fmt.Errorf("starts at x = %g and ends at x = %g; %s", start, end, order)
	}
	for k, z := range points[1:] {
		if step := real(z - points[k]); k < front && step > 0 || k >= front && step < 0 {
			return 0, fmt.Errorf("turns back at the point (%g, %g); %s", real(z), imag(z), order)
		}
	}
	return front, nil
}
