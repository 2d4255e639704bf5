package calibration

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// parabola measures x[0]² + tilt·x[0]³ + x[1]/10, and x[0]/1000 as a second observable.
func parabola(tilt float64) exact {
	return exact{
		Value: func(y, x []float64) { y[0], y[1] = x[0]*x[0]+tilt*x[0]*x[0]*x[0]+x[1]/10, x[0]/1000 },
		Slope: func(dx, dy, x []float64) {
			clear(dx)
			dx[0], dx[1] = dy[0]*(2*x[0]+3*tilt*x[0]*x[0])+dy[1]/1000, dy[0]/10
		},
	}
}

func TestTwoModesAreAnError(t *testing.T) {
	for seed := range uint64(6) {
		job := jobOf(parabola(0.1), normal(3, 0.5, 1), 2, nil, readingOf(0, 1.5, 0.01))
		job.Seed, job.Draws, job.Warmup, job.Surrogate.Space.Smooth = seed, 100, 100, seed%2 == 0
		if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "R-hat of x[0]") {
			t.Errorf("seed %d: got %v", seed, err)
		}
	}
}

func TestNegligibleModeTrapsNoChain(t *testing.T) {
	p := run(t, jobOf(parabola(0), normal(2, 0, 1), 2, nil, readingOf(0, 1, 0.01), readingOf(1, 1e-3, 2e-4)))
	if m := p.Marginals[0]; !expect.Near(m.Mean, 1, 0.02) {
		t.Errorf("got %+v", m)
	}
}

func TestFailuresOfTheModelHaveZeroDensity(t *testing.T) {
	job, half := jobOf(identity, normal(1, 0, 1), 1, nil, readingOf(0, 0, 1)), identity
	half.Value = func(y, x []float64) { y[0] = square(math.Sqrt(x[0])) }
	job.Surrogate = half.Surrogate(job.Surrogate.Observables, normal(1, 0, 1))
	expectMoments(t, run(t, job), []float64{1 / math.Sqrt(math.Pi)}, mat.NewDense(1, 1, []float64{0.5 - 1/math.Pi}))
}

func TestRefusals(t *testing.T) {
	bounded := quantity.Prior{Kind: quantity.Uniform, Column: "x", Dim: 1, High: 1}
	twice := linear(mat.NewDense(2, 1, []float64{1, 1}))
	broken, cliff, nowhere := identity, identity, jobOf(identity, bounded, 1, nil, readingOf(0, 0, 1))
	broken.Failure = errors.New("broken gradient")
	cliff.Value = func(y, x []float64) { y[0] = x[0] + 100*math.Floor(max(x[0], 0)) }
	undefined := exact{Value: func(y, _ []float64) { y[0] = math.NaN() }}
	nowhere.Surrogate = undefined.Surrogate(nowhere.Surrogate.Observables, bounded)
	few := jobOf(identity, bounded, 1, nil, readingOf(0, 0, 1))
	few.HeldOut.True = mat.NewDense(10, 1, nil)
	short := jobOf(identity, bounded, 1, nil, readingOf(0, 0, 1))
	short.Chains, short.Draws = 4, 100
	low := readingOf(0, 0.4, 0.01)
	for want, job := range map[string]Job{
		"is measured as 500 and fitted as": jobOf(identity, bounded, 1, nil, readingOf(0, 500, 0.01)),
		"is measured as 1.1 and fitted as": jobOf(identity, bounded, 1, nil, readingOf(0, 1.1, 0.01)),
		"for 2 observables):":              jobOf(twice, bounded, 2, nil, low, readingOf(1, 0.6, 0.01)),
		"into the tail of the prior, x":    jobOf(identity, normal(1, 0, 1), 1, nil, readingOf(0, 25.4, 0.01)),
		"scatter 14.1 times":               jobOf(identity, bounded, 1, nil, low, readingOf(0, 0.6, 0.01)),
		"diverged":                         jobOf(cliff, normal(1, 0, 1), 1, nil, readingOf(0, 0, 2)),
		"broken gradient":                  jobOf(broken, bounded, 1, nil, readingOf(0, 0.5, 1)),
		"no finite prediction":             nowhere,
		"at least 11 held-out runs":        few,
		"under 400; try --draws":           short,
	} {
		if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	job := jobOf(identity, normal(1, 0, 2.5), 1, nil, readingOf(0, 10, 0.01))
	job.HeldOut.OtherPrior = "x"
	got := strings.Join(run(t, job).Warnings, "\n")
	for _, want := range []string{"another prior", "4 standard deviations into the tail", "100% of the draws lie far"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
