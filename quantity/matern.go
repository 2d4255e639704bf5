package quantity

import (
	"math"
	"math/cmplx"
)

// A maternMode is an eigenpair of the kernel (1 + a·r)·exp(−a·r), r = |x − y|, on [0, 1], in closed form.
//
// The kernel is the Green's function of (a² − D²)²/4a³, so an eigenfunction solves (a² − D²)² e = (4a³/τ)·e, with
// (D + a)² e = D(D + a)² e = 0 at x = 1 and the mirror image of that at x = 0. Mode j = 0, 1, … is therefore
//
//	e(x) ∝ cos(ω(x − ½) − jπ/2) + c·(exp(−ν(1 − x)) + (−1)ʲ exp(−νx)),   ν² = 2a² + ω²,   τ = 4a³/(a² + ω²)²,
//
// a wave and two boundary layers. The two conditions fix ω and c.
type maternMode struct {
	omega, nu float64
	phase     float64 // −jπ/2
	parity    float64 // (−1)ʲ
	layer     float64 // c
	weight    float64 // √τ
	scale     float64 // gives the mode the L2 norm √τ and a positive value at 0
}

func newMaternMode(j int, lengthScale float64) maternMode {
	a := math.Sqrt(3) / lengthScale
	m := maternMode{phase: -float64(j) * math.Pi / 2, parity: float64(1 - 2*(j%2)), scale: 1}

	// At x = 1, (D + a)² and D(D + a)² turn the wave into (a² + ω²)·(cos Φ, −ω sin Φ) and the layers into c·(p, q).
	// The sums vanish together when Φ + atan(q/ωp) = π, which has one root ω in ((j − 1)π, (j + 2)π).
	var angle, p float64
	for lo, hi := max(0, float64(j-1)*math.Pi), float64(j+2)*math.Pi; hi-lo > 1e-14*hi; {
		m.omega = (lo + hi) / 2
		m.nu = math.Sqrt(2*a*a + m.omega*m.omega)
		near := (a + m.nu) * (a + m.nu)
		far := m.parity * (a - m.nu) * (a - m.nu) * math.Exp(-m.nu)
		angle = m.omega/2 + m.phase + 2*math.Atan(m.omega/a)
		p = near + far
		if q := m.nu * (near - far); angle+math.Atan(q/(m.omega*p)) < math.Pi {
			lo = m.omega
		} else {
			hi = m.omega
		}
	}
	spectrum := a*a + m.omega*m.omega
	m.layer = -spectrum * math.Cos(angle) / p
	m.weight = 2 * a * math.Sqrt(a) / spectrum
	m.scale = math.Copysign(m.weight/math.Sqrt(m.squaredNorm()), m.at(0))
	return m
}

// at returns √τ·e(x).
func (m maternMode) at(x float64) float64 {
	layers := math.Exp(-m.nu*(1-x)) + m.parity*math.Exp(-m.nu*x)
	return m.scale * (math.Cos(m.omega*(x-0.5)+m.phase) + m.layer*layers)
}

// squaredNorm returns ∫ (wave + c·layers)² over [0, 1].
func (m maternMode) squaredNorm() float64 {
	decay := math.Exp(-m.nu)
	wave := 0.5 + m.parity*math.Sin(m.omega)/(2*m.omega)
	layers := (1-decay*decay)/m.nu + 2*m.parity*decay
	ends := cmplx.Rect(1, m.phase+m.omega/2) - cmplx.Rect(decay, m.phase-m.omega/2)
	product := 2 * real(ends/complex(m.nu, m.omega))
	return wave + 2*m.layer*product + m.layer*m.layer*layers
}
