package fnm_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"

	"gonum.org/v1/gonum/floats"
)

// The tests learn u = a·sin(x)·(1 + y²) + b·x·y and q = (a + 2, a·b) from z = (a, b) or from f = a·sin(x) + b·x.

func quantities(n int) []quantity.Quantity {
	x, y := quantity.UniformAxis("x", n, 0, 3), quantity.UniformAxis("y", n, -1, 1)
	return []quantity.Quantity{
		{Name: "z", Components: []int{2}}, {Name: "f", Axes: []quantity.Axis{x}},
		{Name: "u", Axes: []quantity.Axis{x, y}}, {Name: "q", Components: []int{2}},
	}
}

func sample(n int, a, b float64) [][]float64 {
	var f, u []float64
	axes := quantities(n)[2].Axes
	for _, x := range axes[0].Coordinates {
		f = append(f, a*math.Sin(x)+b*x)
		for _, y := range axes[1].Coordinates {
			u = append(u, a*math.Sin(x)*(1+y*y)+b*x*y)
		}
	}
	return [][]float64{{a, b}, f, u, {a + 2, a * b}}
}

const points, rowsInFile = 17, 60

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dataSet writes the rows that row returns, in double precision.
func dataSet(
	t testing.TB, columns []quantity.Quantity, physics quantity.Physics, row func(i int) artifacts.Row,
) *artifacts.Dataset {
	t.Helper()
	header, path := artifacts.Header{Physics: physics}, filepath.Join(t.TempDir(), "data.parquet")
	for _, q := range columns {
		header.Columns = append(header.Columns, artifacts.Column{Quantity: q, Type: artifacts.Float64})
	}
	w := must(artifacts.Create(path, header))
	for i := range rowsInFile {
		must(0, w.Append(row(i)))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	t.Cleanup(data.Close)
	return data
}

func drawn(i int) [][]float64 {
	rng := rand.New(rand.NewPCG(1, uint64(i)))
	return sample(points, 1+rng.Float64(), 2*rng.Float64()-1)
}

func smoothData(t testing.TB) *artifacts.Dataset {
	return dataSet(t, quantities(points), quantity.Physics{}, func(i int) artifacts.Row {
		return artifacts.Row{ID: int64(i), Values: drawn(i)}
	})
}

func trained(t testing.TB, data *artifacts.Dataset, s fnm.Settings) *fnm.Model {
	t.Helper()
	model, _, err := fnm.Train(t.Context(), data, s)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// predicted returns the outputs for one row.
func predicted(t testing.TB, m *fnm.Model, o fnm.Options, inputs ...[]float64) [][]float64 {
	t.Helper()
	p := must(m.NewPredictor(o))
	defer p.Close()
	var outputs [][]float64
	for _, q := range p.Outputs {
		outputs = append(outputs, make([]float64, q.Size()))
	}
	must(0, p.Predict(outputs, inputs))
	return outputs
}

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}
