package cell

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

type reference struct {
	Sites, A           [][]float64
	Effective          [][]float64   `json:"abar_q1_128"`
	EffectiveConverged [][]float64   `json:"abar_converged"`
	Corrector          [][][]float64 `json:"chi_q1_128"`
	CorrectorConverged [][][]float64 `json:"chi_converged"`
}

func TestReferenceCases(t *testing.T) {
	const n = 128
	for number := 1; number <= 4; number++ {
		content, err := os.ReadFile(fmt.Sprintf("testdata/case%d.json", number))
		check(t, err)
		var want reference
		check(t, json.Unmarshal(content, &want))
		got := solved(t, n, voronoi(n, slices.Concat(slices.Concat(want.Sites, want.A)...)))
		compare := func(name string, got, want []float64, tolerance float64) {
			distance := relativeDistance(got, want)
			t.Logf("case %d: %s is off by %.1e", number, name, distance)
			if !(distance <= tolerance) {
				t.Errorf("case %d: the tolerance of %s is %g", number, name, tolerance)
			}
		}
		compare("abar_q1_128", got.effective, slices.Concat(want.Effective...), 1e-7)
		compare("abar_converged", got.effective, slices.Concat(want.EffectiveConverged...), 2e-3)
		if number > 1 {
			continue
		}
		var coarse []float64
		for p := range 2 * 32 * 32 {
			k, i, j := p/1024, p/32%32, p%32
			coarse = append(coarse, got.corrector[2*(4*i*n+4*j)+k])
		}
		compare("chi_q1_128", coarse, slices.Concat(slices.Concat(want.Corrector...)...), 1e-4)
		compare("chi_converged", coarse, slices.Concat(slices.Concat(want.CorrectorConverged...)...), 1e-2)
	}
}

func relativeDistance(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}
