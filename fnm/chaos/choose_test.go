package chaos

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/internal/expect"
)

func TestLegendrePolynomialsMatchTheirFormula(t *testing.T) {
	const x = 0.3
	got := Term{Factors: []Factor{{0, 5}}}.at([]float64{x})
	if want := (63*math.Pow(x, 5) - 70*x*x*x + 15*x) / 8; !expect.Near(got, want, 1e-14) {
		t.Errorf("P₅ is %v, and should be %v", got, want)
	}
}

func TestAFewTermsAreFoundAmongManyMoreThanTheRows(t *testing.T) {
	const inputs, rows = 10, 50
	f := func(x []float64) float64 { return 1 + 2*x[0] - x[3]*x[7] + x[5]*x[5]*x[5] }
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		points, y := make([][]float64, rows+1), make([]float64, rows+1)
		for row := range points {
			for range inputs {
				points[row] = append(points[row], 2*random.Float64()-1)
			}
			y[row] = f(points[row])
		}
		b := newBasis(candidates(slices.Repeat([]int{mostDegree}, inputs), mostCandidates), points[:rows])
		terms, err := b.fit(t.Context(), y[:rows])
		got := 0.0
		for _, term := range terms {
			got += term.Coefficient * term.at(points[rows])
		}
		if err != nil || len(b.terms) < 5*rows || !expect.Near(got, y[rows], 1e-9) {
			t.Errorf("seed %d: %d terms of %d give %v for %v, %v", seed, len(terms), len(b.terms), got, y[rows], err)
		}
	}
}
