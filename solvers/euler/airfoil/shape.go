// Package airfoil makes the geometry of the airfoil problem: base shapes, their morphing by a design element, and the
// C-grid around them. A point (x, y) is the complex number x + iy.
package airfoil

import "math"

// Controls is the number of the design element's nodes that move.
const Controls = 7

// A Shape gives the heights of the upper and the lower side of a closed airfoil at 0 ≤ x ≤ 1, from nose to tail.
type Shape func(x float64) (upper, lower float64)

// NACA0012 is the variant of that section whose trailing edge closes at x = 1.
func NACA0012(x float64) (upper, lower float64) {
	t := 0.6 * (0.2969*math.Sqrt(x) + x*(-0.1260+x*(-0.3516+x*(0.2843-0.1036*x))))
	return t, -t
}

// Morph returns the shape after nodes 2 to 8 of the design element have moved up by d, [Controls]. The element is the
// box [−0.25, 1.25] × [−0.1, 0.1], cubic in x and linear in y. Nodes 1 to 4 run left to right along its bottom, nodes
// 5 to 8 right to left along its top, and node 1 is fixed.
func (s Shape) Morph(d []float64) Shape {
	bottomNodes, topNodes := [4]float64{0, d[0], d[1], d[2]}, [4]float64{d[6], d[5], d[4], d[3]}
	return func(x float64) (upper, lower float64) {
		bottom, top := cubicThrough(bottomNodes, x), cubicThrough(topNodes, x)
		move := func(y float64) float64 { return y + (0.5-5*y)*bottom + (0.5+5*y)*top }
		upper, lower = s(x)
		return move(upper), move(lower)
	}
}

// cubicThrough evaluates the cubic that takes the values v at x = −0.25, 0.25, 0.75 and 1.25.
func cubicThrough(v [4]float64, x float64) float64 {
	t := 2*x + 0.5
	return (t-2)*(t-3)*(3*v[1]*t-v[0]*(t-1))/6 + t*(t-1)*(v[3]*(t-2)-3*v[2]*(t-3))/6
}

// IsSymmetric reports whether the shape is its own mirror image in y = 0, to rounding.
func (s Shape) IsSymmetric() bool {
	const stations = 1000
	for k := range stations + 1 {
		if upper, lower := s(float64(k) / stations); math.Abs(upper+lower) > 1e-10 {
			return false
		}
	}
	return true
}
