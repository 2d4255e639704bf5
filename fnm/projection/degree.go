package projection

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/quantity"
)

// Misfits returns, for each degree from 0 to the given one, the mean distance of some samples of q from the polynomials
// of that degree, relative to their norms, in L2(μ).
func Misfits(q quantity.Quantity, degree int, limits Limits, samples [][]float64) ([]float64, error) {
	b, err := newBasis(q, degree, limits)
	if err != nil {
		return nil, err
	}
	return b.misfits(samples), nil
}

// Misfit returns what [Misfits] does for the degree of the space.
func (s Space) Misfit(samples [][]float64) float64 { return s.misfits(samples)[s.degree] }

func (b *basis) misfits(samples [][]float64) []float64 {
	q, degrees := b.points, make([]int, b.size())
	for k, s := range b.recurrence {
		degrees[k+1] = degrees[s.parent] + 1
	}
	analysis, misfits := weighted(b.values, b.mu), make([]float64, b.degree+1)
	var coefficients mat.Dense
	for _, sample := range samples {
		coefficients.Mul(analysis, mat.NewDense(q.Points(), q.Channels(), sample))
		held, whole := make([]float64, b.degree+1), 0.0
		for k, d := range degrees {
			held[d] += floats.Dot(coefficients.RawRowView(k), coefficients.RawRowView(k))
		}
		for i, x := range sample {
			whole += b.mu[i/q.Channels()] * x * x
		}
		for d, part := range floats.CumSum(held, held) {
			misfits[d] += math.Sqrt(max(0, whole-part)/cmp.Or(whole, 1)) / float64(len(samples))
		}
	}
	return misfits
}

// HighestDegree returns the highest degree at which the field q has at most so many polynomials, and at which they take
// no more than seconds to orthonormalise. It may be too low to be of use.
func HighestDegree(q quantity.Quantity, polynomials int) (degree int) {
	const budget = 4e9 // polynomials² × points
	directions, points := len(q.Positions()), q.Points()
	for ; degree < MaxDegree; degree++ {
		count := monomialCount(directions, degree+1)
		distinct := min(count, points)
		if count > mostMonomials(q) || distinct > polynomials || float64(distinct*distinct)*float64(points) > budget {
			break
		}
	}
	return degree
}

// TableBytes returns the size of a table of the polynomials up to a degree, on the points of q.
func TableBytes(q quantity.Quantity, degree int) int {
	return 8 * q.Points() * min(q.Points(), monomialCount(len(q.Positions()), degree))
}

func monomialCount(directions, degree int) int {
	count := 1
	for d := range directions {
		count = count * (degree + d + 1) / (d + 1)
	}
	return count
}

func mostMonomials(q quantity.Quantity) int { return min(MaxDimension, maxTable/q.Points()) }
