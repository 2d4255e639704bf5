package optimization

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// widen turns a uniform point into one of normal values, in place, and returns its weight. A sample whose places run
// from 0 to 1 is stretched in four parts, the last by widest, so that many points lie in the tails. The weights are
// those of importance sampling from that mixture, and the part that is not stretched bounds them.
func widen(point []float64, widest, place float64) (weight float64) {
	const parts = 4
	stretches, ratios := floats.LogSpan(make([]float64, parts), 1, widest), make([]float64, parts)
	for j, u := range point {
		point[j] = stretches[int(place*parts)] * distuv.UnitNormal.Quantile(min(max(u, 1e-12), 1-1e-12))
	}
	for k, s := range stretches {
		ratios[k] = floats.Dot(point, point)/2*(1-1/(s*s)) - float64(len(point))*math.Log(s)
	}
	return math.Exp(-floats.LogSumExp(ratios))
}

// spreadDesign is Halton's in the few dimensions where that beats chance.
func spreadDesign(n, dim int, seed uint64) (quantity.Design, error) {
	if dim > 32 {
		return quantity.NewDesign(quantity.Random, n, dim, seed)
	}
	return quantity.NewDesign(quantity.Halton, n, dim, seed)
}

// A scatter is a weighted sample of the parameters that the designer cannot choose.
type scatter struct {
	coordinates []int
	draws       [][]float64 // of those parameters
	weights     []float64
}

func newScatter(space *response.Space, goal Goal, seed uint64) (*scatter, error) {
	const draws, widest = 4096, 3
	if err := checkScatteredTogether(space, goal.Scatter); err != nil {
		return nil, err
	}
	s := &scatter{coordinates: goal.Scatter}
	design, err := spreadDesign(draws, len(s.coordinates), seed)
	if err != nil {
		return nil, err
	}
	w, x, slopes := make([]float64, space.Dim()), make([]float64, space.Dim()), make([]float64, space.Dim())
	normals := make([]float64, len(s.coordinates))
	for i := range draws {
		design(normals, i)
		s.weights = append(s.weights, widen(normals, widest, float64(i)/draws))
		for k, j := range s.coordinates {
			w[j] = min(max(normals[k], -2*UsualReach), 2*UsualReach) // beyond that, a model has nothing to say
		}
		space.FromNormal(x, slopes, w)
		s.draws = append(s.draws, lists.Pick(nil, x, s.coordinates))
	}
	floats.Scale(1/floats.Sum(s.weights), s.weights)
	return s, nil
}

// checkScatteredTogether refuses a correlation between a parameter that scatters and one that the designer chooses.
// The draws are the same for every design, so they could not follow it.
func checkScatteredTogether(space *response.Space, scattered []int) error {
	for _, j := range scattered {
		row := make([]float64, space.Dim()) // becomes row j of the correlations, L·Lᵀ
		row[j] = 1
		space.Copula.PullBack(row)
		space.Copula.Mix(row)
		for k, correlation := range row {
			if math.Abs(correlation) > 1e-9 && !slices.Contains(scattered, k) {
				return fmt.Errorf("%s scatters and is correlated with %s, which the search chooses; scatter both, "+
					"or state it without the correlation in --priors", space.Names[j], space.Names[k])
			}
		}
	}
	return nil
}

// atQuantile returns the rows, of the design x under each draw, that lie around the quantile which the constraint
// bounds. Their weighted mean is that of the quantile function over a window of probabilities, which unlike a single
// quantile is nearly smooth in x.
func (s *scatter) atQuantile(
	m response.Map, width int, c Constraint, x []float64,
) (rows, weights []float64, err error) {
	const window = 0.25
	all, y := slices.Repeat(x, len(s.draws)), make([]float64, len(s.draws)*width)
	for i, draw := range s.draws {
		for k, j := range s.coordinates {
			all[i*len(x)+j] = draw[k]
		}
	}
	if err := m.Values(y, all); err != nil {
		return nil, nil, err
	}
	slacks := make([]float64, len(s.draws))
	for i := range slacks {
		slacks[i] = -c.excess(y[i*width+c.At])
	}
	low, high, before := (1-window)*c.Risk, (1+window)*c.Risk, 0.0
	for _, i := range lists.Order(slacks, cmp.Compare) { // NaN comes first, so it counts as broken
		if share := min(before+s.weights[i], high) - max(before, low); share > 0 {
			rows = append(rows, all[i*len(x):][:len(x)]...)
			weights = append(weights, share/(high-low))
		}
		before += s.weights[i]
	}
	return rows, weights, nil
}

// checkResolves returns an error if too few draws lie around the quantile to place it.
func (s *scatter) checkResolves(m response.Map, width int, c Constraint, x []float64) error {
	const leastDraws = 5
	_, weights, err := s.atQuantile(m, width, c, x)
	if err == nil && floats.Dot(weights, weights) > 1.0/leastDraws {
		return fmt.Errorf("%v: %d draws of %d scattered parameters cannot resolve so small a probability; "+
			"scatter only those that matter", c, len(s.draws), len(s.coordinates))
	}
	return err
}
