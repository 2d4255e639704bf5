package projection

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/quantity"
)

const maxDirections = 3

// A basis holds the polynomials q_k up to a total degree that are orthonormal under μ, the quadrature weights of some
// points scaled to add up to 1. Each is a coordinate times an earlier one, orthogonalised against all before it
// (Stieltjes' procedure), so no ill-conditioned matrix of monomials is ever formed. A vector has the one polynomial 1.
type basis struct {
	points      quantity.Quantity
	degree      int
	directions  []direction
	coordinates [][]float64 // [direction][point], from −1 to 1
	mu          []float64
	values      *mat.Dense // [k][point]
	recurrence  []step     // for q_1, q_2, …
}

// A direction is one side of the box around the points.
type direction struct {
	name   string
	lo, hi float64
}

// A step gives the next polynomial: q_k = (x_direction·q_parent − Σ_{j<k} overlaps[j]·q_j)/norm.
type step struct {
	direction, parent int
	overlaps          []float64
	norm              float64
}

// exponents holds the power of each coordinate in a monomial.
type exponents [maxDirections]int

func newBasis(q quantity.Quantity, degree int, limits Limits) (*basis, error) {
	b, positions := &basis{points: q, degree: degree, mu: measureOf(q)}, q.Positions()
	if len(positions) > maxDirections {
		return nil, fmt.Errorf("%v varies along %d directions, and polynomial models take up to %d",
			q, len(positions), maxDirections)
	}
	if degree < 0 || degree > MaxDegree {
		return nil, fmt.Errorf("the degree must be from 0 to %d, not %d", MaxDegree, degree)
	}
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		b.directions = append(b.directions, direction{name, slices.Min(positions[name]), slices.Max(positions[name])})
	}
	if count, most := monomialCount(len(positions), degree), mostMonomials(q); count > most {
		return nil, fmt.Errorf("degree %d gives %v %d polynomials, and the limit on these points is %d",
			degree, q, count, most)
	}
	b.coordinates = b.normalise(positions)
	b.orthonormalise(limits)
	return b, nil
}

// measureOf returns μ at the points of q.
func measureOf(q quantity.Quantity) []float64 {
	mu := q.Weights()
	floats.Scale(1/floats.Sum(mu), mu)
	return mu
}

// normalise returns positions as coordinates in which the box runs from −1 to 1.
func (b *basis) normalise(positions map[string][]float64) [][]float64 {
	coordinates := make([][]float64, len(b.directions))
	for d, side := range b.directions {
		coordinates[d] = make([]float64, len(positions[side.name]))
		for p, x := range positions[side.name] {
			if side.hi > side.lo {
				coordinates[d][p] = 2*(x-side.lo)/(side.hi-side.lo) - 1
			}
		}
	}
	return coordinates
}

// monomials lists those of degree 1 to degree in graded lexicographic order.
func monomials(directions, degree int) (all []exponents) {
	for total := 1; total <= degree && directions > 0; total++ {
		for x := range total + 1 {
			for y := range total - x + 1 {
				e := exponents{x, y, total - x - y}
				if !slices.ContainsFunc(e[directions:], func(n int) bool { return n > 0 }) {
					all = append(all, e)
				}
			}
		}
	}
	return all
}

// orthonormalise adds a polynomial for each monomial within the limits that the points can tell from the earlier ones.
func (b *basis) orthonormalise(limits Limits) {
	const dependent = 1e-7 // the norm that is left of a monomial which adds nothing
	n := len(b.mu)
	values, weighted, index := slices.Repeat([]float64{1}, n), make([]float64, n), map[exponents]int{{}: 0}
	for _, monomial := range monomials(len(b.directions), b.degree) {
		s, ok := stepTo(monomial, index)
		if !ok || b.exceeds(monomial, limits) {
			continue
		}
		next := floats.MulTo(make([]float64, n), b.coordinates[s.direction], values[s.parent*n:][:n])
		s.overlaps = make([]float64, len(index))
		for range 2 { // the second pass removes what rounding left in the first
			floats.MulTo(weighted, b.mu, next)
			for j := range s.overlaps {
				overlap := floats.Dot(weighted, values[j*n:][:n])
				floats.AddScaled(next, -overlap, values[j*n:][:n])
				s.overlaps[j] += overlap
			}
		}
		if s.norm = math.Sqrt(floats.Dot(floats.MulTo(weighted, b.mu, next), next)); s.norm > dependent {
			floats.Scale(1/s.norm, next)
			index[monomial] = len(index)
			values, b.recurrence = append(values, next...), append(b.recurrence, s)
		}
	}
	b.values = mat.NewDense(len(index), n, values)
}

func (b *basis) exceeds(monomial exponents, limits Limits) bool {
	for d, side := range b.directions {
		if limit, ok := limits[side.name]; ok && monomial[d] > limit {
			return true
		}
	}
	return false
}

// stepTo returns the direction and parent of a monomial, unless one of its divisors is missing from the basis: a
// multiple of a dependent monomial is dependent too.
func stepTo(monomial exponents, index map[exponents]int) (s step, ok bool) {
	highest := slices.Max(monomial[:])
	for d, power := range monomial {
		divisor := monomial
		divisor[d]--
		parent, known := index[divisor]
		if power > 0 && !known {
			return s, false
		}
		if power == highest {
			s = step{direction: d, parent: parent}
		}
	}
	return s, true
}

// size returns the number of polynomials.
func (b *basis) size() int { return len(b.recurrence) + 1 }

// at returns the polynomials at other points, [k][point], given their coordinates.
func (b *basis) at(coordinates [][]float64) *mat.Dense {
	values := mat.NewDense(b.size(), len(coordinates[0]), nil)
	floats.AddConst(1, values.RawRowView(0))
	for k, s := range b.recurrence {
		next := floats.MulTo(values.RawRowView(k+1), coordinates[s.direction], values.RawRowView(s.parent))
		for j, overlap := range s.overlaps {
			floats.AddScaled(next, -overlap, values.RawRowView(j))
		}
		floats.Scale(1/s.norm, next)
	}
	return values
}

// weighted returns values, [k][point], with each point multiplied by its weight.
func weighted(values *mat.Dense, weights []float64) *mat.Dense {
	result := mat.DenseCopyOf(values)
	for k := range result.RawMatrix().Rows {
		floats.Mul(result.RawRowView(k), weights)
	}
	return result
}

// gram returns Σ_p weights[p]·values[j][p]·values[k][p].
func gram(values *mat.Dense, weights []float64) *mat.SymDense {
	var g mat.Dense
	g.Mul(weighted(values, weights), values.T())
	return mat.NewSymDense(g.RawMatrix().Rows, g.RawMatrix().Data)
}
