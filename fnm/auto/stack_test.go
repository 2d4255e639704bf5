package auto

import (
	"math"
	"testing"

	"fnmflow/internal/expect"
)

func TestIndependentErrorsAreWeightedByTheirPrecision(t *testing.T) {
	shares := stack([][]float64{{math.NaN(), 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 100}}, 3)
	if !expect.AllNear(shares, []float64{0, 0.8, 0.2, 0}, 1e-9) {
		t.Errorf("the shares are %v", shares)
	}
}
