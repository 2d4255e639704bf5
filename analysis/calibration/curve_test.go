package calibration

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/response"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

var repetitions = flag.Int("repetitions", 12, "measured curves in the test of coverage")

// The curves of these tests have so many points on [0, 1].
const curvePoints = 41

// shapes has a column for each function of time.
func shapes(functions ...func(t float64) float64) *mat.Dense {
	a := mat.NewDense(curvePoints, len(functions), nil)
	a.Apply(func(i, j int, _ float64) float64 { return functions[j](float64(i) / (curvePoints - 1)) }, a)
	return a
}

func cosine(k float64) func(float64) float64 {
	return func(t float64) float64 { return math.Cos(k * t) }
}

// trace returns n readings of a curve, between its points, with the noise that draw gives and the stated one.
func trace(y []float64, n int, draw func() float64, stated float64) (readings []Measurement) {
	for i := range n {
		t := (float64(i) + 0.3) / float64(n)
		left, share := math.Modf(t * (curvePoints - 1))
		s := &Sensor{
			Name: fmt.Sprint("y@", t), Curve: "y", Directions: []string{"t"}, Place: []float64{t},
			At: []int{int(left), int(left) + 1}, Weights: []float64{1 - share, share},
		}
		readings = append(readings, Measurement{s, s.read(y) + draw(), stated})
	}
	return readings
}

func normals(seed uint64, deviation float64) func() float64 {
	random := rand.New(rand.NewPCG(seed, 7))
	return func() float64 { return deviation * random.NormFloat64() }
}

func times(a mat.Matrix, x ...float64) []float64 {
	var y mat.VecDense
	y.MulVec(a, mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

// regression returns the posterior of x under a standard normal prior, given readings of a·x with one noise, and the
// logarithm of their evidence.
func regression(a *mat.Dense, readings []Measurement, noise float64) (mean []float64, _ *mat.Dense, evidence float64) {
	_, dim := a.Dims()
	h, measured := mat.NewDense(len(readings), dim, nil), make([]float64, len(readings))
	for i, m := range readings {
		measured[i] = m.Value / noise
		for j := range dim {
			h.Set(i, j, m.read(mat.Col(nil, j, a))/noise)
		}
	}
	var precision, covariance mat.Dense
	precision.Mul(h.T(), h)
	for j := range dim {
		precision.Set(j, j, precision.At(j, j)+1)
	}
	if err := covariance.Inverse(&precision); err != nil {
		panic(err)
	}
	pull := times(h.T(), measured...)
	mean = times(&covariance, pull...)
	misfit := floats.Dot(measured, measured) - floats.Dot(pull, mean) + math.Log(mat.Det(&precision))
	return mean, &covariance, -misfit/2 - float64(len(readings))*math.Log(noise)
}

// The solver adds two random waves to the model, which a thousand readings must not average away. One is nearly the
// effect of x[1]. To the closed form, their amplitudes are two more parameters.
func TestACurveWithCorrelatedModelErrorMatchesTheClosedForm(t *testing.T) {
	const noise, size = 0.05, 0.1
	wave := func(k float64) func(float64) float64 { return func(t float64) float64 { return size * math.Cos(k*t) } }
	model, solver := shapes(cosine(1), cosine(5)), shapes(cosine(1), cosine(5), wave(5.01), wave(1.01))
	readings := trace(times(solver, 0.7, -1, 1, -0.5), 1000, normals(1, noise), noise)
	job := jobOf(linear(model), normal(2, 0, 1), curvePoints, func(y []float64, normal func() float64) {
		floats.Add(y, times(solver, 0, 0, normal(), normal()))
	}, readings...)
	mean, covariance, _ := regression(solver, readings, noise)
	_, naive, _ := regression(model, readings, noise)
	for j, m := range run(t, job).Marginals {
		want := math.Sqrt(covariance.At(j, j))
		t.Logf("%s: %.4f ± %.4f, exactly %.4f ± %.4f, and without the model's error ± %.4f",
			m.Name, m.Mean, m.Deviation, mean[j], want, math.Sqrt(naive.At(j, j)))
		// 250 independent runs know a deviation to 4.5%.
		if !expect.Near(m.Mean, mean[j], 0.25*want) || !expect.Near(m.Deviation, want, 0.13*want) {
			t.Errorf("%s is %g ± %g, want %g ± %g", m.Name, m.Mean, m.Deviation, mean[j], want)
		}
	}
}

// The exact posterior is a mixture over the noise, by quadrature in its logarithm.
func TestAnUnknownNoiseMatchesQuadrature(t *testing.T) {
	a := shapes(cosine(1), cosine(5))
	for _, n := range []int{8, 1000} {
		readings := trace(times(a, 0.7, -1), n, normals(2, 0.05), 0)
		p := run(t, jobOf(linear(a), normal(2, 0, 1), curvePoints, nil, readings...))
		_, _, reference := regression(a, readings, 0.05)
		var total, noise, mean, squares float64
		for logNoise := -6.0; logNoise < 1; logNoise += 0.02 {
			x, covariance, evidence := regression(a, readings, math.Exp(logNoise))
			weight := math.Exp(evidence - reference - square((logNoise-math.Log(usualNoise))/noiseDoubt)/2)
			total += weight
			noise += weight * math.Exp(logNoise)
			mean += weight * x[0]
			squares += weight * (x[0]*x[0] + covariance.At(0, 0))
		}
		noise, mean = noise/total, mean/total
		deviation, got, m := math.Sqrt(squares/total-mean*mean), p.Noises[0], p.Marginals[0]
		t.Logf("%d readings: noise %.4f, exactly %.4f; x[0] = %.4f ± %.4f, exactly %.4f ± %.4f",
			n, got.Mean, noise, m.Mean, m.Deviation, mean, deviation)
		if !expect.Near(got.Mean, noise, 0.1*got.Deviation) || !expect.Near(m.Mean, mean, 0.1*deviation) ||
			!expect.Near(m.Deviation, deviation, 0.07*deviation) {
			t.Errorf("%d readings give the noise %+v and %+v", n, got, m)
		}
	}
}

// ringing is a damped oscillation. Its model errs by six waves, and far more where x[0] is large.
func ringing(runs int, random *rand.Rand) (job Job, solve func(x []float64) []float64) {
	value := func(y, x []float64) {
		for i := range y {
			t := float64(i) / (curvePoints - 1)
			y[i] = math.Exp(-(2+0.3*x[0])*t) * math.Sin((9+0.5*x[1])*t)
		}
	}
	f := exact{Value: value, Slope: func(dx, dy, x []float64) {
		clear(dx)
		for i, d := range dy {
			t := float64(i) / (curvePoints - 1)
			sin, cos := math.Sincos((9 + 0.5*x[1]) * t)
			decay := d * t * math.Exp(-(2+0.3*x[0])*t)
			dx[0] -= 0.3 * decay * sin
			dx[1] += 0.5 * decay * cos
		}
	}}
	waves := shapes(cosine(0), cosine(3), cosine(6), cosine(9), cosine(12), cosine(15))
	solve = func(x []float64) []float64 {
		y, amplitudes := make([]float64, curvePoints), make([]float64, 6)
		for k := range amplitudes {
			amplitudes[k] = 0.002 * math.Exp(0.7*x[0]) * math.Sin(float64(7+3*k)*x[0]+float64(23-2*k)*x[1])
		}
		value(y, x)
		floats.Add(y, times(waves, amplitudes...))
		return y
	}
	job = Job{Settings: Defaults, Threads: 1,
		Surrogate: f.Surrogate([]quantity.Quantity{{Name: "y", Components: []int{curvePoints}}}, normal(2, 0, 1)),
		HeldOut: response.HeldOut{
			True: mat.NewDense(runs, curvePoints, nil), Predicted: mat.NewDense(runs, curvePoints, nil),
		},
	}
	for i := range runs {
		x := []float64{random.NormFloat64(), random.NormFloat64()}
		value(job.HeldOut.Predicted.RawRowView(i), x)
		job.HeldOut.True.SetRow(i, solve(x))
	}
	return job, solve
}

// noises of the deviation 1 are made for each trace of 1000 readings.
var noises = map[string]func(*rand.Rand) func() float64{
	"white": func(random *rand.Rand) func() float64 { return random.NormFloat64 },
	"filtered": func(random *rand.Rand) func() float64 {
		last := random.NormFloat64()
		return func() float64 {
			last = 0.8*last + 0.6*random.NormFloat64()
			return last
		}
	},
	"humming": func(random *rand.Rand) func() float64 { // a wave of 1 to 8 periods, which the solver lacks
		phase, step := 2*math.Pi*random.Float64(), 2*math.Pi*(1+7*random.Float64())/1000
		return func() float64 {
			phase += step
			return 0.6*math.Sqrt2*math.Sin(phase) + 0.8*random.NormFloat64()
		}
	},
}

// Each repetition has its own truth, held-out runs and noise, which is unknown.
func TestIntervalsFromACurveCoverTheTruth(t *testing.T) {
	for name, newNoise := range noises {
		var covered, noisesCovered, refused, widths float64
		for seed := range uint64(*repetitions) {
			random := rand.New(rand.NewPCG(seed, 3))
			job, solve := ringing(60, random)
			truth := []float64{random.NormFloat64(), random.NormFloat64()}
			noise := newNoise(random)
			job.Measurements = trace(solve(truth), 1000, func() float64 { return 0.01 * noise() }, 0)
			job.Chains, job.Draws, job.Warmup, job.Seed = 4, 400, 150, seed
			p, err := Run(t.Context(), job)
			if err != nil {
				t.Log(err)
				refused++
				continue
			}
			for j, m := range p.Marginals {
				widths += m.Deviation / 2
				if m.Low <= truth[j] && truth[j] <= m.High {
					covered += 0.5
				}
			}
			if expect.Near(p.Noises[0].Mean, 0.01, 0.002) {
				noisesCovered++
			}
		}
		n := float64(*repetitions)
		t.Logf("%s noise: 90%% intervals cover %.1f%% of the truths, with a mean deviation of %.3f; "+
			"%.0f noises are within a fifth, and %.0f of %.0f curves refused",
			name, 100*covered/(n-refused), widths/(n-refused), noisesCovered, refused, n)
		if !(covered/n >= 0.9-2*math.Sqrt(0.09/n) && widths/n < 0.1 && noisesCovered >= 0.8*n) {
			t.Errorf("%s noise: the intervals are wrong", name)
		}
	}
}

func TestGradientOfTheUnknowns(t *testing.T) {
	job, solve := ringing(60, rand.New(rand.NewPCG(1, 3)))
	y := solve([]float64{0.5, -0.3})
	readings := append(trace(y, 200, normals(1, 0.01), 0),
		readingOf(3, y[3], 0.002), readingOf(9, y[9]+0.01, 0), readingOf(9, y[9]-0.02, 0))
	l, err := newLikelihood(readings, job.HeldOut)
	must(t, err)
	model, err := job.Surrogate.NewMap(1)
	must(t, err)
	if l.unknowns != 3 {
		t.Fatalf("%d unknowns, want two noises and the size of the model's error", l.unknowns)
	}
	e := l.newEvaluator(t.Context(), nil, job.Surrogate, model)
	w, got := []float64{0.4, -0.2, 0.3, -1, 0.8}, [5]float64{}
	e.misfit(got[:], w)
	misfit := func(w []float64) float64 { return e.misfit(nil, w) }
	want := fd.Gradient(nil, misfit, w, &fd.Settings{Formula: fd.Central})
	for j := range w {
		if !expect.Near(got[j], want[j], 1e-5*(1+math.Abs(want[j]))) {
			t.Errorf("the gradient is %v, want %v", got, want)
		}
	}
}

// A choice scales the curve, so each value's evidence is that of a regression.
func TestACurveGivesAChoiceItsExactProbability(t *testing.T) {
	gains, a := []float64{1, 2, -0.5}, shapes(cosine(1), cosine(5))
	readings := trace(times(a, 1.2, -1), 300, normals(3, 0.05), 0)
	job := jobOf(linear(a), normal(2, 0, 1), curvePoints, nil, readings...)
	values := []quantity.NamedNumber{{Name: "a", Value: 1}, {Name: "b", Value: 1}, {Name: "c", Value: 1}}
	f := exact{Value: func(y, x []float64) {
		for i := range y {
			y[i] = gains[int(x[2])] * floats.Dot(a.RawRowView(i), x[:2])
		}
	}}
	job.Surrogate = f.Surrogate(job.Surrogate.Observables, normal(2, 0, 1),
		quantity.Prior{Kind: quantity.Choice, Column: "gain", Dim: 1, Values: quantity.ListOf(values...)})
	evidences := make([]float64, len(gains))
	for i, gain := range gains {
		var scaled mat.Dense
		scaled.Scale(gain, a)
		_, _, evidences[i] = regression(&scaled, readings, 0.05)
	}
	for _, l := range run(t, job).Marginals[2].Levels {
		want := math.Exp(evidences[l.Value[0]-'a'] - floats.LogSumExp(evidences))
		t.Logf("P(%s) = %v, exactly %.3f", l.Value, l, want)
		if !expect.Near(l.Probability, want, min(0.04, 4*l.Error)) {
			t.Errorf("P(%s) = %v, want %.3f", l.Value, l, want)
		}
	}
}

// What is left of readings without noise is smooth, and yet they are no less independent than was stated.
func TestACurveThatIsBetterThanStatedKeepsItsNoise(t *testing.T) {
	a := shapes(cosine(1), cosine(5))
	y := times(shapes(cosine(1), cosine(5), cosine(20)), 0.7, -1, 0.001)
	readings := trace(y, 300, func() float64 { return 0 }, 0.05)
	mean, covariance, _ := regression(a, readings, 0.05)
	m := run(t, jobOf(linear(a), normal(2, 0, 1), curvePoints, nil, readings...)).Marginals[0]
	if want := math.Sqrt(covariance.At(0, 0)); !expect.Near(m.Mean, mean[0], 0.1*want) ||
		!expect.Near(m.Deviation, want, 0.07*want) {
		t.Errorf("got %g ± %g, want %g ± %g", m.Mean, m.Deviation, mean[0], want)
	}
}

func TestUninformedParametersGetTheirReasons(t *testing.T) {
	a := mat.NewDense(4, 7, nil) // x[0] is measured, x[1] to x[3] only as a sum, and x[6] not at all
	a.SetRow(0, []float64{1, 0, 0, 0, 0, 0, 0})
	a.SetRow(1, []float64{0, 1, 3, 3, 0, 0, 0})
	a.Set(2, 4, 1)
	a.Set(3, 5, 1)
	job := jobOf(linear(a), normal(7, 0, 1), 4, func(y []float64, normal func() float64) { y[3] += 2.5 * normal() },
		readingOf(0, 0, 0.1), readingOf(1, 0, 0.1), readingOf(2, 0, 5), readingOf(3, 0, 0.1))
	for j, m := range run(t, job).Marginals {
		want := []string{"", confounded, "", "", hiddenByNoise, hiddenByModel, insensitive}[j]
		if m.Uninformed != want {
			t.Errorf("%s: got %q, want %q", m.Name, m.Uninformed, want)
		}
	}
}

func TestWhatACurveCannotTellIsRefused(t *testing.T) {
	a := shapes(cosine(1), cosine(5))
	y := times(a, 0.7, -1)
	offset := func() float64 { return 273 }
	for want, readings := range map[string][]Measurement{
		"they would need a noise of":        trace(times(a, 700, -1000), 300, normals(1, 50), 0),
		"does not explain the readings of":  trace(y, 300, offset, 0),
		"300 readings of y scatter 9.":      trace(y, 300, normals(1, 0.1), 0.01),
		"its noise cannot be estimated":     {readingOf(0, 1, 0)},
		"readings of y[0] do not scatter":   {readingOf(0, 1, 0), readingOf(0, 1, 0)},
		"too small or too large to be squa": trace(y, 300, normals(1, 0.1), 1e-200),
	} {
		job := jobOf(linear(a), normal(2, 0, 1), curvePoints, nil, readings...)
		job.Chains, job.Draws = 4, 300
		if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	p := run(t, jobOf(linear(a), normal(2, 0, 1), curvePoints, nil, trace(y, 300, normals(1, 0.02), 0.01)...))
	if !expect.Near(p.Noises[0].Mean, 0.02, 0.002) || !strings.Contains(strings.Join(p.Warnings, ""), "in its place") {
		t.Errorf("an understated noise gives %+v and %q", p.Noises, p.Warnings)
	}
}
