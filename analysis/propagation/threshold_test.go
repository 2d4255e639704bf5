package propagation

import (
	"testing"

	"fnmflow/analysis/response"
)

func TestOnlyAnInclusiveThresholdCountsItsLevel(t *testing.T) {
	for text, want := range map[string]float64{"y>2": 1, "y>=2": 4, "y<2": 2, "y <= 2": 5} {
		bound, err := response.ParseBound(text)
		if got := (Threshold{Bound: bound}).count([]float64{0, 1, 2, 2, 2, 3}); err != nil || got != want {
			t.Errorf("%s holds %v times, with error %v; want %v", text, got, err, want)
		}
	}
}
