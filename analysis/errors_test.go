package analysis

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestNormMatchesIntegralsOnAStretchedGrid(t *testing.T) {
	x, y := quantity.UniformAxis("x", 401, 0, 1), quantity.PeriodicAxis("y", 16, 2*math.Pi)
	for i, c := range x.Coordinates {
		x.Coordinates[i] = 3 * c * c
	}
	var truth, prediction []float64
	for _, a := range x.Coordinates {
		for _, b := range y.Coordinates {
			truth, prediction = append(truth, a, math.Sin(b)), append(prediction, a+a*math.Cos(b), math.Sin(b))
		}
	}
	norm := quantity.NormOf(quantity.Quantity{Axes: []quantity.Axis{x, y}, Components: []int{2}})
	distance, size := norm.Compare(truth, prediction)
	if !expect.NearRelative(distance, math.Sqrt(9*math.Pi), 1e-4) ||
		!expect.NearRelative(size, math.Sqrt(21*math.Pi), 1e-4) {
		t.Errorf("distance, size = %v, %v; want √(9π), √(21π)", distance, size)
	}
}

func TestRelativeErrorsDoNotDependOnUnits(t *testing.T) {
	norm := quantity.NormOf(quantity.Quantity{Components: []int{2}})
	rapid.Check(t, func(t *rapid.T) {
		unit := math.Pow10(rapid.IntRange(-30, 30).Draw(t, "exponent"))
		distances, sizes := make([]float64, 2), make([]float64, 2)
		distances[0], sizes[0] = norm.Compare([]float64{3 * unit, 4 * unit}, []float64{3 * unit, 5 * unit})
		distances[1], sizes[1] = norm.Compare([]float64{0, 0}, []float64{0, unit})
		got := quantity.RelativeErrors(distances, sizes)
		if !expect.NearRelative(got[0], 0.2, 1e-12) || !expect.NearRelative(got[1], 0.4, 1e-12) {
			t.Fatalf("errors = %v, want 1/5 and, against the mean size, 2/5", got)
		}
	})
	if got := quantity.RelativeErrors([]float64{0, 2}, []float64{0, 0}); !slices.Equal(got, []float64{0, 2}) {
		t.Errorf("errors against an all-zero truth = %v, want the absolute ones", got)
	}
}

func TestMedianAndWorst(t *testing.T) {
	if median, worst := MedianAndWorst([]float64{5, 9, 1, 3, 2}); median != 3 || worst != 1 {
		t.Errorf("median, worst = %d, %d; want 3, 1", median, worst)
	}
}

func TestRateRecoversAPowerLaw(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.Float64Range(-1, 3).Draw(t, "rate")
		sizes := rapid.SliceOfNDistinct(rapid.IntRange(1, 1e4), 2, 6, rapid.ID).Draw(t, "sizes")
		var errors []float64
		for _, n := range sizes {
			errors = append(errors, 7*math.Pow(float64(n), -rate))
		}
		if got := Rate(append(sizes, 2e4, 3e4), append(errors, 0, math.NaN())); !expect.Near(got, rate, 1e-8) {
			t.Fatalf("rate = %v, want %v", got, rate)
		}
	})
	if got := Rate([]int{10}, []float64{1}); !math.IsNaN(got) {
		t.Errorf("rate from one size = %v, want NaN", got)
	}
}
