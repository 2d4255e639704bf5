package chaos

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const mostTerms, price = 120, 1.5

// A basis holds the candidate terms, the constant first, at some points.
type basis struct {
	terms  []Term
	values [][]float64 // [term][point]
	// prices holds what taking each term adds to a fit's cost. Among many terms of a size, some fit by chance.
	prices []float64
}

func newBasis(terms []Term, points [][]float64) basis {
	b := basis{terms: append([]Term{{}}, terms...)}
	b.prices = make([]float64, len(b.terms))
	peers := len(b.terms)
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

// choose returns the positions of the terms for y. It adds one at a time, by orthogonal least squares, and keeps those
// up to the least cost: n·log of the generalised cross-validation error, plus the prices.
func (b basis) choose(ctx context.Context, y []float64) (chosen []int) {
	const patience, dependent, rounding = 8, 1e-8, 1e-14
	n, residual := float64(len(y)), slices.Clone(y)
	// Of the part of each term that the chosen ones do not span: its square, and its product with the residual.
	squares, overlaps := make([]float64, len(b.terms)), make([]float64, len(b.terms))
	for i, values := range b.values {
		squares[i], overlaps[i] = floats.Dot(values, values), floats.Dot(values, y)
	}
	whole, floor := slices.Clone(squares), rounding*floats.Dot(y, y)
	var directions [][]float64
	next, kept, least, paid := 0, 1, math.Inf(1), 0.0
	for next >= 0 && len(chosen) < min(kept+patience, mostTerms, 1+len(y)*2/3) && ctx.Err() == nil {
		chosen, paid = append(chosen, next), paid+b.prices[next]
		direction := orthonormal(b.values[next], directions)
		directions = append(directions, direction)
		explained := floats.Dot(direction, residual)
		floats.AddScaled(residual, -explained, direction)
		left := floats.Dot(residual, residual)
		if cost := n*math.Log(left+floor) - 2*n*math.Log(1-float64(len(chosen))/n) + paid; cost < least {
			least, kept = cost, len(chosen)
		}

		next = -1
		best := math.Inf(1)
		for i, values := range b.values {
			along := floats.Dot(values, direction)
			squares[i] -= along * along
			overlaps[i] -= along * explained
			if squares[i] <= dependent*whole[i] {
				continue
			}
			after := max(left-overlaps[i]*overlaps[i]/squares[i], 0)
			if cost := n*math.Log(after+floor) + b.prices[i]; cost < best {
				best, next = cost, i
			}
		}
	}
	return chosen[:min(kept, len(chosen))]
}

// orthonormal returns the unit vector along what the directions leave of v, by Gram-Schmidt done twice.
func orthonormal(v []float64, directions [][]float64) []float64 {
	v = slices.Clone(v)
	for _, direction := range slices.Concat(directions, directions) {
		floats.AddScaled(v, -floats.Dot(v, direction), direction)
	}
	floats.Scale(1/floats.Norm(v, 2), v)
	return v
}

// fit returns the chosen terms for y, with their least-squares coefficients.
func (b basis) fit(ctx context.Context, y []float64) (terms []Term, err error) {
	chosen := b.choose(ctx, y)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	system := mat.NewDense(len(y), len(chosen), nil)
	for k, i := range chosen {
		system.SetCol(k, b.values[i])
	}
	var coefficients mat.VecDense
	err = coefficients.SolveVec(system, mat.NewVecDense(len(y), y))
	for k, i := range chosen {
		terms = append(terms, Term{b.terms[i].Factors, coefficients.AtVec(k)})
	}
	return terms, err
}
