package quantity

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/expect"
)

// stretchedAxis returns n points on [0, length] whose spacing grows threefold.
func stretchedAxis(n int, length float64) Axis {
	stretch := func(s float64) float64 { return length * (s + s*s) / 2 }
	return Axis{Name: "x", Coordinates: tabulate(UniformAxis("x", n, 0, 1), stretch)}
}

func tabulate(axis Axis, f func(float64) float64) []float64 {
	values := make([]float64, axis.Len())
	for i, x := range axis.Coordinates {
		values[i] = f(x)
	}
	return values
}

func resample(from, to Axis, values []float64) []float64 {
	dst := make([]float64, to.Len())
	from.Resampler(to, Narrow).Apply(dst, values)
	return dst
}

func resamplingError(from, to Axis, f func(float64) float64) float64 {
	return expect.MaxDifference(resample(from, to, tabulate(from, f)), tabulate(to, f))
}

func TestPolynomialsAreReproduced(t *testing.T) {
	for n := 2; n < 10; n++ {
		degree := float64(min(n, Narrow) - 1)
		f := func(x float64) float64 { return math.Pow(x+0.3, degree) }
		if e := resamplingError(stretchedAxis(n, 1), UniformAxis("x", 41, 0, 1), f); !(e < 1e-13) {
			t.Errorf("%d points: error %.2g", n, e)
		}
	}
}

func TestPeriodicResamplingIsSixthOrder(t *testing.T) {
	f := func(x float64) float64 { return math.Sin(math.Pi*x + 1) }
	to := UniformAxis("x", 1000, -3, 5)
	coarse, fine := resamplingError(PeriodicAxis("x", 16, 2), to, f), resamplingError(PeriodicAxis("x", 32, 2), to, f)
	if order := math.Log2(coarse / fine); !expect.Near(order, 6, 0.1) {
		t.Errorf("order = %.2f (errors %.2g, %.2g), want 6", order, coarse, fine)
	}
}

func TestSharedPointsAreCopiedExactly(t *testing.T) {
	for _, axis := range []Axis{
		stretchedAxis(2, 1), stretchedAxis(11, 3), PeriodicAxis("x", 2, 1), PeriodicAxis("x", 7, 0.3),
	} {
		values := tabulate(axis, math.Exp)
		if got := resample(axis, axis, values); !slices.Equal(got, values) {
			t.Errorf("got %v, want %v", got, values)
		}
	}
}

func TestEndValuesAreHeld(t *testing.T) {
	got := resample(UniformAxis("x", 3, 0, 1), UniformAxis("x", 2, -1, 2), []float64{4, 9, 5})
	if !slices.Equal(got, []float64{4, 5}) {
		t.Errorf("got %v, want [4 5]", got)
	}
}

func TestInterpolationMatrixMatchesResampler(t *testing.T) {
	to := UniformAxis("x", 13, 0, 1)
	for _, from := range []Axis{stretchedAxis(3, 1), stretchedAxis(9, 1), PeriodicAxis("x", 3, 1)} {
		values := tabulate(from, math.Exp)
		var got mat.VecDense
		got.MulVec(mat.NewDense(to.Len(), from.Len(), from.Interpolation(to)), mat.NewVecDense(from.Len(), values))
		want := make([]float64, to.Len())
		from.Resampler(to, Wide).Apply(want, values)
		if !floats.EqualApprox(got.RawVector().Data, want, 1e-14) {
			t.Errorf("got %v, want %v", got.RawVector().Data, want)
		}
	}
}

func TestWideStencilsResolvePeaksWithoutAmplifyingNoise(t *testing.T) {
	from, to := UniformAxis("x", 33, 0, 1), UniformAxis("x", 129, 0, 1)
	peak := func(x float64) float64 { return math.Exp(-(x - 0.4) * (x - 0.4) / 0.005) }
	got := make([]float64, to.Len())
	from.Resampler(to, Wide).Apply(got, tabulate(from, peak))
	wide, narrow := expect.MaxDifference(got, tabulate(to, peak)), resamplingError(from, to, peak)
	if !(wide < narrow/5) {
		t.Errorf("error %.2g with wide stencils and %.2g with narrow ones", wide, narrow)
	}
	// 3.11 is the Lebesgue constant of six even points, which the ends need; that of sixteen is 513.
	if gain := mat.Norm(mat.NewDense(to.Len(), from.Len(), from.Interpolation(to)), math.Inf(1)); !(gain <= 3.11) {
		t.Errorf("noise can grow %.3g times", gain)
	}
}
