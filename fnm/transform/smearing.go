package transform

import (
	"math"

	"fnmflow/internal/lists"
)

// Smearing returns the factor from exp(t) to the mean of x: the mean exponential of the residuals log x − t.
// Those over four standard deviations from the median are clipped. They are rows that a model misses, such as those
// beside a jump, and must not move all the others. It reorders the residuals.
func Smearing(residuals []float64) float64 {
	const reach = 4 * 1.4826 // in median absolute deviations
	if len(residuals) == 0 {
		return 1
	}
	centre := lists.Median(residuals)
	deviations := make([]float64, len(residuals))
	for i, r := range residuals {
		deviations[i] = math.Abs(r - centre)
	}
	limit := reach * lists.Median(deviations)
	sum := 0.0
	for _, r := range residuals {
		sum += math.Exp(min(max(r, centre-limit), centre+limit))
	}
	return sum / float64(len(residuals))
}
