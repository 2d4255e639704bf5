package chaos

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const mostTerms = 120

// A basis holds the candidate terms, the constant first, at some points.
type basis struct {
	terms  []Term
	values [][]float64 // [term][point]
	// prices holds what taking each term adds to a fit's cost. Among many terms of a size, some fit by chance, and
	// more so on few points.
	prices []float64
}

func newBasis(terms []Term, points [][]float64) basis {
	b := basis{terms: append([]Term{{}}, terms...)}
	b.prices = make([]float64, len(b.terms))
	peers, price := len(b.terms), 2+90/float64(max(len(points), 40))
	for i, t := range slices.Backward(b.terms) {
		if i+1 < len(b.terms) && t.size() < b.terms[i+1].size() {
			peers = i + 1
		}
		b.prices[i] = price * math.Log(float64(peers))
	}
	for _, t := range b.terms {
		values := make([]float64, len(points))
		for row, x := range points {
			values[row] = t.at(x)
		}
		b.values = append(b.values, values)
	}
	return b
}

// fit returns the terms for y. It adds the best one at a time, and keeps those up to the least cost. Few rows leave
// the choice in doubt, so as far as a budget allows it goes on to draw other choices, and averages their fits.
func (b basis) fit(ctx context.Context, y []float64) (terms []Term, err error) {
	const patience, budget, mostDraws, clearGain = 8, 1e8, 300, 15
	s := newSelection(b, y)
	for kept, least := 1, s.cost(); ctx.Err() == nil; {
		costs := s.costsOfAdding()
		next := floats.MinIdx(costs)
		if costs[next] == math.Inf(1) || len(s.chosen) == kept+patience {
			for len(s.chosen) > kept {
				s.remove(len(s.chosen) - 1)
			}
			break
		}
		s.add(next)
		if s.cost() < least {
			kept, least = len(s.chosen), s.cost()
		}
	}
	work := float64(len(y) * (len(b.terms) + len(s.chosen)*len(s.chosen)))
	draws := int(min(budget/work, mostDraws))
	sums, random := make([]float64, len(b.terms)), rand.New(rand.NewPCG(1, 1))
	count, first := 0.0, s.cost()
	for draw := 0; draw <= draws && ctx.Err() == nil; draw++ {
		if s.cost() < first-clearGain { // the choices so far no longer count
			clear(sums)
			count, first = 0, s.cost()
		}
		count++
		for k, coefficient := range s.coefficients() {
			sums[s.chosen[k]] += coefficient
		}
		s.redraw(random)
	}
	for i, sum := range sums {
		if i == 0 || sum != 0 {
			terms = append(terms, Term{b.terms[i].Factors, sum / count})
		}
	}
	return terms, ctx.Err()
}
