package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// chance is the probability with which failures at random pass for a region.
const chance = 1e-3

// A boundary is a logistic regression of the solver's failures.
type boundary struct {
	weights []float64 // as a slab has them
	terms   int
	// gain is twice the logarithm of its likelihood, over that of failures at random.
	gain float64
}

// merit charges the gain for each term.
func (b boundary) merit() float64 {
	const perTerm = 3
	return b.gain - perTerm*float64(b.terms)
}

// fitFailures adds a slab that ends at the last solved row before a plane or a quadric beyond which the solver fails,
// if there is one. It returns the failed rows that the slab does not exclude.
func (s *Support) fitFailures(solved, failed [][]float64) (unexplained [][]float64) {
	all := slices.Concat(solved, failed)
	z := s.standardise(all)
	if z.features == nil {
		return failed
	}
	const ridge = 1e-3
	direction, gain := regress(z.Dense, len(solved), ridge)
	best := boundary{z.weights(direction), len(direction), gain}
	if curved := s.fitQuadric(z, all, len(solved)); curved.terms > 0 && curved.merit() > best.merit() {
		best = curved
	}
	if !(best.gain > distuv.ChiSquared{K: float64(best.terms)}.Quantile(1-chance/float64(len(z.features)))) {
		return failed
	}
	along := s.normalise(best.weights, all)
	sorted := slices.Sorted(slices.Values(along[:len(solved)]))
	last, next := sorted[len(sorted)-1], math.Inf(1)
	for r, row := range failed {
		if v := along[len(solved)+r]; v > last {
			next = min(next, v)
		} else {
			unexplained = append(unexplained, row)
		}
	}
	if len(unexplained) < len(failed) {
		// The boundary is a little off, so a search stops some rows short of the last.
		high := sorted[len(sorted)-1-min(2*best.terms, len(sorted)/20)]
		s.slabs = append(s.slabs, slab{best.weights, -math.MaxFloat32, high, (last+next)/2 - high, SolverFailed})
	}
	return unexplained
}

// fitQuadric returns a boundary in the few values that matter most, such as the two that meet in a corner. It adds one
// at a time while that has merit, since rows are too sparse to show a corner among values that play no part.
func (s *Support) fitQuadric(z standard, rows [][]float64, solved int) (best boundary) {
	const mostValues = 6
	var chosen []int
	for s.values <= mostCurved && len(chosen) < mostValues {
		added := -1
		for _, j := range z.features {
			if slices.Contains(chosen, j) {
				continue
			}
			if b := s.quadricIn(append(slices.Clip(chosen), j), rows, solved); b.merit() > best.merit() {
				best, added = b, j
			}
		}
		if added < 0 {
			break
		}
		chosen = append(chosen, added)
	}
	return best
}

// quadricIn regresses on v_j and v_j·v_k, where v is the place u of each chosen value, centred and of unit variance
// for uniform rows.
func (s *Support) quadricIn(chosen []int, rows [][]float64, solved int) boundary {
	const ridge, variance = 0.1, 1.0 / 12
	d, scale := s.values, 1/math.Sqrt(variance)
	var terms [][]float64 // the weights of each, less its constant
	for n, j := range chosen {
		linear := make([]float64, d*(d+1))
		linear[j] = scale
		terms = append(terms, linear)
		for _, k := range chosen[:n+1] {
			product := make([]float64, d*(d+1))
			product[(max(j, k)+1)*d+min(j, k)] = 1 / variance
			product[j] -= 0.5 / variance
			product[k] -= 0.5 / variance
			terms = append(terms, product)
		}
	}
	z := mat.NewDense(len(terms), len(rows), nil)
	z.Apply(func(t, r int, _ float64) float64 { return s.along(terms[t], rows[r]) }, z)
	coefficients, gain := regress(z, solved, ridge)
	b := boundary{make([]float64, d*(d+1)), len(terms), gain}
	for t, coefficient := range coefficients {
		floats.AddScaled(b.weights, coefficient, terms[t])
	}
	return b
}

// regress fits the odds of failure by Newton's method, and returns the coefficients and a boundary's gain. z is
// [terms][rows], and its first rows are the solved ones.
func regress(z *mat.Dense, solved int, ridge float64) (coefficients []float64, gain float64) {
	const mostSteps, leastStep, interceptRidge = 25, 1e-6, 1e-6
	size, rows := z.Dims()
	w, x := mat.NewVecDense(size+1, nil), mat.NewVecDense(size+1, nil) // the last is the intercept
	x.SetVec(size, 1)
	likelihood := 0.0
	for range mostSteps {
		step, hessian := mat.NewVecDense(size+1, nil), mat.NewSymDense(size+1, nil)
		for k := range size {
			step.SetVec(k, -ridge*w.AtVec(k))
			hessian.SetSym(k, k, ridge)
		}
		hessian.SetSym(size, size, interceptRidge)
		likelihood = 0
		for r := range rows {
			mat.Col(x.RawVector().Data[:size], r, z)
			sign := 1.0
			if r < solved {
				sign = -1
			}
			miss := 1 / (1 + math.Exp(sign*mat.Dot(w, x)))
			likelihood += math.Log1p(-miss)
			step.AddScaledVec(step, sign*miss, x)
			hessian.SymRankOne(hessian, miss*(1-miss), x)
		}
		var factors mat.Cholesky
		if !factors.Factorize(hessian) || factors.SolveVecTo(step, step) != nil || !(step.Norm(2) > leastStep) {
			break
		}
		w.AddVec(w, step)
	}
	share := float64(solved) / float64(rows)
	atRandom := float64(rows) * (share*math.Log(share) + (1-share)*math.Log1p(-share))
	return w.RawVector().Data[:size], 2 * (likelihood - atRandom)
}
