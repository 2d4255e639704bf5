package fnm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// In these tests x(s) = f(s) + s·∫ x², where f = a + b·s. For a above about 0.3 there is no solution.

func equationOn(axis quantity.Axis) []quantity.Quantity {
	return []quantity.Quantity{{Name: "f", Axes: []quantity.Axis{axis}}, {Name: "x", Axes: []quantity.Axis{axis}}}
}

func solutionOn(axis quantity.Axis, a, b float64) (f, x []float64) {
	slope := 1.5 * (1 - a - math.Sqrt((1-a)*(1-a)-4*(a*a+b)/3))
	for _, s := range equationOn(axis)[0].Positions()["s"] {
		f, x = append(f, a+b*s), append(x, a+slope*s)
	}
	return f, x
}

func scattered(seed uint64, n int) quantity.Axis {
	rng, s := rand.New(rand.NewPCG(seed, 0)), []float64{0, 1}
	for len(s) < n {
		s = append(s, rng.Float64())
	}
	return quantity.ScatteredAxis("point", map[string][]float64{"s": s}, slices.Repeat([]float64{1 / float64(n)}, n))
}

func equationData(t *testing.T) *artifacts.Dataset {
	axis := scattered(1, 30)
	return dataSet(t, equationOn(axis), quantity.Physics{}, func(i int) artifacts.Row {
		rng := rand.New(rand.NewPCG(2, uint64(i)))
		f, x := solutionOn(axis, -0.5+0.5*rng.Float64(), -0.5+0.8*rng.Float64())
		return artifacts.Row{ID: int64(i), Values: [][]float64{f, x}}
	})
}

// reloaded trains a small model of the equation, and returns it as read from its file.
func reloaded(t *testing.T, s fnm.Settings) *fnm.Model {
	s.Inputs, s.Outputs, s.Width, s.Layers, s.Steps, s.Threads = []string{"f"}, []string{"x"}, 16, 2, 1500, 1
	return stored(t, equationData(t), s)
}

func TestPolynomialModelsPredictFromAndAtAnyPoints(t *testing.T) {
	for _, s := range []fnm.Settings{{Norm: "l1"}, {Weight: fnm.FixedWeight, OutputDegree: 2}, {FixedPoint: true}} {
		s.Kind, s.Degree = fnm.Polynomial, 3
		model, gauss := reloaded(t, s), quantity.GaussAxis("s", 6, 0, 1)
		for _, axes := range [][2]quantity.Axis{{scattered(1, 30), scattered(1, 30)}, {gauss, scattered(2, 7)},
			{scattered(3, 50), gauss}} {
			f, _ := solutionOn(axes[0], -0.2, -0.1)
			_, want := solutionOn(axes[1], -0.2, -0.1)
			got := predicted(t, model, fnm.Options{Inputs: equationOn(axes[0])[:1], Outputs: equationOn(axes[1])[1:]},
				f)[0]
			if e := relativeError(got, want); !(e < 0.03) {
				t.Errorf("%s from %d points to %d: error %.2g", model.Name(), axes[0].Len(), axes[1].Len(), e)
			}
		}
	}
}

func TestTheDefaultDegreeServesAsManyOtherRandomPoints(t *testing.T) {
	model := reloaded(t, fnm.Settings{Kind: fnm.Polynomial, Weight: fnm.FixedWeight})
	for seed := range uint64(5) {
		axis := scattered(2+seed, 30)
		f, want := solutionOn(axis, -0.2, -0.1)
		if e := relativeError(predicted(t, model, fnm.Options{Inputs: equationOn(axis)[:1]}, f)[0], want); !(e < 0.03) {
			t.Errorf("seed %d: error %.2g", seed, e)
		}
	}
}

// The output is a narrow average of noise. Two coefficients can hold it only if ρ1 moves to where the average is taken.
func TestALearnedWeightFindsWhereTheInputMatters(t *testing.T) {
	axis := quantity.UniformAxis("s", 8, 0, 1)
	columns := []quantity.Quantity{{Name: "f", Axes: []quantity.Axis{axis}}, {Name: "y"}}
	data := dataSet(t, columns, quantity.Physics{}, func(i int) artifacts.Row {
		rng, f := rand.New(rand.NewPCG(3, uint64(i))), make([]float64, axis.Len())
		for j := range f {
			f[j] = rng.NormFloat64()
		}
		return artifacts.Row{ID: int64(i), Values: [][]float64{f, {10 + f[2] + f[3]}}}
	})
	errorWith := func(weight string) float64 {
		return trained(t, data, fnm.Settings{
			Kind: fnm.Polynomial, Inputs: []string{"f"}, Outputs: []string{"y"}, Degree: 1, Weight: weight,
			Width: 4, Layers: 1, Steps: 1500, Validation: new(0.25), Threads: 1,
		}).Training.ValidationErrors["y"]
	}
	learned, fixed := errorWith(fnm.LearnedWeight), errorWith(fnm.FixedWeight)
	t.Logf("errors: %.2g learned, %.2g fixed", learned, fixed)
	if !(learned < fixed/10) {
		t.Error("learning ρ does not lower the error tenfold")
	}
}

// The output is a peak two cells wide, which the degree that suits its 33 points cannot hold.
func TestTheDefaultDegreeRisesToHoldTheOutput(t *testing.T) {
	peakOn := func(n int) quantity.Quantity {
		return quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("s", n, 0, 1)}}
	}
	peak := func(n int, height float64) (u []float64) {
		for _, s := range peakOn(n).Axes[0].Coordinates {
			u = append(u, height*math.Exp(-500*(s-0.5)*(s-0.5)))
		}
		return u
	}
	data := dataSet(t, []quantity.Quantity{{Name: "z"}, peakOn(33)}, quantity.Physics{}, func(i int) artifacts.Row {
		height := 1 + float64(i)/rowsInFile
		return artifacts.Row{ID: int64(i), Values: [][]float64{{height}, peak(33, height)}}
	})
	s := fnm.Settings{Kind: fnm.Polynomial, Inputs: []string{"z"}, Outputs: []string{"u"}, Width: 4, Layers: 1,
		Steps: 2000, LearningRate: 0.02, Threads: 1}
	model := trained(t, data, s)
	for n, limit := range map[int]float64{33: 0.01, 65: 0.1} {
		got := predicted(t, model, fnm.Options{Outputs: []quantity.Quantity{peakOn(n)}}, []float64{1.3})[0]
		if e := relativeError(got, peak(n, 1.3)); !(e < limit) {
			t.Errorf("error %.2g on %d points, want under %g", e, n, limit)
		}
	}
	s.Degree = 17
	if e := trained(t, data, s).Training.ValidationErrors["u"]; !(e > 0.1) {
		t.Errorf("error %.2g at a given degree, which must not be raised", e)
	}
}

func TestFixedPointReportsItsEquation(t *testing.T) {
	const a, b = -0.2, 0.1
	p := must(reloaded(t, fnm.Settings{Kind: fnm.Polynomial, Degree: 1, FixedPoint: true}).NewPredictor(fnm.Options{}))
	defer p.Close()
	f, _ := solutionOn(p.Inputs[0].Axes[0], a, b)
	inputs, x := [][]float64{slices.Concat(f, slices.Repeat([]float64{1e300}, len(f)))}, make([]float64, 2*len(f))
	reports := must(p.PredictAndReport([][]float64{x}, inputs))
	value := func(name string) float64 { return reports[0].Values[slices.Index(p.Diagnostics(), name)] }
	// T′(x) has the one eigenvalue 2·∫ s·x that is not zero.
	gap := math.Sqrt((1-a)*(1-a) - 4*(a*a+b)/3)
	if reports[0].Failure != "" || !(value(fnm.Residual) <= 1e-5) ||
		!expect.Near(value(fnm.SpectralGap), min(1, gap), 0.05) ||
		!(value(fnm.ProjectionNorm) >= 1) {
		t.Errorf("%v = %+v, want a gap of %.3g", p.Diagnostics(), reports[0], min(1, gap))
	}
	if !strings.Contains(reports[1].Failure, "did not converge") || floats.HasNaN(x[:len(f)]) ||
		!math.IsNaN(x[len(f)]) {
		t.Errorf("a forcing out of range gives %+v and x = %v", reports[1], x)
	}
	if err := p.Predict([][]float64{x}, inputs); err == nil || !strings.HasPrefix(err.Error(), "row 1: ") {
		t.Errorf("Predict returns %v", err)
	}
}

// The second channel of x is 1 in every sample, while that of f varies: x = (f₁, f₂ − f₁).
func TestFixedPointTakesAConstantChannel(t *testing.T) {
	columns := []quantity.Quantity{{Name: "f", Components: []int{2}}, {Name: "x", Components: []int{2}}}
	data := dataSet(t, columns, quantity.Physics{}, func(i int) artifacts.Row {
		a := 1 + float64(i)/rowsInFile
		return artifacts.Row{ID: int64(i), Values: [][]float64{{a, 1 + a}, {a, 1}}}
	})
	model := trained(t, data, fnm.Settings{
		Kind: fnm.Polynomial, FixedPoint: true, Inputs: []string{"f"}, Outputs: []string{"x"},
		Width: 8, Layers: 1, Steps: 2000, Threads: 1,
	})
	if got := predicted(t, model, fnm.Options{},
		[]float64{1.3, 2.3})[0]; !(relativeError(got, []float64{1.3, 1}) < 0.01) {
		t.Errorf("x = %v, want [1.3 1]", got)
	}
}

func TestLeraySchauderFlagsAnInputOutsideItsNet(t *testing.T) {
	p := must(reloaded(t, fnm.Settings{Kind: fnm.LeraySchauder, Centres: 8}).NewPredictor(fnm.Options{}))
	defer p.Close()
	f, want := solutionOn(p.Inputs[0].Axes[0], -0.2, -0.1)
	inputs := slices.Concat(f, slices.Repeat([]float64{50}, len(f)), slices.Repeat([]float64{-1e300}, len(f)))
	x := make([]float64, len(inputs))
	for row, report := range must(p.PredictAndReport([][]float64{x}, [][]float64{inputs})) {
		outside := row > 0
		if report.Failure != "" || (report.Warning != "") != outside || (report.Values[0] >= 1) != outside ||
			(report.Values[1] == 1) != outside {
			t.Errorf("row %d: %v = %+v", row, p.Diagnostics(), report)
		}
	}
	if e := relativeError(x[:len(f)], want); !(e < 0.05) || floats.HasNaN(x) {
		t.Errorf("error %.2g inside the net; predictions %v", e, x)
	}
}

func TestScatteredPointsAreRefusedWhereTheyMeanNothing(t *testing.T) {
	for want, s := range map[string]fnm.Settings{"needs a grid": {},
		"needs derivatives": {Kind: fnm.Polynomial, Norm: "h1"}} {
		s.Inputs, s.Outputs = []string{"f"}, []string{"x"}
		if _, _, err := fnm.Train(t.Context(), equationData(t), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	_, err := reloaded(t,
		fnm.Settings{Kind: fnm.MLP}).NewPredictor(fnm.Options{Inputs: equationOn(scattered(2, 30))[:1]})
	if err == nil || !strings.Contains(err.Error(), "only a polynomial model") {
		t.Errorf("error = %v", err)
	}
}
