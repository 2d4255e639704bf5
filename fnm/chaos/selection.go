package chaos

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A selection is a least-squares fit to y by some terms of a basis, the constant first, which may come and go.
type selection struct {
	basis
	y, residual []float64
	chosen      []int
	// directions are orthonormal, and the first k of them span the first k chosen terms.
	directions [][]float64
	// squares and overlaps are of the part of each term that the chosen ones do not span: its square, and its product
	// with the residual. whole holds the squares of the terms themselves.
	squares, overlaps, whole []float64
	costs                    []float64
}

func newSelection(b basis, y []float64) *selection {
	s := &selection{basis: b, y: y, residual: slices.Clone(y), costs: make([]float64, len(b.terms))}
	for _, values := range b.values {
		s.whole, s.overlaps = append(s.whole, floats.Dot(values, values)), append(s.overlaps, floats.Dot(values, y))
	}
	s.squares = slices.Clone(s.whole)
	s.add(0)
	return s
}

// orthonormal returns the unit vector along what the directions leave of v, by Gram-Schmidt done twice.
func orthonormal(v []float64, directions [][]float64) []float64 {
	v = slices.Clone(v)
	for range 2 {
		for _, direction := range directions {
			floats.AddScaled(v, -floats.Dot(v, direction), direction)
		}
	}
	floats.Scale(1/floats.Norm(v, 2), v)
	return v
}

// project takes a direction out of the residual and the terms, or with sign −1 gives it back.
func (s *selection) project(direction []float64, sign float64) {
	explained := sign * floats.Dot(direction, s.y)
	floats.AddScaled(s.residual, -explained, direction)
	for i, values := range s.values {
		along := floats.Dot(values, direction)
		s.squares[i] -= sign * along * along
		s.overlaps[i] -= along * explained
	}
}

func (s *selection) add(term int) {
	direction := orthonormal(s.values[term], s.directions)
	s.chosen, s.directions = append(s.chosen, term), append(s.directions, direction)
	s.project(direction, 1)
}

// remove drops the k-th chosen term.
func (s *selection) remove(k int) {
	term := s.chosen[k]
	s.chosen, s.directions = slices.Delete(s.chosen, k, k+1), s.directions[:k]
	for _, later := range s.chosen[k:] {
		s.directions = append(s.directions, orthonormal(s.values[later], s.directions))
	}
	s.project(orthonormal(s.values[term], s.directions), -1)
}

// costOf returns the cost of a fit by so many terms, given the squares of its residual: n·log of its generalised
// cross-validation error, plus the prices of the chosen terms.
func (s *selection) costOf(terms int) func(squares float64) float64 {
	const rounding = 1e-14
	n, floor := float64(len(s.y)), rounding*floats.Dot(s.y, s.y)+math.SmallestNonzeroFloat32
	fixed := -2 * n * math.Log(1-float64(terms)/n)
	for _, term := range s.chosen {
		fixed += s.prices[term]
	}
	return func(squares float64) float64 { return n*math.Log(max(squares, 0)+floor) + fixed }
}

func (s *selection) cost() float64 {
	return s.costOf(len(s.chosen))(floats.Dot(s.residual, s.residual))
}

// costsOfAdding returns the cost with each term added, which is infinite if that cannot be.
func (s *selection) costsOfAdding() []float64 {
	const dependent = 1e-6
	costOf, left := s.costOf(len(s.chosen)+1), floats.Dot(s.residual, s.residual)
	isFull := len(s.chosen) >= min(mostTerms, len(s.y)*3/4)
	for i, square := range s.squares {
		s.costs[i] = math.Inf(1)
		if !isFull && square > dependent*s.whole[i] {
			s.costs[i] = costOf(left-s.overlaps[i]*s.overlaps[i]/square) + s.prices[i]
		}
	}
	return s.costs
}

// redraw is a step like that of a Gibbs sampler. It may drop a term, and then adds any or none, with the odds
// exp(−cost/heat).
func (s *selection) redraw(random *rand.Rand) {
	const heat, negligible = 3.5, 20
	if k := 1 + random.IntN(len(s.chosen)+len(s.chosen)/4); k < len(s.chosen) {
		s.remove(k)
	}
	costs, none := s.costsOfAdding(), s.cost()
	least := min(floats.Min(costs), none)
	next, total := -1, math.Exp((least-none)/heat)
	for term, cost := range costs {
		if cost-least > negligible*heat {
			continue
		}
		odds := math.Exp((least - cost) / heat)
		if total += odds; random.Float64()*total < odds {
			next = term
		}
	}
	if next >= 0 {
		s.add(next)
	}
}

// coefficients returns those of the chosen terms, by back substitution.
func (s *selection) coefficients() []float64 {
	coefficients, rest := make([]float64, len(s.chosen)), slices.Clone(s.y)
	for k, term := range slices.Backward(s.chosen) {
		coefficients[k] = floats.Dot(s.directions[k], rest) / floats.Dot(s.directions[k], s.values[term])
		floats.AddScaled(rest, -coefficients[k], s.values[term])
	}
	return coefficients
}
