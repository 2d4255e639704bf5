package quantity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

func TestQuantiles(t *testing.T) {
	u := []float64{0, 0.5, 0.975, 1}
	for prior, want := range map[Prior][]float64{
		{Kind: Uniform, Low: -2, High: 2}:      {-2, 0, 1.9, 2},
		{Kind: LogUniform, Low: 1e-4, High: 1}: {1e-4, 1e-2, math.Pow(10, -0.1), 1},
		{Kind: Normal, Mean: 10, Std: 2}:       {10 - 2*8.209536, 10, 10 + 2*1.959964, 10 + 2*8.209536},
		{Kind: Constant, Mean: 7}:              {7, 7, 7, 7},
		{Kind: LogMatern, Mean: 10, Std: 2}:    {-8.209536, 0, 1.959964, 8.209536},
	} {
		prior.Dim = len(u)
		got := make([]float64, len(u))
		prior.Quantile(got, u)
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: got %v, want %v", prior.Kind, got, want)
		}
	}
}

func TestSlopeAndFromNormalMatchDifferencesOfTheQuantile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const dim = 5
		w, u := rapid.SliceOfN(rapid.Float64Range(-3, 3), dim, dim).Draw(t, "w"), make([]float64, dim)
		for j := range w {
			u[j] = distuv.UnitNormal.CDF(w[j])
		}
		for _, kind := range priorKinds {
			p := Prior{Kind: kind, Dim: dim, Mean: 3, Std: 0.5}
			p.Shape, p.Scale, p.Alpha, p.Beta, p.Mode = 2, 1, 2, 3, 1
			if p.IsBounded() {
				p.Low, p.High = 0.5, 2
			}
			x, slopes, want := make([]float64, dim), make([]float64, dim), make([]float64, dim)
			p.FromNormal(x, slopes, w)
			p.Quantile(want, u)
			if !floats.EqualApprox(x, want, 1e-12) {
				t.Fatalf("%s: x = %v, want %v", kind, x, want)
			}
			for j := 0; kind != Voronoi && j < dim; j++ {
				byU := fd.Derivative(func(v float64) float64 {
					p.Quantile(want, slices.Repeat([]float64{v}, dim))
					return want[j]
				}, u[j], &fd.Settings{Formula: fd.Central, Step: 1e-7})
				got, want := []float64{p.Slope(u[j]), slopes[j]}, []float64{byU, byU * distuv.UnitNormal.Prob(w[j])}
				if !floats.EqualApprox(got, want, 1e-6) {
					t.Fatalf("%s: the slopes in u and w are %v, want %v", kind, got, want)
				}
			}
		}
	})
}

func TestFarOutNormalsStayExactAndOtherPriorsInRange(t *testing.T) {
	w := []float64{-40, 40}
	for prior, want := range map[Prior][]float64{ // x, then the slopes
		{Kind: Normal, Mean: 1, Std: 2}:         {-79, 81, 2, 2},
		{Kind: Matern, Mean: 1, Std: 2}:         {-40, 40, 1, 1},
		{Kind: Uniform, Low: -0.1, High: 0.2}:   {-0.1, 0.2, 0, 0},
		{Kind: LogUniform, Low: 0.25, High: 10}: {0.25, 10, 0, 0},
	} {
		prior.Dim = len(w)
		got := make([]float64, 4)
		prior.FromNormal(got[:2], got[2:], w)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", prior.Kind, got, want)
		}
	}
}

func BenchmarkFromNormal(b *testing.B) {
	const dim = 1000
	x, slopes, w, rng := make([]float64, dim), make([]float64, dim), make([]float64, dim), rand.New(rand.NewPCG(1, 1))
	for j := range w {
		w[j] = rng.NormFloat64()
	}
	for _, kind := range []string{Uniform, LogUniform} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				Prior{Kind: kind, Dim: dim, Low: 0.5, High: 2}.FromNormal(x, slopes, w)
			}
		})
	}
}
