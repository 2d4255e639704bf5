package optimization

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// searchByCMAES needs no gradients, only the order of points, so infeasible ones simply rank last.
func (s *localSearch) searchByCMAES(start []float64, quick bool, seed uint64) {
	const infeasible = 1e9
	dim := len(start)
	budget := 500 + 60*dim
	if quick {
		budget /= 10
	}
	variances := make([]float64, dim)
	for j := range variances {
		deviation := (s.high[j] - s.low[j]) / 5
		variances[j] = deviation * deviation
	}
	var spread mat.Cholesky
	spread.Factorize(mat.NewDiagDense(dim, variances))
	rank := func(v []float64) float64 {
		at := s.visitInside(v)
		outside := floats.Distance(v, at.v, 2)
		if at.violation > 0 {
			return infeasible * (1 + min(at.violation, infeasible) + outside*outside)
		}
		return at.cost + outside*outside
	}
	// However the method ends, the localSearch has its best point.
	_, _ = optimize.Minimize(optimize.Problem{Func: rank}, start,
		&optimize.Settings{FuncEvaluations: budget, Converger: optimize.NeverTerminate{}},
		&optimize.CmaEsChol{InitStepSize: 1, InitCholesky: &spread, Src: rand.NewPCG(seed, 0)})
	if !quick {
		s.polish()
	}
}

// polish is a compass search from the best point: it steps along one axis at a time for as long as that improves it,
// and then with half the length. So it comes to rest on the faces, which CMA-ES only approaches.
func (s *localSearch) polish() {
	const longest, shortest = 1.0 / 4, 1.0 / 4096
	for length := longest; length >= shortest; length /= 2 {
		for j := range s.best.v {
			for improved := true; improved; {
				improved = s.stepImproves(j, length) || s.stepImproves(j, -length)
			}
		}
	}
}

func (s *localSearch) stepImproves(axis int, step float64) bool {
	before, v := s.best, slices.Clone(s.best.v)
	if v[axis] = min(max(v[axis]+step, s.low[axis]), s.high[axis]); v[axis] != before.v[axis] {
		s.visitInside(v)
	}
	return comparePoints(s.best, before) < 0
}
