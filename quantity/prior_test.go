package quantity

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/expect"
)

func maternPrior(dim int, lengthScale float64) Prior {
	return Prior{Kind: MaternKL, Column: "z", Dim: dim, Low: -1, High: 1, Field: "u", Mean: 3, LengthScale: lengthScale}
}

// The reference eigenpairs come from a 2000-point Gauss-Nyström discretisation of the integral operator.
func TestMaternEigenpairs(t *testing.T) {
	text, err := os.ReadFile("testdata/kl.json")
	if err != nil {
		t.Fatal(err)
	}
	var want struct {
		Eigenvalues []float64   `json:"mercer_eigenvalues"`
		Modes       [][]float64 `json:"mercer_modes"`
	}
	if err := json.Unmarshal(text, &want); err != nil {
		t.Fatal(err)
	}
	prior := maternPrior(len(want.Eigenvalues), 0.25)
	modes := prior.Expansion(UniformAxis("x", 33, 0, 1)).modes
	for j, weight := range prior.Weights() {
		if e := math.Abs(weight*weight/want.Eigenvalues[j] - 1); !(e < 1e-7) {
			t.Errorf("eigenvalue %d is off by %.2g", j+1, e)
		}
		if e := expect.MaxDifference(modes[j], want.Modes[j]); !(e < 1e-8) {
			t.Errorf("mode %d is off by %.2g", j+1, e)
		}
	}
}

// By Mercer's theorem the products of the modes add up to the kernel, which fails if any root is missed or found twice.
func TestModesAddUpToTheKernel(t *testing.T) {
	axis := Axis{Coordinates: []float64{0, 0.013, 0.4, 0.5, 0.97, 1}}
	for _, lengthScale := range []float64{0.05, 0.25, 5} {
		modes := maternPrior(MaxPriorDim, lengthScale).Expansion(axis).modes
		for i, x := range axis.Coordinates {
			for k, y := range axis.Coordinates {
				sum := 0.0
				for _, mode := range modes {
					sum += mode[i] * mode[k]
				}
				r := math.Sqrt(3) * math.Abs(x-y) / lengthScale
				if want := (1 + r) * math.Exp(-r); !expect.Near(sum, want, 1e-8) {
					t.Errorf("length scale %g: k(%g, %g) = %.12g, want %.12g", lengthScale, x, y, sum, want)
				}
			}
		}
	}
}

func TestDrawsAreUniformIndependentAndRepeatable(t *testing.T) {
	prior := maternPrior(4000, 0.25)
	draw := func(seed, index uint64) []float64 {
		z := make([]float64, prior.Dim)
		prior.Draw(z, seed, index)
		return z
	}
	z := draw(1, 2)
	if !slices.Equal(z, draw(1, 2)) {
		t.Error("the same seed and index gave different samples")
	}
	mean, variance := stat.MeanVariance(z, nil)
	inRange := slices.Min(z) >= -1 && slices.Max(z) <= 1
	if !inRange || !expect.Near(mean, 0, 0.04) || !expect.Near(variance, 1.0/3, 0.02) {
		t.Errorf("range [%g, %g], mean %g, variance %g", slices.Min(z), slices.Max(z), mean, variance)
	}
	for _, other := range [][]float64{draw(1, 3), draw(2, 2), draw(2, 1)} {
		if c := stat.Correlation(z, other, nil); !expect.Near(c, 0, 0.06) {
			t.Errorf("correlation with a neighbouring sample is %g", c)
		}
	}
}

func TestValidateNamesTheBadSetting(t *testing.T) {
	if err := maternPrior(20, 0.25).Validate(); err != nil {
		t.Error(err)
	}
	for want, prior := range map[string]Prior{
		`unknown kind "cauchy"`: {Kind: "cauchy"},
		"dimension 0":           maternPrior(0, 0.25),
		"dimension 10001":       maternPrior(MaxPriorDim+1, 0.25),
		"length scale 0":        maternPrior(2, 0),
		"empty range":           {Kind: MaternKL, Dim: 1},
	} {
		if err := prior.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkExpansionSetUp(b *testing.B) {
	for b.Loop() {
		maternPrior(1000, 0.25).Expansion(UniformAxis("x", 1025, 0, 1))
	}
}

func TestVoronoiMatricesHaveUniformEigenvaluesAndNoPreferredDirection(t *testing.T) {
	const draws, sites = 4000, 2
	prior, z := Prior{Kind: Voronoi, Dim: 5 * sites, Low: 1, High: 3}, make([]float64, 5*sites)
	means := make([]float64, len(z)+2) // of z, of the least eigenvalue and of a12²
	for index := range uint64(draws) {
		prior.Draw(z, 1, index)
		a11, a12, a22 := z[7], z[8], z[9]
		smallerEigenvalue := (a11+a22)/2 - math.Hypot((a11-a22)/2, a12)
		floats.AddScaled(means, 1.0/draws, slices.Concat(z, []float64{smallerEigenvalue, a12 * a12}))
	}
	if want := []float64{0.5, 0.5, 0.5, 0.5, 2, 0, 2, 2, 0, 2, 5.0 / 3, 1.0 / 12}; !expect.AllNear(means, want, 0.025) {
		t.Errorf("means = %.3f, want %.3f", means, want)
	}
}
