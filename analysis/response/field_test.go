package response

import (
	"errors"
	"math"
	"testing"
)

func TestDifferencesStayWhereParametersAreValid(t *testing.T) {
	// The first parameter is at its upper limit, and the second has no room either way.
	fill := func(field, p []float64) error {
		if p[0] > 1 || p[1] != 0 {
			return errors.New("no shape")
		}
		field[0] = 3*p[0] + 5*p[2]
		return nil
	}
	d := make([]float64, 3)
	byDifferences(fill)(d, []float64{2}, []float64{3}, []float64{1, 0, 0})
	if !(math.Abs(d[0]-6) < 1e-6) || !math.IsNaN(d[1]) || !(math.Abs(d[2]-10) < 1e-6) {
		t.Errorf("the gradient is %v, want 6, NaN and 10", d)
	}
}
