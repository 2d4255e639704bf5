package euler

import (
	"math"
	"math/cmplx"
)

const (
	gamma = 1.4
	// enthalpyFactor turns p/ρ into the enthalpy.
	enthalpyFactor = gamma / (gamma - 1)

	// The speeds of sound waves and of convected waves are rounded off below these fractions of the speed of sound.
	// That rules out expansion shocks, and lets a shock move from cell to cell with little ripple in the forces.
	acousticFloor, convectedFloor = 0.4, 0.05

	// ripple is the square of the difference between cells below which the limiter fades out.
	ripple = 3e-3
)

// A face has a unit normal and a length.
type face struct{ nx, ny, length float64 }

// faceBetween returns the face whose normal points to the right of the way from a to b.
func faceBetween(a, b complex128) face {
	length := cmplx.Abs(b - a)
	return face{imag(b-a) / length, -real(b-a) / length, length}
}

// reflect returns q with its velocity mirrored in the face.
func (f face) reflect(q vector) vector {
	un := q.u*f.nx + q.v*f.ny
	return vector{q.rho, q.u - 2*un*f.nx, q.v - 2*un*f.ny, q.p}
}

// flux returns F(q)·n.
func (f face) flux(q vector) vector {
	un := q.u*f.nx + q.v*f.ny
	mass := q.rho * un
	return vector{mass, mass*q.u + q.p*f.nx, mass*q.v + q.p*f.ny, enthalpyFactor*q.p*un + mass*(q.u*q.u+q.v*q.v)/2}
}

// fluxJacobian writes the derivative of F(q)·n by q.
func (f face) fluxJacobian(dst *[4]vector, q vector) {
	un := q.u*f.nx + q.v*f.ny
	kinetic := (q.u*q.u + q.v*q.v) / 2
	mass := q.rho * un
	carried := vector{q.rho, q.rho * q.u, q.rho * q.v, enthalpyFactor*q.p + q.rho*kinetic}
	dst[0] = vector{1, q.u, q.v, kinetic}.times(un)
	dst[1] = carried.times(f.nx).plus(vector{0, mass, 0, mass * q.u})
	dst[2] = carried.times(f.ny).plus(vector{0, 0, mass, mass * q.v})
	dst[3] = vector{0, f.nx, f.ny, enthalpyFactor * un}
}

// conservedJacobian returns the derivative of (ρ, ρu, ρv, E) by q.
func conservedJacobian(q vector) [4]vector {
	return [4]vector{
		{1, q.u, q.v, (q.u*q.u + q.v*q.v) / 2}, {0, q.rho, 0, q.rho * q.u}, {0, 0, q.rho, q.rho * q.v},
		{p: 1 / (gamma - 1)},
	}
}

// waves holds the mean of two states at a face, and the magnitudes of its wave speeds un − c, un and un + c.
type waves struct {
	nx, ny                      float64
	rho, u, v, un, enthalpy     float64
	c, overC2                   float64
	backward, convected, onward float64
}

// between sets w for two states, with floors on the speeds as fractions of c.
func (w *waves) between(left, right vector, f face, acoustic, convected float64) {
	w.nx, w.ny = f.nx, f.ny
	mean := left.plus(right).times(0.5)
	w.rho, w.u, w.v = mean.rho, mean.u, mean.v
	c2 := gamma * mean.p / mean.rho
	w.c = math.Sqrt(c2)
	w.overC2 = mean.rho / (gamma * mean.p)
	w.un = w.u*f.nx + w.v*f.ny
	w.enthalpy = c2*(1/(gamma-1)) + (w.u*w.u+w.v*w.v)/2
	w.backward = floored(w.un-w.c, acoustic*w.c)
	w.onward = floored(w.un+w.c, acoustic*w.c)
	w.convected = floored(w.un, convected*w.c)
}

// floored is Harten's differentiable rounding of |speed|.
func floored(speed, floor float64) float64 {
	if speed = math.Abs(speed); speed < floor {
		return (speed*speed + floor*floor) / (2 * floor)
	}
	return speed
}

// dissipation returns |A|·ΔW for a jump in q, where W = (ρ, ρu, ρv, E) and A = ∂(F·n)/∂W.
func (w *waves) dissipation(jump vector) vector {
	impulse := w.rho * w.c * (jump.u*w.nx + jump.v*w.ny)
	// Everything moves at the convected speed, and the two sound waves add their excess over it.
	backward := (w.backward - w.convected) * (jump.p - impulse) * w.overC2 / 2
	onward := (w.onward - w.convected) * (jump.p + impulse) * w.overC2 / 2
	sound, push := onward+backward, (onward-backward)*w.c
	mass := w.convected * jump.rho
	du, dv := w.convected*w.rho*jump.u, w.convected*w.rho*jump.v
	return vector{
		mass + sound,
		(mass+sound)*w.u + du + push*w.nx,
		(mass+sound)*w.v + dv + push*w.ny,
		mass*(w.u*w.u+w.v*w.v)/2 + w.u*du + w.v*dv + w.convected*jump.p*(1/(gamma-1)) + sound*w.enthalpy + push*w.un,
	}
}

// roeFlux returns the rate at which the conserved quantities cross the face from left to right:
// ½·length·(F(left)·n + F(right)·n − |A|·ΔW).
func roeFlux(left, right vector, f face) vector {
	var w waves
	w.between(left, right, f, acousticFloor, convectedFloor)
	return f.flux(left).plus(f.flux(right)).minus(w.dissipation(right.minus(left))).times(f.length / 2)
}

// reconstruct returns the values at the two ends of a cell that holds q, given its neighbours.
func reconstruct(before, q, after vector) (start, end vector) {
	start.rho, end.rho = vanAlbada(before.rho, q.rho, after.rho)
	start.u, end.u = vanAlbada(before.u, q.u, after.u)
	start.v, end.v = vanAlbada(before.v, q.v, after.v)
	start.p, end.p = vanAlbada(before.p, q.p, after.p)
	return start, end
}

// vanAlbada is the κ = 1/3 MUSCL reconstruction with van Albada's smooth limiter.
func vanAlbada(before, q, after float64) (start, end float64) {
	a, b := q-before, after-q
	s := (2*a*b + ripple) / (a*a + b*b + ripple)
	slope, bend := s*(a+b)/4, s*s*(b-a)*(1.0/12)
	return q - slope + bend, q + slope + bend
}
