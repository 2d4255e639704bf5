package quantity

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
)

func designPoints(t *testing.T, kind string, n, dim int, seed uint64) []float64 {
	t.Helper()
	design, err := NewDesign(kind, n, dim, seed)
	if err != nil {
		t.Fatal(err)
	}
	points := make([]float64, n*dim)
	for i := range n {
		design(points[i*dim:][:dim], i)
	}
	return points
}

func TestAPointDependsOnTheSeedAndItsIndexAlone(t *testing.T) {
	for _, kind := range Designs {
		few := designPoints(t, kind, 10, 3, 1)
		if nested := slices.Equal(few, designPoints(t, kind, 99, 3, 1)[:30]); nested != (kind != LatinHypercube) {
			t.Errorf("%s: the first 10 of 99 points are those of 10: %v", kind, nested)
		}
		other := designPoints(t, kind, 10, 3, 2)
		if slices.ContainsFunc(few, func(u float64) bool { return slices.Contains(other, u) }) {
			t.Errorf("%s: two seeds share a coordinate", kind)
		}
	}
}

func TestALatinHypercubeFillsEveryStratum(t *testing.T) {
	const n, dim = 50, 4
	filled := map[[2]int]bool{}
	for i, u := range designPoints(t, LatinHypercube, n, dim, 1) {
		filled[[2]int{i % dim, int(u * n)}] = true
	}
	if len(filled) != n*dim {
		t.Errorf("%d of %d strata are filled", len(filled), n*dim)
	}
}

// Random points miss ∫ 8xyz = 1 by 0.02 on average.
func TestHaltonPointsIntegrateBetterThanRandomOnes(t *testing.T) {
	const n = 4096
	mean := 0.0
	for u := range slices.Chunk(designPoints(t, Halton, n, 3, 1), 3) {
		mean += 8 * floats.Prod(u) / n
	}
	if !expect.Near(mean, 1, 0.002) {
		t.Errorf("the integral is %g, want 1", mean)
	}
}

func TestDesignsPastTheirLimitsAreRefused(t *testing.T) {
	for _, c := range []struct {
		kind   string
		n, dim int
		want   string
	}{
		{"sobol", 1, 1, "the choices are random, latin-hypercube, halton"},
		{Halton, 1, 1001, "up to 1000 dimensions"},
		{LatinHypercube, 1e9, 1024, "up to 65536 points"},
	} {
		if _, err := NewDesign(c.kind, c.n, c.dim, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
