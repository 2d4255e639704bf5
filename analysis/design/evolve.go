package design

import (
	"math"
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
	budget := 500 + 100*dim
	if quick {
		budget /= 10
	}
	variances := make([]float64, dim)
	for j := range variances {
		variances[j] = math.Pow((c.high[j]-c.low[j])/5, 2)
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
	c.tryFaces()
}

// tryFaces moves each coordinate of the best point in turn to the nearer face, and leaves it there if that is better.
func (c *climber) tryFaces() {
	for j := range c.best.v {
		v := slices.Clone(c.best.v)
		if v[j] = c.low[j]; c.best.v[j] > (c.low[j]+c.high[j])/2 {
			v[j] = c.high[j]
		}
		c.visitInside(v)
	}
}
