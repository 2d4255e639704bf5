package design

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// evolve searches without gradients, by CMA-ES. That needs only the order of points, so infeasible ones simply rank last.
func (c *climber) evolve(start []float64, quick bool, seed uint64) {
	const infeasible = 1e9
	dim := len(start)
	budget := 500 + 60*dim
	if quick {
		budget /= 10
	}
	variances := make([]float64, dim)
	for j := range variances {
		deviation := (c.high[j] - c.low[j]) / 5
		variances[j] = deviation * deviation
	}
	var spread mat.Cholesky
	spread.Factorize(mat.NewDiagDense(dim, variances))
	rank := func(v []float64) float64 {
		at := c.visitInside(v)
		outside := floats.Distance(v, at.v, 2)
		if at.violation > 0 {
			return infeasible * (1 + min(at.violation, infeasible) + outside*outside)
		}
		return at.cost + outside*outside
	}
	// However the method ends, the climber has its best point.
	_, _ = optimize.Minimize(optimize.Problem{Func: rank}, start,
		&optimize.Settings{FuncEvaluations: budget, Converger: optimize.NeverTerminate{}},
		&optimize.CmaEsChol{InitStepSize: 1, InitCholesky: &spread, Src: rand.NewPCG(seed, 0)})
	if !quick {
		c.polish()
	}
}

// polish is a compass search from the best point: it steps along one axis at a time for as long as that pays, and then
// with half the length. So it comes to rest on the faces, which CMA-ES only approaches.
func (c *climber) polish() {
	const longest, shortest = 1.0 / 4, 1.0 / 4096
	for length := longest; length >= shortest; length /= 2 {
		for j := range c.best.v {
			for paid := true; paid; {
				paid = c.stepPays(j, length) || c.stepPays(j, -length)
			}
		}
	}
}

func (c *climber) stepPays(axis int, step float64) bool {
	before, v := c.best, slices.Clone(c.best.v)
	if v[axis] = min(max(v[axis]+step, c.low[axis]), c.high[axis]); v[axis] != before.v[axis] {
		c.visitInside(v)
	}
	return comparePoints(c.best, before) < 0
}
