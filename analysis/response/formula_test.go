package response

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// decayProblem has v = p[0]·exp(−p[1]·t), and declares no observable.
func decayProblem() problem {
	time := quantity.UniformAxis("t", 201, 0, 4)
	return problem{
		prior:  quantity.Prior{Kind: quantity.Uniform, Column: "p", Dim: 2, Low: 1, High: 2},
		fields: []quantity.Quantity{{Name: "v", Axes: []quantity.Axis{time}}},
		solve: func(fields [][]float64, p []float64) {
			for i, t := range time.Coordinates {
				fields[0][i] = p[0] * math.Exp(-p[1]*t)
			}
		},
	}
}

func TestFormulasOfAFieldAndOfParameters(t *testing.T) {
	p := decayProblem()
	models := []string{
		trained(t, p.write(t, 30, 1), fnm.GaussianProcess, "p", "v"),
		trained(t, p.write(t, 30, 2), fnm.GaussianProcess, "p", "v"),
	}
	exact := func(p []float64) []float64 {
		return []float64{math.Ln2 / p[1], p[0] * math.Exp(-0.21*p[1]), p[1] - p[0]*p[0]}
	}
	for members := 1; members <= 2; members++ {
		formulas := []string{"share=v/p[0]", "half [s]=crossing(share,.5)"}
		s := must(Open(Source{Models: models[:members], Formulas: formulas}))
		for _, text := range []string{"half", "v@0.21", "p[1] - p[0]^2", " v@0.21"} {
			must(s.Observe(text))
		}
		if want := []string{"half", "v@0.21", "p[1] - p[0]^2"}; !slices.Equal(s.Names, want) {
			t.Fatalf("the values are %q, want %q", s.Names, want)
		}
		check(s.RequireSkill([]int{0, 1, 2}, nil))

		m := must(s.NewMap(1))
		defer m.Close()
		x, y, dx, dy := []float64{1.3, 1.6}, make([]float64, 3), make([]float64, 2), []float64{1, -2, 0.5}
		check(m.Values(y, x))
		check(m.Gradient(dx, dy, x))
		if !expect.AllNear(y, exact(x), 2e-3) {
			t.Errorf("%d models give %v, want %v", members, y, exact(x))
		}
		for j := range x {
			const step = 1e-3
			at := func(shift float64) float64 {
				moved := slices.Clone(x)
				moved[j] += shift
				check(m.Values(y, moved))
				return floats.Dot(dy, y)
			}
			if want := (at(step) - at(-step)) / (2 * step); !expect.Near(dx[j], want, 2e-3) {
				t.Errorf("%d models have the slope %v in p[%d], want %v", members, dx[j], j, want)
			}
		}

		const rows = 60
		runs, bands := must(s.HeldOut(t.Context(), p.write(t, rows, 3), 1)), s.Bands(0.9)
		covered := make([]int, len(bands))
		for row := range rows {
			p.prior.Draw(x, 3, uint64(row))
			if truth := runs.True.RawRowView(row); !expect.AllNear(truth, exact(x), 2e-4) {
				t.Fatalf("the truth at %v is %v, want %v", x, truth, exact(x))
			}
			for at, b := range bands {
				miss := math.Abs(runs.True.At(row, at) - runs.Predicted.At(row, at))
				if deviation := runs.Deviations.At(row, at); miss <= b.Multiple*deviation && deviation < 0.02 {
					covered[at]++
				}
			}
		}
		if slices.Min(covered) < 0.8*rows {
			t.Errorf("the 90%% bands of %d models hold %v of %d runs", members, covered, rows)
		}
	}

	s := must(Open(Source{Models: models[:1]}))
	for text, want := range map[string]string{
		"v":       "it is the field v [201] over t, and a number is needed",
		"max(w)":  `formula "max(w)": nothing is called "w"; there is "p", "v"`,
		"2*p*v@0": "has 2 values, and one is needed",
	} {
		_, err := s.Observe(text)
		wantError(t, err, want)
	}
}

func TestAFormulaOfWhatTheModelHasNotLearnedIsRefused(t *testing.T) {
	p := importedProblem()
	p.solve = func(fields [][]float64, p []float64) { fields[0][0], fields[0][1] = p[0], math.Sin(1e6*p[1]) }
	model := trained(t, p.write(t, 60, 1), fnm.GaussianProcess, "p", "y")
	s := must(Open(Source{Models: []string{model}, TrainingRanges: true}))
	check(s.RequireSkill([]int{must(s.Observe("2*Flow"))}, nil))
	wantError(t, s.RequireSkill([]int{must(s.Observe("Flow+load"))}, nil), `in "load", which "Flow+load" reads`)
}
