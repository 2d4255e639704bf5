package response

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestOnlyRunsFromAnotherDistributionHaveADiscrepancy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	between := func(n int, low, high float64) (values []float64) {
		for range n {
			values = append(values, low+(high-low)*random.Float64())
		}
		return values
	}
	limit := math.Log(1e8)
	for range 100 {
		if d := discrepancy(between(40, 0.4, 0.6), between(1024, 0.4, 0.6), 0); !(d < limit) {
			t.Fatalf("true draws have the discrepancy %.3g", d)
		}
	}
	for name, runs := range map[string][]float64{
		"wider": between(40, 0, 1), "narrower": between(200, 0.47, 0.53), "one half": between(60, 0.5, 0.6),
	} {
		if d := discrepancy(runs, between(1024, 0.4, 0.6), 0); !(d > limit) {
			t.Errorf("runs from a %s range have the discrepancy %.3g", name, d)
		}
	}
	if d := discrepancy(between(60, 0.5, 0.6), between(1024, 0.4, 0.6), 60); !(d < limit) {
		t.Errorf("runs whose other half failed have the discrepancy %.3g", d)
	}
}
