package cell

import (
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
)

// conjugateGradients solves K·x = r in float32, with the vector arithmetic recorded once for the compute engine.
type conjugateGradients struct {
	lattice
	x, r, p []float32
	// alpha and beta are the method's scalars, and columnSums is where a program leaves the terms of a dot product.
	alpha, minusAlpha, beta, columnSums []float32

	precondition compute.Program // z = M⁻¹r; r·z
	redirect     compute.Program // p = z + βp
	multiply     compute.Program // q = Kp; p·q
	advance      compute.Program // x += αp; r −= αq; r·r
}

func newConjugateGradients(device *cpu.Device[float32], k stiffness, m preconditioner) *conjugateGradients {
	field := func() compute.Tensor { return compute.NewVariable(k.shape()) }
	x, r, p := field(), field(), field()
	z := field()
	q := z // each is used up before the other is computed
	alpha, minusAlpha, beta := compute.NewVariable(), compute.NewVariable(), compute.NewVariable()
	columnSums := compute.NewVariable(compute.Dims("j", k.n))
	dot := func(g *compute.Graph, a, b compute.Tensor) {
		g.Set(columnSums, compute.One, k.grid(g.Product("x", k.nodes(a), k.nodes(b))))
	}

	var precondition, redirect, multiply, advance compute.Graph
	m.apply(&precondition, k.grid(k.nodes(z)), k.grid(k.nodes(r)))
	dot(&precondition, r, z)
	redirect.Set(k.nodes(p), beta, k.nodes(p))
	redirect.Add(k.grid(k.nodes(p)), compute.One, k.grid(k.nodes(z)))
	k.apply(&multiply, q, p)
	dot(&multiply, p, q)
	advance.Add(k.nodes(x), alpha, k.nodes(p))
	advance.Add(k.nodes(r), minusAlpha, k.nodes(q))
	dot(&advance, r, r)

	return &conjugateGradients{
		lattice:      k.lattice,
		x:            device.Values(x),
		r:            device.Values(r),
		p:            device.Values(p),
		alpha:        device.Values(alpha),
		minusAlpha:   device.Values(minusAlpha),
		beta:         device.Values(beta),
		columnSums:   device.Values(columnSums),
		precondition: device.Program(&precondition),
		redirect:     device.Program(&redirect),
		multiply:     device.Program(&multiply),
		advance:      device.Program(&advance),
	}
}

// solve starts from x = 0 and iterates until r·r ≤ target or limit times. It returns the number of iterations.
func (c *conjugateGradients) solve(target float64, limit int) (iterations int) {
	clear(c.x)
	clear(c.p)
	previous := 1.0
	for iterations < limit {
		iterations++
		rz := c.dotOf(c.precondition)
		c.beta[0] = float32(rz / previous)
		previous = rz
		c.redirect.Run()
		c.wrap(c.p)
		c.alpha[0] = float32(rz / c.dotOf(c.multiply))
		c.minusAlpha[0] = -c.alpha[0]
		if !(c.dotOf(c.advance) > target) {
			break
		}
	}
	return iterations
}

// dotOf runs a program and returns its dot product.
func (c *conjugateGradients) dotOf(program compute.Program) (sum float64) {
	program.Run()
	for _, term := range c.columnSums {
		sum += float64(term)
	}
	return sum
}
