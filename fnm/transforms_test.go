package fnm_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// decades holds y = b + log10 k, of p = (b, k).
func decades(t *testing.T) *artifacts.Dataset {
	joint := quantity.NewJoint(
		quantity.Parameter{Prior: quantity.Prior{Kind: quantity.Uniform, Column: "p", Dim: 1, Low: -1, High: 1}},
		quantity.Parameter{Prior: quantity.Prior{Kind: quantity.LogUniform, Column: "p", Dim: 1, Low: 1e-9,
			High: 1e-5}},
	)
	declare := func(h *artifacts.Header) {
		h.Columns, h.Priors = artifacts.ExactColumnsOf(joint.Columns[0], quantity.Quantity{Name: "y"}), joint.Priors
	}
	design, u := must(quantity.NewDesign(quantity.Halton, 100, 2, 1)), make([]float64, 2)
	return someRows(t, 0, 100, declare, func(i int) [][]float64 {
		p := make([]float64, 2)
		design(u, i)
		joint.Quantile([][]float64{p}, u)
		return [][]float64{p, {p[0] + math.Log10(p[1])}}
	})
}

func TestALogUniformParameterIsLearnedInEveryDecade(t *testing.T) {
	for kind, steps := range map[string]int{fnm.GaussianProcess: 0, fnm.MLP: 300} {
		path := filepath.Join(t.TempDir(), "model.arrow")
		settings := fnm.Settings{Kind: kind, Inputs: []string{"p"}, Outputs: []string{"y"}, Steps: steps, Threads: 1}
		must(0, trainedOn(t, settings, decades(t)).Save(path, artifacts.Provenance{}))
		m := must(fnm.Load(path))
		p := must(m.NewPredictor(fnm.Options{Threads: 1}))
		defer p.Close()
		for _, k := range []float64{3e-9, 3e-8, 3e-6} {
			x, y := [][]float64{{0.2, k}}, [][]float64{{0}}
			must(0, p.Predict(y, x))
			slopes := gradientOf(p, [][]float64{{1}}, x)[0]
			if !expect.Near(y[0][0], 0.2+math.Log10(k), 0.02) || !expect.Near(slopes[0], 1, 0.05) ||
				!expect.Near(slopes[1]*k*math.Ln10, 1, 0.05) {
				t.Errorf("%s at k = %g: y = %g with slopes %g", kind, k, y[0][0], slopes)
			}
		}
		if err := p.Predict([][]float64{{0}}, [][]float64{{0, -1e-7}}); err == nil ||
			!strings.Contains(err.Error(), "p[1] is -1e-07") {
			t.Errorf("%s: a negative k gives the error %v", kind, err)
		}
		if excess := m.Excess([][]float64{{0, 1e-11}}); !expect.Near(excess.Fraction, 0.5, 0.03) {
			t.Errorf("%s: two decades below four is an excess of %g", kind, excess.Fraction)
		}
	}
}
