package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// textbookPosterior returns the mean and the variance at the last row of x, given the others and their values y.
func textbookPosterior(t *testing.T, k Kernel, x dense.Matrix, y []float64) (mean, variance float64) {
	t.Helper()
	n, c := len(y), textbookCovariance(k, x)
	mean, y = stat.Mean(y, nil), slices.Clone(y)
	floats.AddConst(-mean, y)
	var inverse mat.Dense
	if err := inverse.Inverse(c.SliceSym(0, n)); err != nil {
		t.Fatal(err)
	}
	values, between := mat.NewVecDense(n, y), mat.NewVecDense(n, mat.Row(nil, n, c)[:n])
	scale := mat.Inner(values, &inverse, values) / float64(n)
	return mean + mat.Inner(between, &inverse, values), scale * (1 + k.Noise - mat.Inner(between, &inverse, between))
}

func noisyData(rows int) train.Data {
	random := rand.New(rand.NewPCG(1, 2))
	data := dataOf(rows, quantity.Quantity{Name: "y"}, func(x []float64) []float64 {
		return []float64{math.Sin(3*x[0]) + x[1]*x[2] + 0.05*random.NormFloat64()}
	})
	data.Training, data.Validation = slices.Concat(data.Training, data.Validation), nil
	return data
}

func TestVarianceIsTheTextbooksPlusTheFoldsDisagreement(t *testing.T) {
	const n = 30
	data, at := noisyData(n), []float32{0.25, -0.5, 1.5}
	p, _, err := Fit(t.Context(), data, Options{Folds: true, Progress: silent})
	if err != nil {
		t.Fatal(err)
	}
	x := dense.Over(append(slices.Clone(p.points), 0.25, -0.5, 1.5), n+1, 3)
	y := widen(dense.New(n, 1), data.Outputs[0].Numbers, func(i int) int { return i }, nil).Flat()
	mean, want := textbookPosterior(t, p.Groups[0].Kernel, x, y)
	for _, k := range p.foldKernels(0) {
		other, _ := textbookPosterior(t, k, x, y)
		want += (other - mean) * (other - mean) * (mostFolds - 1) / mostFolds
	}
	got := [][]float32{{0}}
	p.NewPredictor(1).Deviate(got, [][]float32{{0}}, [][]float32{at})
	if !expect.NearRelative(float64(got[0][0]), math.Sqrt(want), 1e-6) {
		t.Errorf("the standard deviation is %v, want %v", got[0][0], math.Sqrt(want))
	}
}

func TestLeavingOutMatchesAFitWithoutTheRowAndItsRepeat(t *testing.T) {
	const n = 20
	x, y, k := uniform(n, 2), uniform(n, 1), Kernel{Family: Matern, Lengths: []float64{0.5, 1}, Noise: 0.1}
	copy(x.Row(n-1), x.Row(n-2))
	residuals, variances := k.leaveOut(t.Context(), x, y, repeatsOf(x))
	mean, variance := textbookPosterior(t, k, x.RowRange(0, n-1), y.Flat()[:n-2])
	for _, row := range []int{n - 2, n - 1} {
		got, want := []float64{residuals.At(row, 0), variances.At(row, 0)}, []float64{y.At(row, 0) - mean, variance}
		if !expect.AllNear(got, want, 1e-9) {
			t.Errorf("row %d has the residual and variance %v, want %v", row, got, want)
		}
	}
}

func TestAFactorialSweepIsInterpolatedBetweenItsFewLevels(t *testing.T) {
	f := func(x []float64) []float64 {
		return []float64{math.Sin(1.5*x[0])*math.Cos(2*x[1]) + x[0], math.Sin(3*x[1] + x[0])}
	}
	output := quantity.Quantity{Name: "y", Components: []int{2}}
	sweep, fresh := dataOf(200, output, f), dataOf(100, output, f)
	for row := range 200 {
		x := []float64{float64(row%5)/2 - 1, float64(row/5)/19.5 - 1}
		y := f(x)
		copy(sweep.Inputs[0].Numbers[3*row:], []float32{float32(x[0]), float32(x[1]), 0})
		copy(sweep.Outputs[0].Numbers[2*row:], []float32{float32(y[0]), float32(y[1])})
	}
	for row := range 100 {
		fresh.Inputs[0].Numbers[3*row+2] = 0
	}
	all, _ := fitted(t, sweep, 1)
	if errors := errorsOf(all, fresh, fresh.Training); !(slices.Max(errors) < 0.01) {
		t.Errorf("the errors between the levels are %.2g, want under 0.01", errors)
	}
}
