package fnm_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/support"
	"fnmflow/quantity"
)

// table writes so many rows in double precision.
func table(t testing.TB, header artifacts.Header, rows int, row func(i int) [][]float64) *artifacts.Dataset {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.parquet")
	w := must(artifacts.Create(path, header))
	for i := range rows {
		must(0, w.Append(artifacts.Row{ID: int64(i), Values: row(i)}))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	t.Cleanup(data.Close)
	return data
}

// stored returns a trained model as read from its file.
func stored(t *testing.T, data *artifacts.Dataset, s fnm.Settings) *fnm.Model {
	path := filepath.Join(t.TempDir(), "model.arrow")
	must(0, trained(t, data, s).Save(path, artifacts.Provenance{}))
	return must(fnm.Load(path))
}

func TestASweepIsValidatedAndFlaggedBetweenItsLevels(t *testing.T) {
	header := artifacts.Header{Columns: artifacts.ExactColumnsOf(quantities(2)[0], quantity.Quantity{Name: "y"})}
	sweep := func(waves float64) (between fnm.Excess, nrmse float64) {
		data := table(t, header, 6*12, func(i int) [][]float64 {
			a, b := float64(i/12)/5, float64(i%12)/11
			return [][]float64{{a, b}, {2 + math.Sin(waves*a)*math.Cos(3*b)}}
		})
		m := stored(t, data, fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"z"}, Outputs: []string{"y"}})
		if e := m.Excess([][]float64{{0.41, 0.5}}); e.Fraction != 0 {
			t.Errorf("beside a level, %v", e)
		}
		return m.Excess([][]float64{{0.5, 0.5}}), m.Training.ValidationScores["y"].NRMSE()
	}
	if e, nrmse := sweep(12); e.Cause != support.BetweenLevels || !(math.Abs(e.Fraction-0.1) < 1e-9) || !(nrmse > 0.5) {
		t.Errorf("levels that miss the response give %#v, and the validation error %.2g", e, nrmse)
	}
	if e, nrmse := sweep(2); e.Fraction != 0 || !(nrmse < 0.05) {
		t.Errorf("levels that resolve the response give %v, and the validation error %.2g", e, nrmse)
	}
}

// Twenty-five runs cannot resolve the wave, though the steps of a run follow from each other.
func TestTimeStepsAreValidatedOnOtherRuns(t *testing.T) {
	header := artifacts.Header{Columns: artifacts.ExactColumnsOf(vectorOf("x", 6), vectorOf("y", 1))}
	data := table(t, header, 25*6, func(i int) [][]float64 {
		random, phase, time := rand.New(rand.NewPCG(1, uint64(i/6))), 0.0, float64(i%6)/5
		x := []float64{9, 7, 5, 8, 6, time}
		for k, rate := range x[:5] {
			x[k] = random.Float64()
			phase += rate * x[k]
		}
		return [][]float64{x, {math.Sin(phase) + 0.3*time}}
	})
	m := stored(t, data, fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"x"}, Outputs: []string{"y"}})
	if y := m.Training.ValidationScores["y"][0]; y.Rows%6 != 0 || !(y.NRMSE() > 0.3) {
		t.Errorf("the NRMSE on %d validation rows is %.2g, and on new runs it is about 1", y.Rows, y.NRMSE())
	}
}

// solved returns 20 of the drawn rows, from the first on, on n points.
func solved(t *testing.T, header artifacts.Header, n, first int) *artifacts.Dataset {
	header.Columns = artifacts.ExactColumnsOf(quantities(n)...)
	return table(t, header, 20, func(i int) [][]float64 {
		z := drawn(first + i)[0]
		return sample(n, z[0], z[1])
	})
}

func TestRowsAreKnownOnOtherGridsAndAfterRounding(t *testing.T) {
	prior := quantity.Prior{Kind: quantity.Uniform, Column: "z", Dim: 2, Low: -1, High: 2}
	s := fnm.Settings{Kind: fnm.Mean, Inputs: []string{"f"}, Outputs: []string{"q"}}
	declared := artifacts.Header{Priors: []quantity.Prior{prior}, Physics: quantity.Physics{Problem: "waves"}}
	for _, c := range []struct {
		name   string
		header artifacts.Header
		points int
	}{
		{"parameters", declared, 24},
		{"shared points", artifacts.Header{}, 2*points - 1},
	} {
		m := stored(t, solved(t, c.header, points, 0), s)
		got := must(m.SawOnOtherGrid(t.Context(), solved(t, c.header, c.points, 17)))
		if !slices.Equal(got, []int{0, 1, 2}) {
			t.Errorf("by their %s, it knows the rows %v", c.name, got)
		}
		for _, i := range []int{19, 20} {
			f := drawn(i)[1]
			for j, v := range f {
				f[j] = float64(float32(v))
			}
			if m.Saw([][]float64{f}) != (i < 20) {
				t.Errorf("in single precision, row %d is mistaken", i)
			}
		}
	}
}

func TestACoarseFilesRowsAreKnownOnTheModelsGrid(t *testing.T) {
	header := artifacts.Header{Physics: quantity.Physics{Problem: "waves"}}
	header.Priors = []quantity.Prior{{Kind: quantity.Uniform, Column: "z", Dim: 2, Low: -1, High: 2}}
	s := fnm.Settings{Kind: fnm.Mean, Inputs: []string{"f"}, Outputs: []string{"q"}}
	m, _, err := fnm.Train(t.Context(), solved(t, header, points, 0), s, solved(t, header, 9, 20))
	must(0, err)
	if got := must(m.SawOnOtherGrid(t.Context(), solved(t, header, points, 38))); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("it knows the rows %v", got)
	}
}

func TestVersion1ModelsKnowTheirRanges(t *testing.T) {
	m := must(fnm.Load(filepath.Join(version1, "fourier.arrow")))
	field := readVersion1(t, "advdiff", "velocity").Sample(0, 0)
	if e := m.Excess([][]float64{field}); e.Fraction != 0 {
		t.Errorf("in a training row, %v", e)
	}
	field[3] = 30
	if e := m.Excess([][]float64{field}); !(e.Fraction > 1) || e.Value != 30 {
		t.Errorf("got %#v", e)
	}
}

// BenchmarkExcess reports the time of Excess as a share of that of prediction, for default models on one thread.
// Each time is the least of many, which other work on the machine does not change.
func BenchmarkExcess(b *testing.B) {
	const rows = 1000
	x := quantity.UniformAxis("x", 257, 0, 1)
	plane := []quantity.Axis{quantity.UniformAxis("x", 17, 0, 1), quantity.UniformAxis("y", 17, 0, 1)}
	for _, c := range []struct {
		name, kind string
		input      quantity.Quantity
	}{
		{"3-gp", fnm.GaussianProcess, quantity.Quantity{Components: []int{3}}},
		{"3-mlp", fnm.MLP, quantity.Quantity{Components: []int{3}}},
		{"3-fnm", fnm.Fourier, quantity.Quantity{Components: []int{3}}},
		{"20-gp", fnm.GaussianProcess, quantity.Quantity{Components: []int{20}}},
		{"20-mlp", fnm.MLP, quantity.Quantity{Components: []int{20}}},
		{"1000-gp", fnm.GaussianProcess, quantity.Quantity{Components: []int{1000}}},
		{"1000-mlp", fnm.MLP, quantity.Quantity{Components: []int{1000}}},
		{"1000-fnm", fnm.Fourier, quantity.Quantity{Components: []int{1000}}},
		{"field-gp", fnm.GaussianProcess, quantity.Quantity{Axes: []quantity.Axis{x}}},
		{"field-mlp", fnm.MLP, quantity.Quantity{Axes: []quantity.Axis{x}}},
		{"plane-mlp", fnm.MLP, quantity.Quantity{Axes: plane, Components: []int{3}}},
		{"field-fnm", fnm.Fourier, quantity.Quantity{Axes: []quantity.Axis{x}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.input.Name = "p"
			random, size := rand.New(rand.NewPCG(1, 1)), c.input.Size()
			values := make([]float64, 2*rows*size)
			for i := range values {
				values[i] = random.Float64()
			}
			header := artifacts.Header{Columns: artifacts.ColumnsOf(c.input, quantity.Quantity{Name: "y"})}
			data := table(b, header, 300, func(i int) [][]float64 {
				p := values[(rows+i)*size:][:size]
				return [][]float64{p, {1 + p[0]*p[1]}}
			})
			s := fnm.Settings{Kind: c.kind, Inputs: []string{"p"}, Outputs: []string{"y"}, Threads: 1}
			if c.kind != fnm.GaussianProcess {
				s.Steps = 1
			}
			m := trained(b, data, s)
			p := must(m.NewPredictor(fnm.Options{Threads: 1}))
			defer p.Close()
			const chunk = 100
			y, sample := [][]float64{make([]float64, chunk)}, make([][]float64, 1)
			predicting, checking := time.Hour, time.Hour
			for first := 0; b.Loop(); first = (first + chunk) % rows {
				some, start := values[first*size:][:chunk*size], time.Now()
				must(0, p.Predict(y, [][]float64{some}))
				middle := time.Now()
				for sample[0] = range slices.Chunk(some, size) {
					m.Excess(sample)
				}
				predicting, checking = min(predicting, middle.Sub(start)), min(checking, time.Since(middle))
			}
			b.ReportMetric(float64(checking)/chunk, "ns/excess")
			b.ReportMetric(100*float64(checking)/float64(predicting), "%-of-prediction")
		})
	}
}
