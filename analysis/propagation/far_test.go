package propagation

import (
	"math"
	"strings"
	"testing"

	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// The data reach to 4. The model says y = x[0] throughout, and beyond them the truth drops to −4.
func TestTheFarShareWidensIntervalsOrIsRefused(t *testing.T) {
	upTo := func(high float64) *response.Surrogate {
		f := responsetest.Formula{Value: func(y, x []float64) { y[0] = x[0] }, Reach: 4}
		return f.Surrogate([]quantity.Quantity{{Name: "y"}}, uniform(2, -4, high))
	}
	s := settingsOf(1 << 16)
	s.Indices = NoIndices
	s.Quantiles, s.Thresholds = []float64{0.5, 0.99}, []Threshold{{Bound: response.Bound{Name: "y", Level: 3.9}}}
	const share = 0.4 / 8.4
	result, err := Run(t.Context(), upTo(4.4), s)
	if err != nil || !expect.Near(result.Far, share, 0.003) || len(result.Warnings) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	mean := -4 * share
	std := math.Sqrt((1-share)*16/3 + share*16 - mean*mean)
	rows := Rows(result.Rows).Of(Mean, Std, Quantile, Above)
	for i, truth := range []float64{mean, std, -0.2, 3.916, 0.1 / 8.4} {
		if !(rows[i].Low <= truth && truth <= rows[i].High) {
			t.Errorf("%#v misses %.4g", rows[i], truth)
		}
	}
	if margin := rows[0].Margin(); !expect.Near(margin, 8.4*share, 0.03) {
		t.Errorf("the mean's margin is %g, want the share times the range", margin)
	}

	if _, err := Run(t.Context(), upTo(6), s); err == nil || !strings.Contains(err.Error(), "% of the prior lies far") {
		t.Errorf("a fifth is far, and the error is %v", err)
	}
	s.Extrapolate = true
	if mean := run(t, upTo(6), s).Of(Mean)[0]; !(math.Abs(mean.Value-1) < 0.01 && mean.Margin() < 0.01) {
		t.Errorf("extrapolating, the mean is %v", mean)
	}
}

// The data reach up to 4, and the event lies on the other side.
func TestAFarShareRaisesOnlyTheUpperEndOfARareEvent(t *testing.T) {
	f := responsetest.Formula{Value: func(y, x []float64) { y[0] = x[0] }, Reach: 4}
	const p, share = 1e-4, 0.005
	surrogate := f.Surrogate([]quantity.Quantity{{Name: "y"}}, uniform(1, 0, 4/(1-share)))
	result, err := Run(t.Context(), surrogate, eventSettings(1<<16, response.Bound{Level: 4 * p, Below: true}))
	if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "sets the upper end") {
		t.Fatalf("got %+v, %v", result, err)
	}
	if row := Rows(result.Rows).Of(Below)[0]; !expect.NearRelative(row.Low, p, 0.25) || !(row.High > share) {
		t.Errorf("got %v, want about [%g, %g]", row, p, share)
	}
}
