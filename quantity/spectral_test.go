package quantity

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
)

func TestSpectralFieldsHaveTheMaternCovariance(t *testing.T) {
	kernels := map[float64]func(r float64) float64{
		0.5: func(r float64) float64 { return math.Exp(-r) },
		1.5: func(r float64) float64 { return (1 + r) * math.Exp(-r) },
		2.5: func(r float64) float64 { return (1 + r + r*r/3) * math.Exp(-r) },
	}
	line, ring := UniformAxis("x", 6, 2, 3), PeriodicAxis("y", 12, 3)
	for _, axes := range [][]Axis{{line}, {ring}, {line, ring}, {UniformAxis("z", 4, -0.3, 0), line}} {
		for smoothness, kernel := range kernels {
			prior := Prior{Kind: Matern, Dim: 4000, Std: 2, LengthScale: 0.3, Smoothness: smoothness}
			modes, field := prior.Expansion(axes...).modes, Quantity{Axes: axes}
			positions, worst, tolerance := field.Positions(), 0.0, 0.02
			if smoothness < 1 {
				tolerance = 0.05 // the terms left out still count
			}
			for i := range field.Points() {
				for k := range i + 1 {
					covariance, distance := 0.0, 0.0
					for _, mode := range modes {
						covariance += mode[i] * mode[k]
					}
					for _, axis := range axes {
						step := math.Abs(positions[axis.Name][i] - positions[axis.Name][k])
						if axis.IsPeriodic() {
							step = min(step, axis.Period-step)
						}
						distance = math.Hypot(distance, step)
					}
					worst = max(worst, math.Abs(covariance/4-kernel(math.Sqrt(2*smoothness)*distance/0.3)))
				}
			}
			if !(worst < tolerance) {
				t.Errorf("%v, smoothness %g: the correlation is off by %.3f", field, smoothness, worst)
			}
		}
	}
}

func TestAFewTermsKeepTheVarianceAndNoGridChangesTheField(t *testing.T) {
	prior := Prior{Kind: Matern, Dim: 5, Std: 3, LengthScale: 0.2, Smoothness: 1.5}
	axis, variance := UniformAxis("x", 1001, 0, 1), 0.0
	for _, mode := range prior.Expansion(axis).modes {
		variance += floats.Dot(axis.Weights(), floats.MulTo(mode, mode, mode))
	}
	if !expect.Near(variance, 9, 1e-4) {
		t.Errorf("the mean variance is %g, want 9", variance)
	}

	z, fine, coarse := []float64{1, -2, 0.5, 0.3, 1}, make([]float64, 1001), make([]float64, 3)
	prior.Expansion(axis).Apply(fine, z)
	prior.Kind = LogMatern
	prior.Expansion(Axis{Coordinates: []float64{0, 0.1, 1}}).Apply(coarse, z)
	want := []float64{math.Exp(fine[0]), math.Exp(fine[100]), math.Exp(fine[1000])}
	if !floats.EqualApprox(coarse, want, 1e-12) {
		t.Errorf("got %v, want %v", coarse, want)
	}
}
