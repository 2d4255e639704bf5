package cell

import (
	"math"
	"slices"
	"testing"

	"fnmflow/quantity"
)

// columnsOf solves for z, and returns the problem's quantities and their values.
func columnsOf(t *testing.T, n int, z []float64) ([]quantity.Quantity, [][]float64) {
	t.Helper()
	coefficient := voronoi(n, z)
	s := solved(t, n, coefficient)
	effective := quantity.Quantity{Name: EffectiveColumn, Components: []int{2, 2}}
	return []quantity.Quantity{Prior().Quantity(), Coefficient(n), Corrector(n), effective},
		[][]float64{z, coefficient, s.corrector, s.effective}
}

// expectTrueSample checks that the columns are what the solver makes of the first.
func expectTrueSample(t *testing.T, name string, n int, columns [][]float64) {
	t.Helper()
	quantities, want := columnsOf(t, n, columns[0])
	for c, q := range quantities {
		if distance := relativeDistance(columns[c], want[c]); !(distance < 1e-5) {
			t.Errorf("%s, n = %d: %s is off by %.1e", name, n, q.Name, distance)
		}
	}
}

func TestSymmetriesMapSolutionsToSolutions(t *testing.T) {
	for _, n := range []int{15, 32} {
		quantities, sample := columnsOf(t, n, drawn(n))
		for _, symmetry := range Physics().Symmetries {
			image := make([][]float64, len(sample))
			for c, q := range quantities {
				transform, err := symmetry.Prepare(q)
				check(t, err)
				image[c] = make([]float64, q.Size())
				transform.Apply(image[c], sample[c])
			}
			if slices.Equal(image[0], sample[0]) {
				t.Errorf("%s leaves z as it is", symmetry.Name)
			}
			expectTrueSample(t, symmetry.Name, n, image)
		}
	}
}

func TestHomogeneityMapsSolutionsToSolutions(t *testing.T) {
	const n = 16
	h := Physics().Homogeneity
	for _, factor := range []float64{1e-20, 0.3, 1e20} {
		quantities, sample := columnsOf(t, n, drawn(0))
		check(t, Physics().ValidateOn(quantities...))
		if !h.Covers(quantities...) {
			t.Fatalf("the degrees %v do not cover %v", h.Degrees, quantities)
		}
		for c, q := range quantities {
			for i := range sample[c] {
				sample[c][i] *= math.Pow(factor, float64(h.Degrees[q.Name][i%q.Channels()]))
			}
		}
		expectTrueSample(t, "scaling", n, sample)
	}
}
