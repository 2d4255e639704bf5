package propagation

import (
	"math"
	"testing"

	"fnmflow/internal/expect"
)

func TestBinomialIntervalsTendToTheNormalOnes(t *testing.T) {
	for _, n := range []float64{1 << 20, 1 << 27, MostPoints} {
		for _, p := range []float64{0.01, 0.5} {
			// Bins of uniform values, a thousandth of the margin wide, around the quantile.
			margin, r := 1.96*math.Sqrt(p*(1-p)/n), ranking{}
			for i := -2000.0; i < 2000; i++ {
				low, high := p+i*margin/1000, p+(i+1)*margin/1000
				r = append(r, bin{low, high, low * n, high * n})
			}
			r = append(r, bin{1, 1, r.count(), n})
			c := confidence(0.95)
			for _, e := range []Estimate{c.proportion(math.Round(p*n), n, 0), c.quantile(r, p, 0)} {
				if !(math.Abs((e.High-p)/margin-1) < 0.02 && math.Abs((p-e.Low)/margin-1) < 0.02) {
					t.Errorf("n = %g: %v, want %g ± %g", n, e, p, margin)
				}
			}
		}
	}
	bound := confidence(0.95).proportion(0, MostPoints, 0).High * MostPoints
	if !expect.Near(bound+math.Log(0.025), 0, 0.01) {
		t.Errorf("an event never seen is bounded by %g/n", bound)
	}
}
