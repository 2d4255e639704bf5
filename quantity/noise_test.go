package quantity

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestRoundingNoiseCountsAsZeroInRelativeErrors(t *testing.T) {
	distances := []float64{0.1, 0.1, 0.1, 0.1}
	want := []float64{0.1, 0.1, 0.1, 0.1 / 3} // the mean size is 1
	for _, noise := range [][2]float64{{0, 0}, {1e-16, 3e-17}, {0, 1e-12}, {6e-8, 1e-16}} {
		got := RelativeErrors(distances, []float64{noise[0], 1, noise[1], 3})
		if !floats.EqualApprox(got, want, 1e-7) {
			t.Errorf("with the noise %v, errors = %v, want %v", noise, got, want)
		}
	}
}

func TestSmallTruthsThatAreNoNoiseKeepTheirRelativeErrors(t *testing.T) {
	for name, sizes := range map[string][]float64{
		"twenty decades": floats.LogSpan(make([]float64, 30), 1e-20, 1),
		"tiny units":     {1e-30, 2e-30, 5e-30},
		"one outlier":    append(floats.Span(make([]float64, 20), 1, 2), 1e20),
	} {
		if got := RelativeErrors(sizes, sizes); !slices.Equal(got, slices.Repeat([]float64{1}, len(sizes))) {
			t.Errorf("%s: errors = %v, want all 1", name, got)
		}
	}
}
