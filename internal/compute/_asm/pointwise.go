package main

import "fnmflow/internal/compute"

// A value is a vector register, or a constant that an instruction can read.
type value any

// An arithmetic emits the instructions of one kind of vector unit, so that each formula is written once.
// Methods return a new value and leave their arguments as they were, unless they say otherwise.
type arithmetic interface {
	constant(x float32) value
	scalar(index int) value // element index of operand B in every lane
	load(position int) value
	store(position int, x value)
	clone(x value) value
	add(x, y value) value
	mul(x, y value) value
	div(x, y value) value
	sqrt(x value) value
	atLeast(x, bound value) value // NaN stays NaN
	atMost(x, bound value) value
	mulAdd(x, y, z value) value // x·y + z; may overwrite x
	mulSub(x, y, z value) value // z − x·y; may overwrite z
}

// A formula sets up its constants and returns the function that emits the work on one vector.
type formula struct {
	operands []int // the positions that advance
	prepare  func(u arithmetic) func()
}

var formulas = map[string]formula{
	"Multiply": {[]int{compute.Dst, compute.A, compute.B, compute.C}, multiply},
	"GELU":     {[]int{compute.Dst, compute.A}, func(u arithmetic) func() { return gelu(u, false) }},
	"GELUBackward": {
		[]int{compute.Dst, compute.A, compute.B, compute.D}, func(u arithmetic) func() { return gelu(u, true) },
	},
	"Adam": {[]int{compute.Dst, compute.A, compute.C, compute.D}, adam},
}

func multiply(u arithmetic) func() {
	return func() { u.store(compute.Dst, u.mulAdd(u.load(compute.A), u.load(compute.B), u.load(compute.C))) }
}

// On |x| ≤ geluRange, Φ(x) = ½ + x·P(x²)/Q(x²) to 6e-7 and GELU′(x) = ½ + x·R(x²)/Q(x²) to 3e-6: a joint minimax fit,
// so that one division serves both. Beyond the range both are constant to that accuracy. The forward pass has a P and
// a Q of its own, which hold Φ to rounding, so that predictions agree with those of other devices and of exports.
const geluRange = 5.3

var (
	forwardP = []float32{
		3.989422321e-01, 3.322385997e-02, 4.646083340e-03, 1.633719949e-04, 6.408603440e-06, 2.386730458e-08,
	}
	forwardQ = []float32{1, 2.499457002e-01, 2.830499783e-02, 1.853476046e-03, 7.237956743e-05, 1.234087790e-06}

	geluP = []float32{
		3.989401259e-01, 5.311466965e-02, 6.560266309e-03, 4.224894689e-04, 1.407078511e-05, 5.353726133e-08,
	}
	geluR = []float32{
		7.978961153e-01, -2.681201266e-02, 1.321917250e-02, 1.362127975e-04, 2.037224364e-05, -2.853155297e-09,
	}
	geluQ = []float32{1, 2.997913928e-01, 4.142917454e-02, 3.428723550e-03, 1.817976438e-04, 2.611172030e-06}
)

// polynomial returns a function that emits Σ coefficients[i]·t^i by Horner's rule.
func polynomial(u arithmetic, coefficients []float32) func(t value) value {
	c := make([]value, len(coefficients))
	for i, x := range coefficients {
		c[i] = u.constant(x)
	}
	return func(t value) value {
		sum := u.mulAdd(u.clone(c[len(c)-1]), t, c[len(c)-2])
		for i := len(c) - 3; i >= 0; i-- {
			sum = u.mulAdd(sum, t, c[i])
		}
		return sum
	}
}

func gelu(u arithmetic, backward bool) func() {
	low, high, half := u.constant(-geluRange), u.constant(geluRange), u.constant(0.5)
	var p, q, r func(value) value
	if backward {
		p, q, r = polynomial(u, geluP), polynomial(u, geluQ), polynomial(u, geluR)
	} else {
		p, q = polynomial(u, forwardP), polynomial(u, forwardQ)
	}
	return func() {
		x := u.atLeast(u.load(compute.A), low)
		clamped := u.atMost(x, high)
		square := u.mul(clamped, clamped)
		ratio := u.div(clamped, q(square))
		result := u.mul(x, u.mulAdd(p(square), ratio, half))
		if !backward {
			u.store(compute.Dst, result)
			return
		}
		u.store(compute.Dst, u.mul(u.load(compute.B), u.mulAdd(r(square), ratio, half)))
		u.store(compute.D, result)
	}
}

func adam(u arithmetic) func() {
	var s [compute.AdamScalars]value
	for i := range s {
		s[i] = u.scalar(i)
	}
	return func() {
		w := u.load(compute.Dst)
		g := u.mulAdd(u.clone(w), s[compute.AdamCoupled], u.load(compute.A))
		m := u.mulAdd(u.load(compute.C), s[compute.AdamBeta1], u.mul(g, s[compute.AdamRest1]))
		u.store(compute.C, m)
		v := u.mulAdd(u.load(compute.D), s[compute.AdamBeta2], u.mul(u.mul(g, g), s[compute.AdamRest2]))
		u.store(compute.D, v)
		direction := u.div(m, u.add(u.sqrt(v), s[compute.AdamEpsilon]))
		u.store(compute.Dst, u.mulSub(direction, s[compute.AdamRate], u.mul(w, s[compute.AdamKeep])))
	}
}
