package gp

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func uniform(rows, columns int) dense.Matrix {
	rng, values := rand.New(rand.NewPCG(uint64(rows), uint64(columns))), make([]float64, rows*columns)
	for i := range values {
		values[i] = 2*rng.Float64() - 1
	}
	return dense.Over(values, rows, columns)
}

// textbookCovariance returns K + noise·I, an element at a time.
func textbookCovariance(k Kernel, x dense.Matrix) *mat.SymDense {
	c := mat.NewSymDense(x.Rows, nil)
	for i := range x.Rows {
		for j := range i {
			difference := floats.SubTo(make([]float64, x.Columns), x.Row(i), x.Row(j))
			for c, b := range k.Bends {
				difference[c] += b * (math.Hypot(math.Sqrt(3), x.At(i, c)) - math.Hypot(math.Sqrt(3), x.At(j, c)))
			}
			floats.Div(difference, k.Lengths)
			r, product := floats.Norm(difference, 2), 1.0
			for c, w := range k.Shares {
				product *= 1 - w + w*math.Exp(-difference[c]*difference[c]/2)
			}
			c.SetSym(i, j, map[string]float64{
				SquaredExponential: math.Exp(-r * r / 2),
				Matern:             (1 + math.Sqrt(5)*r + 5*r*r/3) * math.Exp(-math.Sqrt(5)*r),
				ANOVA:              product,
			}[k.Family])
		}
		c.SetSym(i, i, 1+k.Noise)
	}
	return c
}

func TestCostIsTheNormalDensityAtItsBestVariance(t *testing.T) {
	const n = 130
	l := newLikelihood(uniform(n, 3))
	l.y = uniform(n, 1)
	for _, family := range families {
		k := Kernel{Family: family, Lengths: []float64{0.5, 1, 2}, Noise: 0.1}
		if family == ANOVA {
			k.Shares, k.Bends = []float64{0.1, 0.5, 1}, []float64{0.3, -0.9, 0}
		}
		c, y := textbookCovariance(k, l.x), mat.NewVecDense(n, l.y.Flat())
		var alpha mat.VecDense
		if err := alpha.SolveVec(c, y); err != nil {
			t.Fatal(err)
		}
		c.ScaleSym(mat.Dot(y, &alpha)/n, c)
		normal, _ := distmv.NewNormal(make([]float64, n), c, nil)
		want := -normal.LogProb(l.y.Flat()) - n*(1+math.Log(2*math.Pi))/2
		if got := l.cost(t.Context(), k); !expect.Near(got, want, 1e-8) {
			t.Errorf("%s: cost = %v, want %v", family, got, want)
		}
	}
}

func TestGradientMatchesCentralDifferences(t *testing.T) {
	x := uniform(130, 3)
	l := newTuner(x, uniform(130, 2), 130, usualLogarithms(x, []int{3}))
	for _, family := range families {
		at := slices.Concat([]float64{-0.5, 0, 1, -2, 1.5, -3, 0.2}[:len(l.centre(family))], []float64{0.4, -2, 0})
		bent := Group{Kernel: Kernel{Bends: make([]float64, 3)}}
		cost := func(logarithms []float64) float64 {
			return l.rate(t.Context(), bent.with(family, logarithms)).cost
		}
		want, got := fd.Gradient(nil, cost, at, &fd.Settings{Formula: fd.Central}), make([]float64, len(at))
		cost(at)
		l.gradient(got)
		l.prior(family, got, at)
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: gradient = %v, want %v", family, got, want)
		}
	}
}

func TestPrincipalComponentsMatchAFullDecomposition(t *testing.T) {
	mixing := uniform(40, 90)
	for k := range mixing.Rows {
		floats.Scale(math.Pow(0.4, float64(k)), mixing.Row(k))
	}
	samples := product(uniform(70, 40), mixing)
	f := principalFrame(samples, 20, 1e-6)
	var svd mat.SVD
	var v mat.Dense
	svd.Factorize(mat.NewDense(70, 90, samples.Flat()), mat.SVDThinV)
	svd.VTo(&v)
	spreads := svd.Values(nil)
	if want := slices.IndexFunc(spreads, func(s float64) bool { return s <= 1e-6*spreads[0] }); f.rank != want {
		t.Fatalf("rank = %d, want %d", f.rank, want)
	}
	for k := range f.rank {
		cosine := mat.Dot(mat.NewDense(90, f.rank, f.basis).ColView(k), v.ColView(k))
		if !expect.Near(math.Abs(cosine), 1, 1e-9) {
			t.Errorf("component %d has the cosine %v with the true one", k, cosine)
		}
	}
}

// dataOf returns rows of y(x) for x in [−1, 1]³, of which the last tenth are for validation.
func dataOf(rows int, output quantity.Quantity, y func(x []float64) []float64) (data train.Data) {
	input := quantity.Quantity{Name: "x", Components: []int{3}}
	columns := []train.Column{
		{Quantity: input, Scaling: train.Unscaled(input)}, {Quantity: output, Scaling: train.Unscaled(output)},
	}
	for i, x := 0, uniform(rows, 3); i < rows; i++ {
		for c, values := range [][]float64{x.Row(i), y(x.Row(i))} {
			for _, value := range values {
				columns[c].Numbers = append(columns[c].Numbers, float32(value))
			}
		}
		data.Training = append(data.Training, int32(i))
	}
	return train.Data{
		Inputs: columns[:1], Outputs: columns[1:],
		Training: data.Training[:rows-rows/10], Validation: data.Training[rows-rows/10:],
	}
}

func fitted(t *testing.T, data train.Data, threads int) (all, training *Process) {
	t.Helper()
	all, training, err := Fit(t.Context(), data, Options{Threads: threads, Progress: silent})
	if err != nil {
		t.Fatal(err)
	}
	return all, training
}

// errorsOf returns the root mean square error of each value of the output, over some rows of data.
func errorsOf(p *Process, data train.Data, rows []int32) []float64 {
	truth, size := data.Outputs[0].Numbers, data.Outputs[0].Size()
	predicted, errors := make([]float32, len(truth)), make([]float64, size)
	p.NewPredictor(0).Predict([][]float32{predicted}, [][]float32{data.Inputs[0].Numbers})
	for _, row := range rows {
		for c := range errors {
			at := int(row)*size + c
			errors[c] = math.Hypot(errors[c], float64(predicted[at]-truth[at])/math.Sqrt(float64(len(rows))))
		}
	}
	return errors
}

func TestEachOutputGetsItsOwnLengthsNoiseAndForm(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	data := dataOf(600, quantity.Quantity{Name: "y", Components: []int{4}}, func(x []float64) []float64 {
		noisy := math.Sin(2*x[2]) + 0.05*rng.NormFloat64()
		return []float64{1e-6 * math.Sin(3*x[0]+x[1]), math.Exp(4*x[1] + 2*x[2]), noisy, 7}
	})
	all, training := fitted(t, data, 0)
	errors, limits := errorsOf(training, data, data.Validation), []float64{1e-11, 1e-3, 0.06, 1e-6}
	for c, limit := range limits {
		if !(errors[c] < limit) {
			t.Errorf("output %d has the error %.2g on new rows, want under %g", c, errors[c], limit)
		}
	}
	if g := all.Groups[0]; !(g.Lengths[0] < g.Lengths[1] && 100*g.Lengths[1] < g.Lengths[2]) || g.Floor != nil {
		t.Errorf("sin(3·x0 + x1) has %+v, want lengths in the order of the slopes and no logarithm", g)
	}
	if all.Groups[1].Floor == nil {
		t.Error("an exponential is not modelled by its logarithm")
	}
	if residual := errorsOf(all, data, data.Training)[2]; !expect.Near(residual, 0.05, 0.005) {
		t.Errorf("a noisy output is fitted to %.2g, want its noise of 0.05", residual)
	}
}

func TestABendFollowsAWaveThatShortens(t *testing.T) {
	f := func(x []float64) []float64 { return []float64{math.Sin(3*math.Exp(x[0])) * (2 + x[1])} }
	all, _ := fitted(t, dataOf(60, quantity.Quantity{Name: "y"}, f), 1)
	if k := all.Groups[0].Kernel; k.Bends == nil || !(k.Bends[0] > 0.3) {
		t.Errorf("the kernel is %+v, and should stretch the upper end of the first input", k)
	}
}

func TestFewRowsSettleASumOfWaves(t *testing.T) {
	f := func(x []float64) []float64 { return []float64{math.Sin(5*x[0]) + math.Cos(4*x[1]) + math.Sin(3*x[2])} }
	all, _ := fitted(t, dataOf(40, quantity.Quantity{Name: "y"}, f), 1)
	fresh := dataOf(200, quantity.Quantity{Name: "y"}, f)
	if e := errorsOf(all, fresh, fresh.Training)[0]; !(e < 0.02) {
		t.Errorf("the error is %.2g with %+v, want under 0.02", e, all.Groups[0].Kernel)
	}
}

func waves(rows int) train.Data {
	axis := quantity.UniformAxis("t", 31, 0, 1)
	return dataOf(rows, quantity.Quantity{Name: "u", Axes: []quantity.Axis{axis}}, func(x []float64) (u []float64) {
		for _, t := range axis.Coordinates {
			u = append(u, x[0]+math.Sin((12+4*x[1])*t+x[2]))
		}
		return u
	})
}

func TestAFieldIsLearnedTheSameOnAnyThreads(t *testing.T) {
	data := waves(200)
	all, training := fitted(t, data, 1)
	shares := slices.ContainsFunc(all.Groups, func(g Group) bool { return g.Size > 1 })
	if worst := slices.Max(errorsOf(training, data, data.Validation)); !(worst < 1e-3) || !shares {
		t.Errorf("the error is %.2g with %d kernels for %v components, want under 1e-3 with some shared",
			worst, len(all.Groups), all.OutputRanks)
	}
	if again, _ := fitted(t, data, 2); !reflect.DeepEqual(again, all) {
		t.Error("two threads give another process than one")
	}
}

func TestValidationRowsReachOnlyTheFinalWeights(t *testing.T) {
	data := waves(40)
	all, training := fitted(t, data, 1)
	data.Outputs[0].Numbers[len(data.Outputs[0].Numbers)-1]++
	changed, changedTraining := fitted(t, data, 1)
	if !reflect.DeepEqual(changedTraining, training) || reflect.DeepEqual(changed, all) {
		t.Error("a validation row must change the final process, and not the one that it validates")
	}
}

func TestRepeatedPointsAndConstantFieldsAreFitted(t *testing.T) {
	for _, rows := range []int{1, 2, 50} {
		data := waves(rows)
		clear(data.Inputs[0].Numbers)
		all, _ := fitted(t, data, 1)
		output := data.Outputs[0]
		values := widen(dense.New(rows, output.Size()), output.Numbers, func(i int) int { return i }, nil)
		want := stat.PopStdDev(values.ColumnRange(0, 1).Flat(), nil)
		if got := errorsOf(all, data, slices.Concat(data.Training, data.Validation))[0]; !(math.Abs(got-want) < 1e-5) {
			t.Errorf("%d rows at one point have the error %v, want that of their mean, %v", rows, got, want)
		}
		clear(data.Outputs[0].Numbers)
		if all, _ = fitted(t, data, 1); floats.Sum(errorsOf(all, data, data.Training)) != 0 {
			t.Errorf("%d rows of a zero field are not predicted as zero", rows)
		}
	}
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Fit(ctx, waves(40), Options{Threads: 1, Progress: silent}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want the cancellation", err)
	}
}

func TestNewRefusesALayoutThatDoesNotFit(t *testing.T) {
	vector := []quantity.Quantity{{Name: "x", Components: []int{1}}}
	for name, damage := range map[string]func(*Layout){
		"": func(*Layout) {}, "rows": func(l *Layout) { l.Rows = MaxRows + 1 },
		"ranks":  func(l *Layout) { l.InputRanks[0] = 2 },
		"groups": func(l *Layout) { l.Groups = nil }, "family": func(l *Layout) { l.Groups[0].Family = "cubic" },
		"size": func(l *Layout) { l.Groups[0].Size = 2 }, "lengths": func(l *Layout) { l.Groups[0].Lengths[0] = 0 },
		"bends":  func(l *Layout) { l.Groups[0].Bends = []float64{2} },
		"shares": func(l *Layout) { l.Groups[0].Family = ANOVA },
	} {
		kernel := Kernel{Family: Matern, Lengths: []float64{1}}
		layout := Layout{5, []int{1}, []int{1}, []Group{{Size: 1, Kernel: kernel}}}
		damage(&layout)
		if _, err := New(layout, vector, vector); (err == nil) != (name == "") {
			t.Errorf("damage to %q gives the error %v", name, err)
		}
	}
}

func TestLeaveOneOutMatchesAFitWithoutTheRow(t *testing.T) {
	const n = 30
	x, y := uniform(n, 2), uniform(n, 1)
	for i := range n {
		y.Row(i)[0] = 0.1*y.At(i, 0) + math.Sin(2*x.At(i, 0))
	}
	got := LeaveOneOut(t.Context(), x, []int{2}, y)
	tuner := newTuner(x, y, n, usualLogarithms(x, []int{2}))
	c := textbookCovariance(tuner.improve(t.Context(), Group{Size: 1}.with(Matern, tuner.usual), quickSteps).Kernel, x)
	centre(y)
	var weights mat.VecDense
	if err := weights.SolveVec(c.SliceSym(1, n), mat.NewVecDense(n-1, y.Flat()[1:])); err != nil {
		t.Fatal(err)
	}
	want := y.At(0, 0) - floats.Dot(mat.Row(nil, 0, c)[1:], weights.RawVector().Data)
	if !(math.Abs(got.At(0, 0)-want) < 1e-8) {
		t.Errorf("the first row's residual is %v, want %v", got.At(0, 0), want)
	}
}
