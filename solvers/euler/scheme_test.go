package euler

import (
	"math"
	"math/cmplx"
	"testing"

	"fnmflow/solvers/euler/airfoil"
)

// vortex is an exact solution: isentropic flow in circles about the origin, at Mach 2.25 on the unit circle.
func vortex(z complex128) vector {
	const mach = 2.25
	r := cmplx.Abs(z)
	rho := math.Pow(1+(gamma-1)/2*mach*mach*(1-1/(r*r)), 1/(gamma-1))
	speed := mach * math.Sqrt(gamma) / r
	return vector{rho, -speed * imag(z) / r, speed * real(z) / r, math.Pow(rho, gamma)}
}

// vortexError solves in a quarter of the ring 1 ≤ r ≤ 1.4, whose inside is a wall, and returns the mean density error.
func vortexError(t *testing.T, n int) float64 {
	g := airfoil.Grid{Size: airfoil.Size{Side: 2 * n, Outward: n}}
	point := func(i, j float64) complex128 { return cmplx.Rect(1+0.4*j/float64(n), math.Pi/2*i/float64(g.Around())) }
	for i := range g.Around() + 1 {
		for j := range n + 1 {
			g.Points = append(g.Points, point(float64(i), float64(j)))
		}
	}
	m := newMultigrid(g.Size)
	if _, err := m.solve(g, vortex); err != nil {
		t.Fatal(err)
	}
	var sum float64
	for c, q := range m.finest.q {
		sum += math.Abs(q.rho - vortex(point(float64(c/n)+0.5, float64(c%n)+0.5)).rho)
	}
	return sum / float64(g.Cells())
}

func TestSecondOrderOnTheSupersonicVortex(t *testing.T) {
	coarse, fine := vortexError(t, 32), vortexError(t, 64)
	order := math.Log2(coarse / fine)
	t.Logf("errors %.2e and %.2e, order %.2f", coarse, fine, order)
	if !(order >= 1.85) || !(fine <= 1e-4) {
		t.Error("want order 2 and an error under 1e-4")
	}
}

func TestFreeStreamIsPreservedAwayFromTheWall(t *testing.T) {
	p := small()
	p.Incidence = 3
	g, err := airfoil.NewGrid(p.Base.Morph(drawn(0)), p.Size)
	if err != nil {
		t.Fatal(err)
	}
	for range 3 {
		l := newLevel(g.Size)
		l.setGrid(g, func(complex128) vector { return p.freeStream() })
		for c := range l.q {
			l.q[c] = p.freeStream()
		}
		l.evaluate(secondOrder)
		for c, r := range l.residual {
			i, j := c/g.Outward, c%g.Outward
			onWall := j == 0 && i >= g.Wake && i < g.Wake+2*g.Side
			if size := math.Sqrt(r.dot(r)); (size > 1e-12) != onWall {
				t.Fatalf("cell (%d, %d) of %v has the residual %g", i, j, g.Size, size)
			}
		}
		g, _ = g.Coarsen()
	}
}

// Where all waves run one way, |A| = A, so the dissipation must be the derivative of the flux too.
func TestJacobianAndDissipationMatchDifferencesOfTheFlux(t *testing.T) {
	const h = 1e-6
	q, f := vector{0.9, 2.1, 1.3, 1.2}, faceBetween(0, -0.3+0.4i)
	var jacobian [4]vector
	var w waves
	f.fluxJacobian(&jacobian, q)
	w.between(q, q, f, acousticFloor, convectedFloor)
	for k, unit := range units {
		want := f.flux(q.plus(unit.times(h))).minus(f.flux(q.minus(unit.times(h)))).times(0.5 / h)
		for _, got := range []vector{jacobian[k], w.dissipation(unit)} {
			if d := got.minus(want); !(d.dot(d) <= 1e-14) {
				t.Errorf("column %d is %v, want %v", k, got, want)
			}
		}
	}
}

func TestBlockInverse(t *testing.T) {
	m := block{{0, 2, -1, 3}, {1, 0.5, 4, -2}, {-3, 1, 2, 0.25}, {2, -1, 0, 5}}
	inverse := m
	inverse.invert()
	for k, unit := range units {
		if d := widen(inverse.apply(m[k])).minus(unit); !(d.dot(d) <= 1e-12) {
			t.Errorf("column %d of the product is off by %v", k, d)
		}
	}
}
