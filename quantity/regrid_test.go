package quantity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
)

// regridError returns the largest difference between want and what a regridder makes of f.
func regridError(between func(from, to Quantity) Regridder, from, to Axis, f, want func(float64) float64) float64 {
	got := between(Quantity{Axes: []Axis{from}}, Quantity{Axes: []Axis{to}}).Apply(tabulate(from, f))
	if floats.HasNaN(got) {
		return math.NaN()
	}
	return expect.MaxDifference(got, tabulate(to, want))
}

func cosine(k int) func(float64) float64 {
	return func(x float64) float64 { return math.Cos(2*math.Pi*float64(k)*x + 0.3) }
}

func TestResolvedWavesAreInterpolatedExactly(t *testing.T) {
	uneven := stretchedAxis(23, 0.9)
	uneven.Period = 1
	for _, from := range []Axis{PeriodicAxis("x", 15, 1), shifted(PeriodicAxis("x", 16, 1), -0.4)} {
		for _, to := range []Axis{PeriodicAxis("x", 45, 1), PeriodicAxis("x", 4, 1), uneven} {
			for k := range 8 {
				if e := regridError(Interpolating, from, to, cosine(k), cosine(k)); !(e < 1e-13) {
					t.Errorf("wavenumber %d from %d to %d points: error %.2g", k, from.Len(), to.Len(), e)
				}
			}
		}
	}
	from, to := PeriodicAxis("x", 2000, 1), PeriodicAxis("x", 2101, 1)
	if e := regridError(Interpolating, from, to, cosine(500), cosine(500)); !(e < 1e-6) {
		t.Errorf("on long axes the error is %.2g", e)
	}
}

func TestAPeriodicFilterCutsOffTheSeries(t *testing.T) {
	from := PeriodicAxis("x", 64, 1)
	for _, to := range []Axis{PeriodicAxis("x", 15, 1), shifted(PeriodicAxis("x", 51, 1), 0.01)} {
		for k := range 32 {
			want := cosine(k)
			if 2*k > to.Len() {
				want = func(float64) float64 { return 0 }
			}
			if e := regridError(Filtering, from, to, cosine(k), want); !(e < 1e-12) {
				t.Errorf("wavenumber %d on %d points: error %.2g", k, to.Len(), e)
			}
		}
	}
}

func TestAFilterKeepsPolynomialsAndRemovesALaminate(t *testing.T) {
	quintic := func(x float64) float64 { return math.Pow(x-0.3, 5) }
	laminated := func(x float64) float64 { return quintic(x) + math.Cos(2*math.Pi*64*x) }
	for _, from := range []Axis{UniformAxis("x", 513, 0, 1), stretchedAxis(700, 1)} {
		for _, to := range []Axis{UniformAxis("x", 17, 0, 1), stretchedAxis(12, 1)} {
			if e := regridError(Filtering, from, to, quintic, quintic); !(e < 1e-13) {
				t.Errorf("from %d to %d points, a polynomial moves by %.2g", from.Len(), to.Len(), e)
			}
			// Sampling would leave all of it. A best fit leaves a little at the ends.
			if e := regridError(Filtering, from, to, laminated, quintic); !(e < 0.1) {
				t.Errorf("from %d to %d points, %.2g of the laminate is left", from.Len(), to.Len(), e)
			}
		}
	}
	if e := regridError(Filtering, stretchedAxis(20, 1), UniformAxis("x", 20, 0, 1), quintic, quintic); !(e < 1e-13) {
		t.Errorf("where each grid is the finer in one part, a polynomial moves by %.2g", e)
	}
}

func TestAFilterHasItsTranspose(t *testing.T) {
	from := Quantity{Axes: []Axis{stretchedAxis(20, 1), PeriodicAxis("y", 12, 1)}, Components: []int{2}}
	to := Quantity{Axes: []Axis{UniformAxis("x", 17, 0, 1), PeriodicAxis("y", 5, 1)}, Components: []int{2}}
	rng, samples := rand.New(rand.NewPCG(1, 1)), NewSamples([]Quantity{from, to})
	for _, sample := range samples {
		for i := range sample {
			sample[i] = rng.NormFloat64()
		}
	}
	filter := Filtering(from, to)
	forward := floats.Dot(filter.Apply(samples[0]), samples[1])
	if backward := floats.Dot(samples[0], filter.Transpose(samples[1])); !expect.Near(forward, backward, 1e-12) {
		t.Errorf("y·Ax = %v, but x·Aᵀy = %v", forward, backward)
	}
}

func TestARefinedAxisKeepsItsPoints(t *testing.T) {
	axis := Axis{Coordinates: []float64{0, 3, 9}}
	if got := axis.Refined(UniformAxis("x", 6, 0, 9)).Coordinates; !slices.Equal(got, []float64{0, 1, 2, 3, 5, 7, 9}) {
		t.Errorf("with ends: %v", got)
	}
	axis.Period = 10
	if got := axis.Refined(PeriodicAxis("x", 6, 10)).Coordinates; !slices.Equal(got, []float64{0, 1.5, 3, 6, 9, 9.5}) {
		t.Errorf("periodic: %v", got)
	}
}
