package fnm_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// The noise is a tenth of an output that spans six decades.
func TestStandardDeviationsAreThoseOfTheErrorsAtEverySize(t *testing.T) {
	const noise = 0.1
	random := rand.New(rand.NewPCG(1, 1))
	data := dataSet(t, []quantity.Quantity{{Name: "x"}, {Name: "y"}}, quantity.Physics{}, func(i int) artifacts.Row {
		x := random.Float64()
		y := math.Pow(1e6, x) * math.Exp(noise*random.NormFloat64())
		return artifacts.Row{ID: int64(i), Values: [][]float64{{x}, {y}}}
	})
	for kind, s := range map[string]fnm.Settings{
		fnm.GaussianProcess: {Rows: 60}, fnm.MLP: {Steps: 300, Validation: new(0.5)},
	} {
		s.Kind, s.Inputs, s.Outputs = kind, []string{"x"}, []string{"y"}
		path := filepath.Join(t.TempDir(), "model.arrow")
		must(0, trained(t, data, s).Save(path, artifacts.Provenance{}))
		m := must(fnm.Load(path))
		if rows := m.Training.ValidationScores["y"][0].Rows; kind == fnm.GaussianProcess && rows != s.Rows {
			t.Errorf("the Gaussian process is scored on %d of its %d rows", rows, s.Rows)
		}
		p := must(m.NewPredictor(fnm.Options{}))
		defer p.Close()
		y, deviations := [][]float64{{0, 0}}, [][]float64{{0, 0}}
		must(p.PredictWithDeviations(y, deviations, [][]float64{{0.1, 0.9}}))
		for row, deviation := range deviations[0] {
			if !expect.NearRelative(deviation/y[0][row], noise, 0.3) {
				t.Errorf("%s predicts %.3g ± %.3g, want a tenth of it", kind, y[0][row], deviation)
			}
		}
	}
}

// Five points are far too few for these waves.
func TestCoarseRowsDoNotSpoilAGaussianProcess(t *testing.T) {
	for name, f := range map[string]func(float64) float64{"plain": math.Cbrt, "logarithmic": math.Exp} {
		random := rand.New(rand.NewPCG(1, 1))
		field := func(n int) quantity.Quantity {
			return quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", n, 0, 1)}}
		}
		truth := func(n int, a float64) (u []float64) {
			for _, x := range field(n).Axes[0].Coordinates {
				u = append(u, f(8+4*a*math.Sin(14*x)))
			}
			return u
		}
		dataOn := func(n int) *artifacts.Dataset {
			columns := []quantity.Quantity{{Name: "a"}, field(n)}
			return dataSet(t, columns, quantity.Physics{}, func(i int) artifacts.Row {
				a := random.Float64()
				return artifacts.Row{ID: int64(i), Values: [][]float64{{a}, truth(n, a)}}
			})
		}
		s := fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"a"}, Outputs: []string{"u"}, Rows: 60}
		m := trainedOn(t, s, dataOn(33), dataOn(5))
		if e := relativeError(predicted(t, m, fnm.Options{}, []float64{0.5})[0], truth(33, 0.5)); !(e < 1e-4) {
			t.Errorf("%s: the error is %.2g, want under 1e-4", name, e)
		}
	}
}
