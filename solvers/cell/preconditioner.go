package cell

import (
	"math"

	"fnmflow/internal/compute"
)

// A fourier transform takes n values along an axis to the cosine and sine coefficients of their waves, in two small
// matrix products (Cooley and Tukey). With n = pq, point i = aq + b and wavenumber k = g + pm have the phase
//
//	2πki/n = α + β   (mod 2π),   α = 2πga/p,   β = 2πkb/n,
//
// so the first product sums over a and the second over b. Real data needs only g ≤ p/2.
type fourier struct {
	points compute.Shape  // "ab"
	first  compute.Tensor // "gsa": cos α and sin α
	second compute.Tensor // "gsbm": turns those by β; m counts the cosine and the sine of each wave
	// For each coefficient (g, m): its cos(2πk/n), and its weight in the inverse transform.
	cosines, weights []float64
}

func newFourier(n int) fourier {
	p := n
	for divisor := 1; divisor < n; divisor++ {
		if n%divisor == 0 && divisor+2*n/divisor < p+2*n/p {
			p = divisor
		}
	}
	q, groups := n/p, p/2+1
	f := fourier{points: compute.Dims("ab", p, q)}
	first, second := make([]float64, groups*2*p), make([]float64, groups*2*q*2*q)
	for g := range groups {
		for a := range p {
			first[(2*g+1)*p+a], first[2*g*p+a] = math.Sincos(2 * math.Pi * float64(g*a) / float64(p))
		}
		weight := 2 / float64(n) // for the wave −k too
		if 2*g%p == 0 {
			weight /= 2
		}
		for m := range q {
			angle := 2 * math.Pi * float64(g+p*m) / float64(n)
			f.cosines = append(f.cosines, math.Cos(angle), math.Cos(angle))
			f.weights = append(f.weights, weight, weight)
			for b := range q {
				sin, cos := math.Sincos(angle * float64(b))
				copy(second[(2*g*q+b)*2*q+2*m:], []float64{cos, sin})
				copy(second[((2*g+1)*q+b)*2*q+2*m:], []float64{-sin, cos})
			}
		}
	}
	f.first = compute.NewConstant(first, compute.Dims("gsa", groups, 2, p))
	f.second = compute.NewConstant(second, compute.Dims("gsbm", groups, 2, q, 2*q))
	return f
}

// A preconditioner inverts the stiffness matrix of the uniform material diag(a11, a22), which is diagonal in the
// Fourier basis. The number of iterations then grows with the square root of the contrast, and not with the grid.
type preconditioner struct {
	fourier
	gains compute.Tensor // [coefficient along x2][coefficient along x1]
}

func newPreconditioner(n int) preconditioner {
	f := newFourier(n)
	return preconditioner{f, compute.NewVariable(f.second.Pick("gm"), compute.Dims("k", len(f.weights)))}
}

// assemble sets the gains. That of the constant is zero, which gives every iterate the mean zero.
func (m preconditioner) assemble(gains []float32, a11, a22 float64) {
	size := len(m.cosines)
	for l, cos2 := range m.cosines {
		// Along an axis, linear elements have the stiffness 2 − 2cos θ and the mass (2 + cos θ)/3.
		mass2, stiffness2 := a11*(2+cos2)/3, a22*(2-2*cos2)/3
		row := gains[l*size:][:size]
		for k, cos1 := range m.cosines {
			row[k] = float32(m.weights[k] * m.weights[l] / ((2-2*cos1)*mass2 + (2+cos1)*stiffness2))
		}
	}
	clear(gains[:2])
	clear(gains[size:][:2])
}

// apply records dst = M⁻¹·r, for grids [i][j].
func (m preconditioner) apply(g *compute.Graph, dst, r compute.Tensor) {
	// Transform along x1, whose coefficients become k, and then along x2.
	t := g.Product("bgsj", m.first, r.Regroup("i", m.points))
	t = g.Product("jgm", t, m.second)
	t = t.Regroup("gm", m.gains.Pick("k")).Regroup("j", m.points)
	t = g.Product("bgsk", m.first, t)
	t = g.Product("gmk", m.second, t)

	t = g.Product("gmk", m.gains, t)

	// Transform back, along x2 and then along x1.
	t = g.Product("bgsk", m.second, t)
	t = g.Product("abk", m.first, t)
	t = t.Regroup("ab", dst.Pick("j")).Regroup("k", m.second.Pick("gm"))
	t = g.Product("bgsj", m.second, t)
	g.Set(dst.Regroup("i", m.points), m.first, t)
}
