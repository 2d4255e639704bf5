package auto_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/graph"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A solver gives the outputs for two inputs on [0, 1].
type solver func(a, b float64) []float64

func inputsOf(row int) []float64 {
	random := rand.New(rand.NewPCG(1, uint64(row)))
	return []float64{random.Float64(), random.Float64()}
}

func (f solver) row(number int) (x, y []float64) {
	x = inputsOf(number)
	return x, f(x[0], x[1])
}

// runs writes the rows from first on. y is a field if it has more than a few values.
func runs(t *testing.T, first, rows int, row func(number int) (x, y []float64)) *artifacts.Dataset {
	x, y := row(first)
	output := quantity.Quantity{Name: "y", Components: []int{len(y)}}
	if len(y) > 4 {
		output = quantity.Quantity{Name: "y", Axes: []quantity.Axis{quantity.UniformAxis("s", len(y), 0, 1)}}
	}
	path := filepath.Join(t.TempDir(), "runs.parquet")
	columns := artifacts.ExactColumnsOf(quantity.Quantity{Name: "x", Components: []int{len(x)}}, output)
	w := must(artifacts.Create(path, artifacts.Header{Columns: columns}))
	for number := first; number < first+rows; number++ {
		x, y := row(number)
		must(0, w.Append(artifacts.Row{ID: int64(number), Values: [][]float64{x, y}}))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	t.Cleanup(data.Close)
	return data
}

func trained(t *testing.T, data *artifacts.Dataset, coarse ...*artifacts.Dataset) *fnm.Model {
	t.Helper()
	s := fnm.Settings{Kind: fnm.Blend, Inputs: []string{"x"}, Outputs: []string{"y"}, Coarse: coarse, Threads: 1}
	m, _, err := fnm.Train(t.Context(), data, s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func predicted(m *fnm.Model, x []float64) []float64 {
	p := must(m.NewPredictor(fnm.Options{Threads: 1}))
	defer p.Close()
	y := make([]float64, len(x)/m.Inputs[0].Size()*m.Outputs[0].Size())
	must(0, p.Predict([][]float64{y}, [][]float64{x}))
	return y
}

// errorOf returns the RMSE over the spread on new rows.
func errorOf(m *fnm.Model, f solver) float64 {
	var x, truth []float64
	for number := range 300 {
		own, y := f.row(1000 + number)
		x, truth = append(x, own...), append(truth, y...)
	}
	return floats.Distance(predicted(m, x), truth, 2) / math.Sqrt(float64(len(truth))) / stat.PopStdDev(truth, nil)
}

func smooth(a, b float64) []float64 { return []float64{2 + math.Sin(3*a)*math.Exp(-b)} }

func wavy(a, b float64) []float64 { return []float64{math.Sin(9*a) * math.Cos(5*b)} }

func TestTheFourierNetworkReplacesTheBlendOfManyRowsAtAKink(t *testing.T) {
	f := solver(func(a, b float64) []float64 { return []float64{1 + math.Abs(a-b*b)} })
	m := trained(t, runs(t, 0, 330, f.row))
	if method, e := m.Training.Methods[0], errorOf(m, f); method != "V2V network" || !(e < 0.01) {
		t.Errorf("the model is %q, with the error %.2g", method, e)
	}
}

func TestEachOutputGetsItsOwnModelWhichIsSavedRecordedAndDerived(t *testing.T) {
	f := solver(func(a, b float64) []float64 { return append(smooth(a, b), a*a*a-2*a*b) })
	path := filepath.Join(t.TempDir(), "model.arrow")
	must(0, trained(t, runs(t, 0, 20, f.row)).Save(path, artifacts.Provenance{}))
	m, x := must(fnm.Load(path)), []float64{0.3, 0.6}
	if methods := m.Training.Methods; !strings.Contains(methods[0], "Gaussian") || methods[1] != "polynomial" {
		t.Errorf("the models are %q", methods)
	}
	y, truth := predicted(m, x), f(x[0], x[1])
	if !expect.Near(y[0], truth[0], 2e-3) || !expect.Near(y[1], truth[1], 1e-6) {
		t.Errorf("it predicts %v for %v", y, truth)
	}

	inputs := graph.Inputs(m.Inputs)
	recorded := must(graph.Compile(inputs, must(m.Record(inputs))).Run([][]float64{x}))
	if !expect.AllNear(recorded[0], y, 1e-5) {
		t.Errorf("the record gives %v, and prediction %v", recorded[0], y)
	}

	p, gradient := must(m.NewPredictor(fnm.Options{})), make([]float64, 2)
	defer p.Close()
	must(0, p.Gradient([][]float64{gradient}, [][]float64{{1, 2}}, [][]float64{x}))
	decay := math.Exp(-0.6)
	want := []float64{3*math.Cos(0.9)*decay + 2*(3*0.09-1.2), -math.Sin(0.9)*decay - 2*0.6}
	if !expect.AllNear(gradient, want, 0.02) {
		t.Errorf("the gradient is %v, and should be %v", gradient, want)
	}
}

func TestASlippedDecimalPointIsLeftOut(t *testing.T) {
	for name, slip := range map[string]func(x, y []float64){
		"a large output": func(_, y []float64) { y[0] *= 10 },
		"a small output": func(_, y []float64) { y[0] /= 100 },
		"an input":       func(x, _ []float64) { x[0] *= 100 },
	} {
		m := trained(t, runs(t, 0, 25, func(number int) (x, y []float64) {
			x, y = solver(smooth).row(number)
			if number == 7 {
				slip(x, y)
			}
			return x, y
		}))
		omitted := m.Training.Omitted
		if e := errorOf(m, smooth); !(e < 0.01) || len(omitted) != 1 || !strings.Contains(omitted[0], "id 7:") {
			t.Errorf("%s: the error is %.2g, without %q", name, e, omitted)
		}
	}
}

func TestAPeakThatOneRunShowsIsKeptAndNamed(t *testing.T) {
	m := trained(t, runs(t, 0, 25, func(number int) (x, y []float64) {
		x, y = solver(smooth).row(number)
		if number == 7 {
			y[0] *= 2
		}
		return x, y
	}))
	if own := m.Training; own.Omitted != nil || len(own.Suspects) != 1 || !strings.Contains(own.Suspects[0], "id 7:") {
		t.Errorf("it leaves out %q, and suspects %q", own.Omitted, own.Suspects)
	}
}

func TestTheStepsOfARunAreLeftOutTogether(t *testing.T) {
	m := trained(t, runs(t, 0, 8*5, func(number int) (x, y []float64) {
		x = append(inputsOf(number/5), float64(number%5))
		return x, []float64{math.Sin(90*x[0]+70*x[1]) + 0.1*x[2]}
	}))
	if y := m.Training.ValidationScores["y"][0]; y.Rows != 40 || !(y.NRMSE() > 0.7) {
		t.Errorf("eight runs cannot resolve the wave, but the NRMSE on %d rows is %.2g", y.Rows, y.NRMSE())
	}
}

func TestCoarseRunsHelpOrDoNoHarm(t *testing.T) {
	coarse := solver(func(a, b float64) []float64 { return []float64{wavy(a, b)[0]/2 + a - b} })
	fine := runs(t, 0, 12, solver(wavy).row)
	alone, helped := trained(t, fine), trained(t, fine, runs(t, 100, 70, coarse.row))
	if e := errorOf(helped, wavy); !(e < 0.05) || !(errorOf(alone, wavy) > 0.5) {
		t.Errorf("the error is %.2g with coarse runs, and %.2g without", e, errorOf(alone, wavy))
	}
	if twins := trained(t, fine, runs(t, 0, 12, coarse.row)).Training.ValidationScores["y"]; !(twins.NRMSE() > 0.5) {
		t.Errorf("coarse runs at the same inputs tell nothing new, but the stated error is %.2g", twins.NRMSE())
	}

	fine = runs(t, 0, 15, solver(smooth).row)
	alone, misled := trained(t, fine), trained(t, fine, runs(t, 100, 40, solver(wavy).row))
	if e := errorOf(misled, smooth); !(e < 1.2*errorOf(alone, smooth)) {
		t.Errorf("the error is %.2g with a useless solver, and %.2g without", e, errorOf(alone, smooth))
	}
}

func TestCoarseFieldsMayHaveACoarserGrid(t *testing.T) {
	on := func(points int, bias float64) solver {
		return func(a, b float64) []float64 {
			y := floats.Span(make([]float64, points), 0, 1)
			for i, s := range y {
				y[i] = bias*s*wavy(a, b)[0] + a
			}
			return y
		}
	}
	m := trained(t, runs(t, 0, 8, on(17, 1).row), runs(t, 100, 70, on(5, 0.8).row))
	if e := errorOf(m, on(17, 1)); !(e < 0.05) {
		t.Errorf("the error is %.2g", e)
	}
}
