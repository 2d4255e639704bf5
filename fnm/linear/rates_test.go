package linear

import (
	"math"
	"testing"

	"fnmflow/internal/expect"
)

func TestTheoryOfTable1(t *testing.T) {
	for i, want := range [][2]float64{{0.714, 0.455}, {0.818, 0.818}, {0.867, 1}} {
		q := Observables[i]
		for e, rate := range PaperStudy.Theory(q) {
			corollary := Exponents(PaperStudy.Alpha+poissonBeta, q.R)[e]
			if !expect.Near(rate.Exponent, want[e], 5e-4) || !expect.Near(rate.Exponent, corollary, 1e-15) || rate.Log {
				t.Errorf("%s, %s: the theorem gives %v and the corollary %g, want %g",
					Estimators[e], q.Name, rate, corollary, want[e])
			}
		}
	}
}

func TestEachCaseOfEachTheorem(t *testing.T) {
	shift := func(testAlpha float64) Inputs { return Inputs{Alpha: 0.7, TestAlpha: testAlpha} }
	for name, c := range map[string]struct{ got, want Rate }{
		"4.8, rough tests":           {shift(0.2).EndToEndRate(1), Rate{(0.4 + 2) / (1 + 1.4 + 2), false}},
		"4.8, on the edge":           {shift(1.2).EndToEndRate(1), Rate{1, true}},
		"4.8, smooth tests":          {shift(2).EndToEndRate(1), Rate{1, false}},
		"4.8, α + s ≤ 1":             {shift(1).EndToEndRate(0.2), noRate},
		"A.1, smooth prior":          {shift(0.7).EndToEndRateWithPrior(1, 3), Rate{1.7 / 3.7, false}},
		"A.1, rough prior":           {shift(0.7).EndToEndRateWithPrior(2, 1), Rate{1 - 0.5/1.7, false}},
		"A.1, edge and smooth prior": {shift(1.2).EndToEndRateWithPrior(1, 3), Rate{2.2 / 3.7, false}},
		"A.1, edge and rough prior":  {shift(1.2).EndToEndRateWithPrior(2, 1), Rate{1, true}},
		"A.1, p ≤ 1/2":               {shift(1).EndToEndRateWithPrior(1, 0.5), noRate},
		"4.9, rough observable":      {shift(0.2).FullFieldRate(1, -1), Rate{(1 + 0.4 + 2 - 2) / (1 + 1.4 + 2), false}},
		"4.9, on the edge":           {shift(0.2).FullFieldRate(1, 0.5), Rate{1, true}},
		"4.9, smooth observable":     {shift(0.2).FullFieldRate(1, 1), Rate{1, false}},
		"4.9, infinite test error":   {shift(0.2).FullFieldRate(1, -2), noRate},
		"4.9, α ≤ 1/2":               {Inputs{0.5, 0.5}.FullFieldRate(1, 1), noRate},
		"A.2, rough observable": {shift(0.2).FullFieldSobolevRate(1, 0.5),
			Rate{(0.4 + 2 + 1) / (1 + 1.4 + 2), false}},
		"A.2, on the edge": {shift(0.2).FullFieldSobolevRate(1, 1), Rate{1, true}},
	} {
		got, want := c.got.Exponent, c.want.Exponent
		bothUndefined := math.IsNaN(got) && math.IsNaN(want)
		if !bothUndefined && !expect.Near(got, want, 1e-14) || c.got.Log != c.want.Log {
			t.Errorf("Theorem %s: got %v, want %v", name, c.got, c.want)
		}
	}
}
