package fnm_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// A law gives x and y from numbers that are uniform on [0, 1].
type law struct {
	x, y quantity.Quantity
	of   func(u []float64) (x, y []float64)
}

func vectorOf(name string, size int) quantity.Quantity {
	return quantity.Quantity{Name: name, Components: []int{size}}
}

func lineOf(name string, points int) quantity.Quantity {
	return quantity.Quantity{Name: name, Axes: []quantity.Axis{quantity.UniformAxis("s", points, 0, 1)}}
}

// along returns the values of f on a line of points.
func along(points int, f func(s float64) float64) []float64 {
	values := floats.Span(make([]float64, points), 0, 1)
	for i, s := range values {
		values[i] = f(s)
	}
	return values
}

// row returns the same sample for the same number. Training takes numbers from 0, and tests from fresh on.
func (l law) row(number int) (x, y []float64) {
	rng, u := rand.New(rand.NewPCG(7, uint64(number))), make([]float64, l.x.Size()+2)
	for i := range u {
		u[i] = rng.Float64()
	}
	return l.of(u)
}

const fresh = 1 << 20

// learned returns a small model of the law, saved and loaded again.
func (l law) learned(t *testing.T, kind string, rows int, options ...string) *fnm.Model {
	t.Helper()
	s := fnm.Settings{Kind: kind, Inputs: []string{"x"}, Outputs: []string{"y"}, Threads: 1}
	if options != nil {
		s.Options = map[string]string{options[0]: options[1]}
	}
	if kind != fnm.GaussianProcess {
		s.Width, s.Steps = 16, 600
	}
	if kind == fnm.Polynomial {
		s.Weight = fnm.FixedWeight
	}
	declare := func(h *artifacts.Header) { h.Columns = artifacts.ExactColumnsOf(l.x, l.y) }
	data := someRows(t, 0, rows, declare, func(i int) [][]float64 {
		x, y := l.row(i)
		return [][]float64{x, y}
	})
	path := filepath.Join(t.TempDir(), "model.arrow")
	must(0, trainedOn(t, s, data).Save(path, artifacts.Provenance{}))
	return must(fnm.Load(path))
}

// tried returns the predictions and the truth of fresh rows, one after another.
func (l law) tried(m *fnm.Model) (got, want []float64) {
	var inputs []float64
	for i := range 200 {
		x, y := l.row(fresh + i)
		inputs, want = append(inputs, x...), append(want, y...)
	}
	p := must(m.NewPredictor(fnm.Options{Inputs: []quantity.Quantity{l.x}, Outputs: []quantity.Quantity{l.y}}))
	defer p.Close()
	got = make([]float64, len(want))
	must(0, p.Predict([][]float64{got}, [][]float64{inputs}))
	return got, want
}

// meanRelativeError returns the mean over fresh rows, so that each decade counts alike.
func (l law) meanRelativeError(m *fnm.Model) float64 {
	got, want := l.tried(m)
	var errors []float64
	for i, size := 0, l.y.Size(); i < len(got); i += size {
		errors = append(errors, relativeError(got[i:i+size], want[i:i+size]))
	}
	return stat.Mean(errors, nil)
}

// errorOverSpread returns the root mean square error of fresh rows over their standard deviation.
func (l law) errorOverSpread(m *fnm.Model) float64 {
	got, want := l.tried(m)
	return floats.Distance(got, want, 2) / math.Sqrt(float64(len(want))) / stat.PopStdDev(want, nil)
}

func tenTo(x float64) float64 { return math.Pow(10, x) }

func scalarLaw(inputs int, of func(u []float64) (x []float64, y float64)) law {
	return law{vectorOf("x", inputs), vectorOf("y", 1), func(u []float64) ([]float64, []float64) {
		x, y := of(u)
		return x, []float64{y}
	}}
}

var lawsOverDecades = map[string]law{
	"an input": scalarLaw(2, func(u []float64) ([]float64, float64) {
		return []float64{tenTo(1 + 5*u[0]), u[1]}, 3 + math.Sin(4*u[0]) + u[1]
	}),
	"an input through zero": scalarLaw(1, func(u []float64) ([]float64, float64) {
		return []float64{math.Sinh(24*u[0] - 12)}, 2 + u[0]
	}),
	"an output": scalarLaw(2, func(u []float64) ([]float64, float64) { return u[:2], tenTo(u[1] - 8*u[0]) }),
	"a negative power law": scalarLaw(2, func(u []float64) ([]float64, float64) {
		x := []float64{-tenTo(-9 + 4*u[0]), tenTo(3 * u[1])}
		return x, x[0] / math.Sqrt(x[1])
	}),
	"an input field": {lineOf("x", 9), vectorOf("y", 1), func(u []float64) (x, y []float64) {
		return along(9, func(s float64) float64 { return tenTo(-6*u[0] - 2*u[1]*s) }), []float64{1 + u[0] + u[1]}
	}},
	"an output field": decay(9),
	"a field that ends at a rounded zero": {vectorOf("x", 2), lineOf("y", 33), func(u []float64) (x, y []float64) {
		return u[:2], along(33, func(s float64) float64 { return tenTo(4*u[0]) * (1 + u[1]*s) * math.Cos(math.Pi/2*s) })
	}},
	"a field through zero": {vectorOf("x", 2), lineOf("y", 9), func(u []float64) (x, y []float64) {
		load := tenTo(5 * u[0])
		return []float64{load, u[1]}, along(9, func(s float64) float64 { return load * load * math.Sin((4+u[1])*s) })
	}},
}

func decay(points int) law {
	return law{vectorOf("x", 2), lineOf("y", points), func(u []float64) (x, y []float64) {
		return u[:2], along(points, func(s float64) float64 { return tenTo(-6*u[0] - (4+u[1])*s) })
	}}
}

func TestEveryDecadeIsLearnedByEveryKindOfModel(t *testing.T) {
	limits := map[string]float64{
		fnm.GaussianProcess: 1e-3, fnm.MLP: 0.03, fnm.Fourier: 0.03, fnm.Polynomial: 0.03, fnm.LeraySchauder: 0.6,
	}
	for name, l := range lawsOverDecades {
		for kind, limit := range limits {
			if e := l.meanRelativeError(l.learned(t, kind, 200)); !(e < limit) {
				t.Errorf("%s over decades: the %s model's relative error is %.2g, want under %g", name, kind, e, limit)
			}
		}
	}
}

func TestGradientsPassThroughTheTransforms(t *testing.T) {
	const step = 1e-3
	for name, l := range lawsOverDecades {
		m := l.learned(t, fnm.GaussianProcess, 60)
		p := must(m.NewPredictor(fnm.Options{Threads: 1}))
		x, _ := l.row(fresh)
		sum := func(factor float64) float64 {
			return floats.Sum(predicted(t, m, fnm.Options{}, floats.ScaleTo(slices.Clone(x), factor, x))[0])
		}
		want := (sum(1+step) - sum(1-step)) / (2 * step)
		got := floats.Dot(gradientOf(p, [][]float64{slices.Repeat([]float64{1}, l.y.Size())}, [][]float64{x})[0], x)
		if !(math.Abs(got/want-1) < 0.01) {
			t.Errorf("%s: the slope along x is %g, want %g", name, got, want)
		}
		p.Close()
	}
}

func TestAFieldOverDecadesKeepsItsDigitsOnAnotherGrid(t *testing.T) {
	got, want := decay(33).tried(decay(9).learned(t, fnm.GaussianProcess, 60))
	for i := range got {
		if !(math.Abs(got[i]/want[i]-1) < 0.01) {
			t.Fatalf("value %d is %g, want %g", i, got[i], want[i])
		}
	}
}

func TestValidationLeavesALinearLawAsItIs(t *testing.T) {
	l := scalarLaw(2, func(u []float64) ([]float64, float64) {
		x := []float64{tenTo(4 * u[0]), tenTo(4 * u[1])}
		return x, x[0] - 2*x[1]
	})
	m := l.learned(t, fnm.GaussianProcess, 60, "validation", "0.1")
	if y := predicted(t, m, fnm.Options{}, []float64{9000, 8000})[0][0]; !(math.Abs(y+7000) < 1) {
		t.Errorf("9000 − 2·8000 = %g", y)
	}
}

func TestWhatWasAlwaysPositiveIsPredictedPositive(t *testing.T) {
	l := scalarLaw(1, func(u []float64) ([]float64, float64) { return u[:1], max(u[0]-0.5, 0) + 1e-9 })
	for _, kind := range []string{fnm.GaussianProcess, fnm.MLP, fnm.Polynomial} {
		m := l.learned(t, kind, 100)
		got, _ := l.tried(m)
		if least, e := slices.Min(got), l.errorOverSpread(m); !(least > 0 && e < 0.05) {
			t.Errorf("%s: the least prediction is %g, and the error %.2g of the spread", kind, least, e)
		}
	}
}

func TestANoisyOutputIsPredictedAtItsMean(t *testing.T) {
	for _, c := range []struct {
		kind    string
		decades float64
	}{{fnm.GaussianProcess, 0.3}, {fnm.GaussianProcess, 6}, {fnm.MLP, 6}} {
		// The noise has mean 1 and median 0.81.
		l := scalarLaw(1, func(u []float64) ([]float64, float64) {
			return u[:1], tenTo(c.decades*u[0]) * math.Exp(2.4*u[1]) * 2.4 / math.Expm1(2.4)
		})
		m, ratio := l.learned(t, c.kind, 700), 0.0
		for _, x := range []float64{0.2, 0.4, 0.6, 0.8} {
			ratio += predicted(t, m, fnm.Options{}, []float64{x})[0][0] / tenTo(c.decades*x) / 4
		}
		if !(math.Abs(ratio-1) < 0.07) {
			t.Errorf("%s over %g decades predicts %.3g times the mean", c.kind, c.decades, ratio)
		}
	}
}

func TestAGaussianProcessFindsTheFewOfManyInputsThatMatter(t *testing.T) {
	for _, inputs := range []int{65, 100, 400} {
		l := scalarLaw(inputs, func(u []float64) ([]float64, float64) { return u[:inputs], u[1] - u[inputs-1] })
		if e := l.errorOverSpread(l.learned(t, fnm.GaussianProcess, 150)); !(e < 0.01) {
			t.Errorf("with %d inputs, the error is %.2g of the spread", inputs, e)
		}
	}
}

func TestAGaussianProcessFollowsAWellSampledOscillation(t *testing.T) {
	for name, l := range map[string]law{
		"alone": scalarLaw(1, func(u []float64) ([]float64, float64) { return u[:1], math.Cos(125 * u[0]) }),
		"on a trend": scalarLaw(1, func(u []float64) ([]float64, float64) {
			return u[:1], 30*u[0] + math.Cos(125*u[0])
		}),
		"along one input": scalarLaw(3, func(u []float64) ([]float64, float64) {
			return u[:3], 3*u[0]*u[0] + math.Sin(60*u[2])
		}),
	} {
		if e := l.errorOverSpread(l.learned(t, fnm.GaussianProcess, 300)); !(e < 0.01) {
			t.Errorf("%s: the error is %.2g of the spread", name, e)
		}
	}
}

func TestTheRelativeLossLearnsAnOutputThatChangesSign(t *testing.T) {
	// The noise has median 0. Weighted by the truth's size, the best fit would lie near zero whatever x is.
	l := scalarLaw(1, func(u []float64) ([]float64, float64) { return u[:1], 2*u[0] - 1 + 4*(u[1]-0.5) })
	m := l.learned(t, fnm.MLP, 2000)
	at := func(x float64) float64 { return predicted(t, m, fnm.Options{}, []float64{x})[0][0] }
	if rise := at(0.9) - at(0.1); !(math.Abs(rise-1.6) < 0.3) {
		t.Errorf("the prediction rises by %.2g, want 1.6", rise)
	}
}

// plate has a long axis, along which it makes so many waves, and a short one.
func plate(long, short int, waves float64) law {
	axes := []quantity.Axis{quantity.UniformAxis("r", long, 0, 1), quantity.UniformAxis("s", short, 0, 1)}
	return law{vectorOf("x", 2), quantity.Quantity{Name: "y", Axes: axes}, func(u []float64) (x, y []float64) {
		for _, r := range axes[0].Coordinates {
			wave := math.Sin(2*math.Pi*waves*r + u[0])
			y = append(y, along(short, func(s float64) float64 { return wave*math.Cos(2*u[1]*s) + r*s })...)
		}
		return u[:2], y
	}}
}

// The shorter waves need a raised degree.
func TestAPolynomialModelIsAccurateBetweenThePointsOfAShortAxis(t *testing.T) {
	for _, waves := range []float64{0.5, 6} {
		m := plate(80, 16, waves).learned(t, fnm.Polynomial, 120)
		on, between := plate(80, 16, waves).meanRelativeError(m), plate(80, 31, waves).meanRelativeError(m)
		if !(on < 0.03 && between < 1.3*on) {
			t.Errorf("%g waves: the error is %.2g on the grid and %.2g between its points", waves, on, between)
		}
	}
}

func TestAPolynomialModelLearnsFromFewRowsOfAVector(t *testing.T) {
	l := scalarLaw(6, func(u []float64) ([]float64, float64) { return u[:6], 9 + floats.Sum(u[:6]) + u[0]*u[1] })
	if e := l.errorOverSpread(l.learned(t, fnm.Polynomial, 80)); !(e < 0.1) {
		t.Errorf("the error is %.2g of the spread", e)
	}
}
