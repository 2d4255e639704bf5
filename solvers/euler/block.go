package euler

// A quad has an entry for each of the four equations. It is a struct because Go keeps arrays out of registers.
type quad[T float32 | float64] struct{ rho, u, v, p T }

// A vector holds the density, velocity and pressure of the gas, or a change in them. As a flux or a residual it holds
// the rates of mass, the two momenta and energy.
type vector = quad[float64]

// A single is a vector of the linear solver, which is bound by memory and whose rounding does not reach the result.
type single = quad[float32]

func (a quad[T]) plus(b quad[T]) quad[T] {
	return quad[T]{a.rho + b.rho, a.u + b.u, a.v + b.v, a.p + b.p}
}
func (a quad[T]) minus(b quad[T]) quad[T] {
	return quad[T]{a.rho - b.rho, a.u - b.u, a.v - b.v, a.p - b.p}
}
func (a quad[T]) times(s T) quad[T] { return quad[T]{s * a.rho, s * a.u, s * a.v, s * a.p} }
func (a quad[T]) dot(b quad[T]) T   { return (a.rho*b.rho + a.u*b.u) + (a.v*b.v + a.p*b.p) }

// units are the columns of the identity.
var units = [4]vector{{rho: 1}, {u: 1}, {v: 1}, {p: 1}}

func narrow(a vector) single { return single{float32(a.rho), float32(a.u), float32(a.v), float32(a.p)} }
func widen(a single) vector  { return vector{float64(a.rho), float64(a.u), float64(a.v), float64(a.p)} }

// A block is a 4×4 matrix, by columns.
type block [4]single

// apply returns m·x.
func (m *block) apply(x single) single {
	return single{
		(m[0].rho*x.rho + m[1].rho*x.u) + (m[2].rho*x.v + m[3].rho*x.p),
		(m[0].u*x.rho + m[1].u*x.u) + (m[2].u*x.v + m[3].u*x.p),
		(m[0].v*x.rho + m[1].v*x.u) + (m[2].v*x.v + m[3].v*x.p),
		(m[0].p*x.rho + m[1].p*x.u) + (m[2].p*x.v + m[3].p*x.p),
	}
}

// subtract subtracts b from m.
func (m *block) subtract(b *block) {
	for k := range m {
		m[k] = m[k].minus(b[k])
	}
}

// invert replaces m with its inverse, by cofactors from the 2×2 minors of its first two and last two columns.
func (m *block) invert() {
	a, b, c, d := m[0], m[1], m[2], m[3]
	left, right := minorsOf(a, b), minorsOf(c, d)
	r0, r1, r2, r3 := right.cofactors(b), right.cofactors(a), left.cofactors(d), left.cofactors(c)
	s := 1 / r0.dot(a)
	m[0] = single{s * r0.rho, -s * r1.rho, s * r2.rho, -s * r3.rho}
	m[1] = single{s * r0.u, -s * r1.u, s * r2.u, -s * r3.u}
	m[2] = single{s * r0.v, -s * r1.v, s * r2.v, -s * r3.v}
	m[3] = single{s * r0.p, -s * r1.p, s * r2.p, -s * r3.p}
}

// minors holds the determinants of each pair of rows of two columns.
type minors struct{ m01, m02, m03, m12, m13, m23 float32 }

func minorsOf(a, b single) minors {
	return minors{
		a.rho*b.u - a.u*b.rho, a.rho*b.v - a.v*b.rho, a.rho*b.p - a.p*b.rho,
		a.u*b.v - a.v*b.u, a.u*b.p - a.p*b.u, a.v*b.p - a.p*b.v,
	}
}

// cofactors returns the vector whose product with any x is the determinant of x, y and the two columns.
func (m minors) cofactors(y single) single {
	return single{
		y.u*m.m23 - y.v*m.m13 + y.p*m.m12,
		y.v*m.m03 - y.rho*m.m23 - y.p*m.m02,
		y.rho*m.m13 - y.u*m.m03 + y.p*m.m01,
		y.u*m.m02 - y.rho*m.m12 - y.v*m.m01,
	}
}
