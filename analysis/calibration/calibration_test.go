package calibration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

type exact = responsetest.Formula

func linear(a *mat.Dense) exact {
	vector := func(v []float64) *mat.VecDense { return mat.NewVecDense(len(v), v) }
	return exact{
		Value: func(y, x []float64) { vector(y).MulVec(a, vector(x)) },
		Slope: func(dx, dy, _ []float64) { vector(dx).MulVec(a.T(), vector(dy)) },
		Reach: 4,
	}
}

var identity = linear(mat.NewDense(1, 1, []float64{1}))

func normal(dim int, mean, deviation float64) quantity.Prior {
	return quantity.Prior{Kind: quantity.Normal, Column: "x", Dim: dim, Mean: mean, Std: deviation}
}

// readingOf is one of y[at].
func readingOf(at int, value, noise float64) Measurement {
	return Measurement{&Sensor{Name: fmt.Sprintf("y[%d]", at), At: []int{at}, Weights: []float64{1}}, value, noise}
}

// jobOf has held-out runs on which the solver is the formula, changed by solve unless that is nil. They come in pairs
// with opposite normal numbers, so that those show no chance trend.
func jobOf(
	f exact, prior quantity.Prior, width int,
	solve func(y []float64, normal func() float64), measurements ...Measurement,
) Job {
	const runs = 500
	job := Job{Measurements: measurements, Settings: Defaults, Threads: 1,
		HeldOut:   response.HeldOut{True: mat.NewDense(runs, width, nil), Predicted: mat.NewDense(runs, width, nil)},
		Surrogate: f.Surrogate([]quantity.Quantity{{Name: "y", Components: []int{width}}}, prior),
	}
	x := make([]float64, prior.Dim)
	for i := range runs {
		prior.Draw(x, 1, uint64(i/2))
		random := rand.New(rand.NewPCG(1, uint64(i/2)))
		f.Value(job.HeldOut.Predicted.RawRowView(i), x)
		job.HeldOut.True.SetRow(i, job.HeldOut.Predicted.RawRowView(i))
		if solve != nil {
			solve(job.HeldOut.True.RawRowView(i), func() float64 { return float64(i%2*2-1) * random.NormFloat64() })
		}
	}
	return job
}

func run(t *testing.T, job Job) *Posterior {
	t.Helper()
	p, err := Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// closedForm returns the posterior of a linear problem by the Kalman update, with a row for each reading. The model's
// error, of that mean and covariance, is shared by all readings of an observable.
func closedForm(
	a *mat.Dense, prior quantity.Prior, readings []Measurement, bias []float64, modelError mat.Symmetric,
) ([]float64, *mat.Dense) {
	n, variance := len(readings), prior.Std*prior.Std
	h, innovation := mat.NewDense(n, prior.Dim, nil), mat.NewVecDense(n, nil)
	for i, m := range readings {
		h.SetRow(i, a.RawRowView(m.At[0]))
		innovation.SetVec(i, m.Value-bias[m.At[0]]-prior.Mean*floats.Sum(h.RawRowView(i)))
	}
	var s, gain, covariance mat.Dense
	s.Mul(h, h.T())
	s.Apply(func(i, j int, v float64) float64 {
		v = variance*v + modelError.At(readings[i].At[0], readings[j].At[0])
		if i == j {
			v += readings[i].Noise * readings[i].Noise
		}
		return v
	}, &s)
	if err := gain.Solve(&s, h); err != nil {
		panic(err)
	}
	gain.Scale(variance, &gain)
	mean := mat.NewVecDense(prior.Dim, nil)
	mean.MulVec(gain.T(), innovation)
	floats.AddConst(prior.Mean, mean.RawVector().Data)
	covariance.Mul(gain.T(), h)
	covariance.Apply(func(i, j int, v float64) float64 {
		if i == j {
			v--
		}
		return -variance * v
	}, &covariance)
	return mean.RawVector().Data, &covariance
}

// expectMoments compares the means and covariances of the first few parameters, within four Monte Carlo errors.
func expectMoments(t *testing.T, p *Posterior, mean []float64, covariance mat.Matrix) {
	t.Helper()
	diagnoser, worst := mcmc.NewDiagnoser(p.Chains, p.Len()/p.Chains), 0.0
	standard := func(x []float64, j int) float64 { return (x[j] - mean[j]) / math.Sqrt(covariance.At(j, j)) }
	expect := func(name string, want float64, f func(x []float64) float64) {
		values := make([]float64, p.Len())
		for i := range values {
			values[i] = f(p.X.RawRowView(i))
		}
		mixing := diagnoser.Diagnose(values)
		got, deviation := stat.MeanStdDev(values, nil)
		worst = max(worst, math.Abs(got-want))
		if !expect.Near(got, want, 4*deviation/math.Sqrt(min(mixing.Bulk, mixing.Tail))) {
			t.Errorf("standardised %s is %.4f, want %.4f (%+v)", name, got, want, mixing)
		}
	}
	for i, m := range p.Marginals[:min(len(mean), 4)] {
		expect("mean of "+m.Name, 0, func(x []float64) float64 { return standard(x, i) })
		for j := range i + 1 {
			expect("covariance with "+m.Name, covariance.At(i, j)/math.Sqrt(covariance.At(i, i)*covariance.At(j, j)),
				func(x []float64) float64 { return standard(x, i) * standard(x, j) })
		}
	}
	t.Logf("standardised means and covariances differ by at most %.3f; %s", worst, p.Describe())
}

var matrix = mat.NewDense(4, 3, []float64{1, 2, 0, 1, 1.9, 0.3, 5, 5, 5, 0, -1, 2})

func TestLinearGaussianPosterior(t *testing.T) {
	prior := normal(3, 1, 2)
	for name, readings := range map[string][]Measurement{
		"noisy":           {readingOf(0, 3, 1), readingOf(1, 2, 2), readingOf(3, 1, 0.5), readingOf(2, 14, 3)},
		"thin and subset": {readingOf(1, 2, 1e-3), readingOf(0, 3, 1e-3)},
	} {
		t.Run(name, func(t *testing.T) {
			mean, covariance := closedForm(matrix, prior, readings, make([]float64, 4), mat.NewSymDense(4, nil))
			expectMoments(t, run(t, jobOf(linear(matrix), prior, 4, nil, readings...)), mean, covariance)
		})
	}
}

// Fifty readings of y[0] leave its model error as it is, and the errors' correlation lets y[0] − y[1] be known well.
// The solver has other slopes than the model, too.
func TestCorrelatedModelErrorDoesNotAverageAway(t *testing.T) {
	prior := normal(3, 1, 2)
	readings := []Measurement{readingOf(1, 2.5, 0.01), readingOf(3, 1, 0.05), readingOf(3, 1.1, 0.1)}
	for i := range 50 {
		readings = append(readings, readingOf(0, 3+0.1*math.Sin(float64(i)), 0.1))
	}
	job := jobOf(linear(matrix), prior, 4, func(y []float64, normal func() float64) {
		shared := 0.3 * normal()
		y[0], y[3] = 1.2*y[0], y[3]-0.3*y[1]
		floats.Add(y, []float64{0.5 + shared, shared + 0.02*normal(), 7, -0.2 - shared/2 + 0.1*normal()})
	}, readings...)
	var solver, residuals mat.Dense
	var modelError mat.SymDense
	trend := mat.NewDense(4, 4, []float64{1.2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -0.3, 0, 1})
	solver.Mul(trend, matrix)
	residuals.Mul(job.HeldOut.Predicted, trend.T())
	residuals.Sub(job.HeldOut.True, &residuals)
	stat.CovarianceMatrix(&modelError, &residuals, nil)
	mean, covariance := closedForm(&solver, prior, readings, []float64{0.5, 0, 7, -0.2}, &modelError)
	expectMoments(t, run(t, job), mean, covariance)
	job.Surrogate.Space.Smooth = false
	expectMoments(t, run(t, job), mean, covariance)
}

func TestThousandParametersRaiseNoFalseAlarm(t *testing.T) {
	prior, a := normal(1000, 0, 1), mat.NewDense(2, 1000, nil)
	readings := []Measurement{readingOf(0, 1, 1e-3), readingOf(1, 0.5, 1e-2)}
	a.Apply(func(i, j int, _ float64) float64 { return math.Cos(float64(i*j)) / float64(j+1) }, a)
	job := jobOf(linear(a), prior, 2, nil, readings...)
	job.Chains, job.Draws, job.Warmup = 4, 400, 150
	p := run(t, job)
	mean, covariance := closedForm(a, prior, readings, make([]float64, 2), mat.NewSymDense(2, nil))
	expectMoments(t, p, mean, covariance)
	if best := p.BestInformed(1)[0].Name; best != "x[0]" || len(p.Warnings) > 0 {
		t.Errorf("the best informed is %s, and the warnings are %q", best, p.Warnings)
	}
}

// The measurements are far finer than float32, whose rounding is then the model's whole error.
func TestRoundingLeavesTheStepAlone(t *testing.T) {
	rounded := linear(matrix)
	rounded.Value = func(y, x []float64) {
		linear(matrix).Value(y, x)
		for i := range y {
			y[i] = float64(float32(y[i]))
		}
	}
	p := run(t, jobOf(rounded, normal(3, 0, 1), 4, nil, readingOf(0, 3, 1e-12), readingOf(3, 1, 1e-12)))
	if size := p.Worst().Tail; !(float64(p.Evaluations) <= 30*size) {
		t.Errorf("%d evaluations gave %.0f effective draws", p.Evaluations, size)
	}
}

func TestDrawsDependOnTheSeedAndNotOnThreads(t *testing.T) {
	job := jobOf(linear(matrix), normal(3, 0, 1), 4, nil, readingOf(0, 3, 0.1))
	job.Draws = 200
	one := run(t, job)
	job.Threads = 3
	if three := run(t, job); !reflect.DeepEqual(one, three) {
		t.Error("the threads changed the posterior")
	}
	job.Seed++
	if mat.Equal(one.X, run(t, job).X) {
		t.Error("the seed changed nothing")
	}
}
