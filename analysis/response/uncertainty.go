package response

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/conformal"
	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/uncertainty"
)

// A Band holds the truth of one value of y with some probability, given its prediction and its standard deviation.
type Band struct {
	uncertainty.Scale
	// Multiple is the half width in standard deviations, and NaN if nothing says how large the error is.
	Multiple float64
	// Factor corrects the standard deviations of a Map. If those are NaN, it stands for them.
	Factor float64
}

// Deviation returns the standard deviation of a prediction y, given that of a Map.
func (b Band) Deviation(y, deviation float64) float64 {
	if math.IsNaN(deviation) {
		deviation = math.Abs(b.Slope(y))
	}
	return b.Factor * deviation
}

// At returns the value that lies z standard deviations from the prediction y.
func (b Band) At(z, y, deviation float64) float64 { return b.Add(y, z*b.Deviation(y, deviation)) }

// bandsOf returns the Bands function of a surrogate of models.
func bandsOf(models *surrogate.Surrogate) func(coverage float64) []Band {
	return func(coverage float64) (bands []Band) {
		for r, result := range models.Results {
			multiples := slices.Repeat([]float64{math.NaN()}, result.Size())
			if models.HasResiduals(r) {
				multiples = models.Multiples(r, coverage)
			}
			var ofPoint []Band
			for i, scale := range models.Scales(r) {
				ofPoint = append(ofPoint, Band{scale, multiples[i], 1})
			}
			bands = append(bands, slices.Repeat(ofPoint, result.Points())...)
		}
		return bands
	}
}

// Calibrated returns the band of value at as the runs size it, in place of the residuals that the models store.
func (h HeldOut) Calibrated(b Band, at int, coverage float64) Band {
	var scores []float64
	b.Factor = 1
	for run := range h.True.RawMatrix().Rows {
		truth, y := h.True.At(run, at), h.Predicted.At(run, at)
		b.Positive = b.Positive && truth >= 0
		deviation := h.Deviations.At(run, at)
		if score := math.Abs(b.Residual(truth, y)) / b.Deviation(y, deviation); score < math.Inf(1) {
			scores = append(scores, score)
		}
	}
	slices.Sort(scores)
	if len(scores) == 0 || scores[len(scores)-1] == 0 {
		return Band{Scale: b.Scale}
	}
	b.Factor = floats.Norm(scores, 2) / math.Sqrt(float64(len(scores)))
	b.Multiple = conformal.Quantile(scores, coverage) / b.Factor
	return b
}
