package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// mostCurved is the most vector values among which curved constraints are sought.
const mostCurved = 12

// isCurved reports whether a slab's weights go on to those of the products u_j·u_k. Then all of them apply to the
// places u of the values, so that a power law among values that span decades is a constraint too.
func (s *Support) isCurved(weights []float64) bool { return len(weights) > s.values }

// along returns the product of a slab's weights with x.
func (s *Support) along(weights, x []float64) float64 {
	if !s.isCurved(weights) {
		return dot(weights, x[:s.values])
	}
	var memory [mostCurved]float64
	u, sum := s.place(memory[:0], x), 0.0
	for j, v := range u {
		factor := weights[j]
		for k, w := range weights[(j+1)*len(u):][:j+1] {
			factor += w * u[k]
		}
		sum += v * factor
	}
	return sum
}

// slopes returns the gradient of along.
func (s *Support) slopes(weights, x []float64) []float64 {
	slopes := slices.Clone(weights[:s.values])
	if !s.isCurved(weights) {
		return slopes
	}
	u := s.place(nil, x)
	for j := range u {
		for k, w := range weights[(j+1)*len(u):][:j+1] {
			slopes[j] += w * u[k]
			slopes[k] += w * u[j]
		}
	}
	for j := range slopes {
		slopes[j] *= s.scales[j] * s.intervals[j].slope(x[j])
	}
	return slopes
}

// A term is a polynomial in the places, with its value on each row less their mean.
type term struct{ weights, values []float64 }

// curves returns the weights of the quadratics that hardly vary over the rows, as c − a·b does if c is that product.
// It takes each value and then each product in turn, less its regression on those before.
func (s *Support) curves(rows [][]float64) (directions [][]float64) {
	const rowsPerTerm, exact = 2, 0.02
	d := s.values
	if d < 2 || d > mostCurved || len(rows) < rowsPerTerm*(d+1)*(d+2)/2 {
		return nil
	}
	var basis []term // orthonormal
	isFree := func(position int, size float64, keep bool) bool {
		t := s.newTerm(position, rows)
		for _, other := range basis {
			share := floats.Dot(t.values, other.values)
			floats.AddScaled(t.values, -share, other.values)
			floats.AddScaled(t.weights, -share, other.weights)
		}
		norm := floats.Norm(t.values, 2)
		if norm <= exact*size*math.Sqrt(float64(len(rows))) {
			if keep {
				directions = append(directions, t.weights)
			}
			return false
		}
		floats.Scale(1/norm, t.values)
		floats.Scale(1/norm, t.weights)
		basis = append(basis, t)
		return true
	}
	var free []int
	deviations, warped := make([]float64, d), false
	for j := range d {
		deviations[j] = stat.PopStdDev(s.newTerm(j, rows).values, nil)
		warped = warped || s.intervals[j].logarithmic // or else a linear relation has its slab already
		hasLevels := slices.ContainsFunc(s.gaps, func(g gap) bool { return g.feature == j })
		if deviations[j] > 0 && isFree(j, deviations[j], warped) && !hasLevels {
			free = append(free, j)
		}
	}
	for n, j := range free {
		for _, k := range free[:n+1] {
			isFree((j+1)*d+k, deviations[j]*deviations[k], true)
		}
	}
	return directions
}

// newTerm returns the term that has the weight 1 at one position.
func (s *Support) newTerm(position int, rows [][]float64) term {
	t := term{make([]float64, s.values*(s.values+1)), make([]float64, len(rows))}
	t.weights[position] = 1
	for r, row := range rows {
		t.values[r] = s.along(t.weights, row)
	}
	floats.AddConst(-stat.Mean(t.values, nil), t.values)
	return t
}
