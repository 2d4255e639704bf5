package response

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A givenSample holds, for some rows, values of each quantity that the models are given: all, or some evenly spread.
type givenSample [][][]float64 // [quantity][value][rows]

func (g *givenSample) add(given [][]float64) {
	const mostValues = 256
	*g = lists.Resized(*g, len(given))
	for i, row := range given {
		values := lists.Resized((*g)[i], min(len(row), mostValues))
		for j := range values {
			values[j] = append(values[j], row[j*len(row)/len(values)])
		}
		(*g)[i] = values
	}
}

// undrawn returns the name of a quantity in which the runs cannot be random draws of the prior, or "".
// So many more runs failed, and may lie anywhere.
func (s *Surrogate) undrawn(runs givenSample, failed int) (string, error) {
	const draws, chance = 1024, 1e-6 // of a false alarm
	m, err := s.newModelMap(1)
	if err != nil {
		return "", err
	}
	defer m.Close()
	var prior givenSample
	u, x, random := make([]float64, s.Space.Dim()), make([]float64, s.Space.Dim()), rand.New(rand.NewPCG(1, 1))
	for range draws {
		for j := range u {
			u[j] = random.Float64()
		}
		s.Space.Quantile(x, u)
		m.load(x)
		if !m.failed[0] {
			prior.add(m.given)
		}
	}
	tests := 0
	for _, values := range runs {
		tests += 2 * len(values) * len(values[0])
	}
	for i, values := range prior {
		for j, drawn := range values {
			if discrepancy(runs[i][j], drawn, failed) > math.Log(float64(tests)/chance) {
				return m.models.Given[i].Name, nil
			}
		}
	}
	return "", nil
}

// discrepancy returns −log of the chance that, at the worst of the runs' values, so many more of them lie beyond it
// than of the draws, if both have one distribution. That is Chernoff's bound, which sees a few runs where the prior
// has none, as well as a shift. Values that differ by rounding count as equal.
func discrepancy(runs, draws []float64, failed int) (worst float64) {
	slices.Sort(runs)
	slices.Sort(draws)
	n, m := float64(len(runs)+failed), float64(len(draws))
	least, greatest := draws[0], draws[len(draws)-1]
	slack := 1e-3*(greatest-least) + 100*quantity.SingleRounding*max(-least, greatest)
	for i, x := range runs {
		drawsBelow, drawsAbove := sort.SearchFloat64s(draws, x+slack), len(draws)-sort.SearchFloat64s(draws, x-slack)
		for _, beyond := range [][2]int{{i + 1, drawsBelow}, {len(runs) - i, drawsAbove}} {
			k, l := float64(beyond[0]), float64(beyond[1])
			if k/n > l/m && slack > 0 {
				pooled := (k + l) / (n + m)
				worst = max(worst, n*divergence(k/n, pooled)+m*divergence(l/m, pooled))
			}
		}
	}
	return worst
}

// divergence is Kullback and Leibler's, of a coin with the chance p from one with the chance q.
func divergence(p, q float64) float64 {
	term := func(a, b float64) float64 { return a * math.Log(max(a, math.SmallestNonzeroFloat64)/b) }
	return term(p, q) + term(1-p, 1-q)
}
