package linear

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/expect"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// normals returns n rows whose entry j has the given variance.
func normals(rng *rand.Rand, n int, variance []float64) *mat.Dense {
	u := mat.NewDense(n, len(variance), nil)
	u.Apply(func(_, j int, _ float64) float64 { return math.Sqrt(variance[j]) * rng.NormFloat64() }, u)
	return u
}

// scalarData is (12).
func scalarData(rng *rand.Rand, u *mat.Dense, f []float64, noise float64) []float64 {
	y := make([]float64, u.RawMatrix().Rows)
	for n := range y {
		y[n] = floats.Dot(u.RawRowView(n), f) + noise*rng.NormFloat64()
	}
	return y
}

// fieldData is (25).
func fieldData(rng *rand.Rand, u *mat.Dense, l []float64, noise float64) *mat.Dense {
	var y mat.Dense
	y.Apply(func(_, j int, u float64) float64 { return l[j]*u + noise*rng.NormFloat64() }, u)
	return &y
}

func TestEndToEndIsBayesRule(t *testing.T) {
	const modes, noise = 9, 0.02
	rng, prior := rand.New(rand.NewPCG(1, 2)), Matern(modes, 2, 1)
	for _, n := range []int{1, 5, modes, 30} {
		u := normals(rng, n, Matern(modes, 15, 0.75))
		y := scalarData(rng, u, sequence(modes, poisson), noise)

		// The precision is Λ⁻¹ + SᵀS/γ², and the mean is the covariance times SᵀY/γ².
		var covariance mat.Dense
		var moment, mean mat.VecDense
		covariance.Mul(u.T(), u)
		covariance.Scale(1/(noise*noise), &covariance)
		for j, variance := range prior {
			covariance.Set(j, j, covariance.At(j, j)+1/variance)
		}
		if err := covariance.Inverse(&covariance); err != nil {
			t.Fatal(err)
		}
		moment.MulVec(u.T(), mat.NewVecDense(n, y))
		mean.MulVec(&covariance, &moment)

		got := must(EndToEnd(u, y, prior, noise))
		for j := range modes {
			wantMean, wantVariance := mean.AtVec(j)/(noise*noise), covariance.At(j, j)
			if !expect.Near(got.Mean[j], wantMean, 1e-12) ||
				!expect.NearRelative(got.Variance[j], wantVariance, 1e-10) {
				t.Errorf("N = %d, mode %d: got N(%g, %g), want N(%g, %g)",
					n, j+1, got.Mean[j], got.Variance[j], wantMean, wantVariance)
			}
		}
	}
}

// If the truth is drawn from the prior, (truth − mean)/√variance is standard normal.
func TestPosteriorsAreCalibrated(t *testing.T) {
	const modes, noise, draws = 6, 0.05, 3000
	rng, prior, q := rand.New(rand.NewPCG(3, 4)), Matern(modes, 2, 1), Observables[0]
	scores := map[string][]float64{}
	for i := range draws {
		truth, u, j := normals(rng, 1, prior).RawRowView(0), normals(rng, 4, Matern(modes, 15, 0.75)), i%modes
		score := func(name string, p Posterior, truth float64) {
			scores[name] = append(scores[name], (truth-p.Mean[j])/math.Sqrt(p.Variance[j]))
		}
		score("end-to-end", must(EndToEnd(u, scalarData(rng, u, truth, noise), prior, noise)), truth[j])
		fullField := must(FullField(u, fieldData(rng, u, truth, noise), prior, noise))
		score("full-field", fullField.Observe(q), q.Coefficient(float64(j+1))*truth[j])
	}
	for name, z := range scores {
		mean, deviation := stat.MeanStdDev(z, nil)
		if !expect.Near(mean, 0, 4/math.Sqrt(draws)) || !expect.Near(deviation, 1, 4/math.Sqrt(2*draws)) {
			t.Errorf("%s: the scores have mean %.3f and deviation %.3f, want 0 and 1", name, mean, deviation)
		}
	}
}

func TestObservablesOfAParabola(t *testing.T) {
	// h = x(1 − x)/2 solves −h″ = 1, and the coefficients of 1 are those of the mean.
	h := sequence(MaxModes, func(j float64) float64 { return poisson(j) * Observables[2].Coefficient(j) })
	for i, want := range []float64{0.5 - x0, x0 * (1 - x0) / 2, 1.0 / 12} {
		if got := floats.Dot(h, sequence(len(h), Observables[i].Coefficient)); !expect.Near(got, want, 1e-8) {
			t.Errorf("%s = %.10f, want %.10f", Observables[i].Name, got, want)
		}
	}
}

func TestBadDataIsNamed(t *testing.T) {
	u, y, prior := mat.NewDense(2, 3, nil), []float64{0, 0}, []float64{1, 1, 1}
	failure := func(_ Posterior, err error) error { return err }
	ones := sequence(maxSystem+1, func(float64) float64 { return 1 })
	for want, err := range map[string]error{
		"2 inputs but 1 outputs":      failure(EndToEnd(u, y[:1], prior, 1)),
		"3 modes but the prior has 2": failure(EndToEnd(u, y, prior[:2], 1)),
		"must be at most 8192":        failure(EndToEnd(mat.NewDiagDense(len(ones), ones), ones, ones, 1)),
		"inputs are not finite": failure(EndToEnd(mat.NewDense(1, 3, []float64{0, math.NaN(), 0}),
			y[:1], prior, 1)),
		"but the outputs [3 2]":      failure(FullField(u, u.T(), prior, 1)),
		"variances must be positive": failure(FullField(u, u, []float64{1, 0, 1}, 1)),
		"the noise is NaN":           failure(FullField(u, u, prior, math.NaN())),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestOutputsThatAreNotFiniteAreRefused(t *testing.T) {
	u, y, prior := mat.NewDense(2, 1, []float64{1, 2}), []float64{1, math.NaN()}, []float64{1}
	if p, err := EndToEnd(u, y, prior, 1); err == nil {
		t.Errorf("EndToEnd returns %v", p)
	}
	if p, err := FullField(u, mat.NewDense(2, 1, y), prior, 1); err == nil {
		t.Errorf("FullField returns %v", p)
	}
}
