package calibration

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"fnmflow/analysis/response"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// Φ must differ between two points as the sum over the single readings does.
func TestPoolingKeepsTheLikelihood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		readings := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Measurement {
			value, noise := rapid.Float64Range(-5, 5).Draw(t, "value"), rapid.Float64Range(0.1, 3).Draw(t, "noise")
			return readingOf(rapid.IntRange(0, 2).Draw(t, "at"), value, noise)
		}), 1, 12).Draw(t, "readings")
		y, single, pooled := rapid.Float64Range(-5, 5).Draw(t, "y"), 0.0, 0.0
		for _, m := range readings {
			single += square((m.Value - y) / m.Noise)
		}
		for _, s := range seriesOf(readings) {
			pooled += square((s.readings[0].value-y)/s.readings[0].scale) + s.scatter
		}
		if !expect.Near(single, pooled, 1e-9*(1+single)) {
			t.Errorf("χ² is %g singly, and %g pooled", single, pooled)
		}
	})
}

// Over repeated small held-out sets, the next run's residual must have the variance that was fitted.
func TestFewHeldOutRunsWidenTheError(t *testing.T) {
	const sets, runs, k = 4000, 21, 3
	random, sum := rand.New(rand.NewPCG(1, 2)), 0.0
	noise := func(_, _ int, v float64) float64 { return v + random.NormFloat64() }
	for range sets {
		truth, y := mat.NewDense(runs+1, k, nil), mat.NewDense(runs+1, k, nil)
		y.Apply(noise, y)
		truth.Apply(noise, y)
		var readings []Measurement
		for i := range k {
			readings = append(readings, readingOf(i, truth.At(runs, i), 1e-6))
		}
		l, err := newLikelihood(readings, response.HeldOut{
			True:      truth.Slice(0, runs, 0, k).(*mat.Dense),
			Predicted: y.Slice(0, runs, 0, k).(*mat.Dense),
		})
		must(t, err)
		l.growth, l.unknowns = 0, 0 // which chance asks for in one set of a hundred
		observables := []quantity.Quantity{{Name: "y", Components: []int{k}}}
		s := exact{Value: func(y, x []float64) { copy(y, x) }}.Surrogate(observables, normal(k, 0, 1))
		model, err := s.NewMap(1)
		must(t, err)
		sum += 2 * l.newEvaluator(t.Context(), nil, s, model).misfit(nil, y.RawRowView(runs))
	}
	if mean := sum / sets; !expect.Near(mean, k, 0.2) { // four standard errors
		t.Errorf("χ² has the mean %.3f, want %d", mean, k)
	}
}
