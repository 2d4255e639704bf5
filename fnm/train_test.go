package fnm_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"

	"gonum.org/v1/gonum/floats"
)

func small(input, output string) fnm.Settings {
	return fnm.Settings{Inputs: strings.Fields(input), Outputs: strings.Fields(output), Width: 16, Steps: 400, Seed: 1}
}

func TestEveryModelLearnsAndHoldsOnOtherGrids(t *testing.T) {
	data, column := smoothData(t), map[string]int{"z": 0, "f": 1, "u": 2, "q": 3}
	mlp := small("f", "u")
	mlp.Kind = fnm.MLP
	for name, s := range map[string]fnm.Settings{
		"F2F": small("f", "u"), "F2V": small("f", "q"), "V2F": small("z", "u"), "V2V": small("z",
			"q"), "F2F mixed": small("z f", "q u"), "MLP": mlp,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "model.arrow")
			must(0, trained(t, data, s).Save(path, artifacts.Provenance{}))
			m := must(fnm.Load(path))
			if m.Name() != name[:3] {
				t.Errorf("the model is named %s", m.Name())
			}
			for _, n := range []int{points, 12, 65} {
				var o fnm.Options
				var inputs [][]float64
				truth := sample(n, 1.3, 0.4)
				for _, name := range s.Inputs {
					o.Inputs, inputs = append(o.Inputs, quantities(n)[column[name]]), append(inputs,
						truth[column[name]])
				}
				for _, name := range s.Outputs {
					o.Outputs = append(o.Outputs, quantities(n)[column[name]])
				}
				for i, got := range predicted(t, m, o, inputs...) {
					if e := relativeError(got, truth[column[s.Outputs[i]]]); !(e < 0.01) {
						t.Errorf("%s on %d points is off by %.2g", s.Outputs[i], n, e)
					}
				}
			}
		})
	}
}

func TestTheSeedAloneDecidesTheModel(t *testing.T) {
	data := smoothData(t)
	for _, recipe := range []string{fnm.DefaultRecipe, fnm.PaperRecipe} {
		file := func(seed int64, threads int) []byte {
			s, path := small("f", "u q"), filepath.Join(t.TempDir(), "model.arrow")
			s.Recipe, s.Steps, s.Seed, s.Threads = recipe, 12, seed, threads
			must(0, trained(t, data, s).Save(path, artifacts.Provenance{}))
			return must(os.ReadFile(path))
		}
		if first := file(1, 1); !bytes.Equal(first, file(1, 3)) || bytes.Equal(first, file(2, 1)) {
			t.Errorf("recipe %s: the bytes must depend on the seed and not on the threads", recipe)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	for _, unit := range []float64{1e-40, 1e45} {
		data := dataSet(t, quantities(points), quantity.Physics{}, func(i int) artifacts.Row {
			row := drawn(i)
			floats.Scale(1/unit, row[0])
			floats.AddConst(1e9/unit, row[0])
			floats.Scale(unit, row[2])
			return artifacts.Row{Values: row, ID: int64(i)}
		})
		got := predicted(t, trained(t, data, small("z", "u")), fnm.Options{},
			[]float64{(1e9 + 1.3) / unit, (1e9 + 0.4) / unit})[0]
		floats.Scale(1/unit, got)
		if e := relativeError(got, sample(points, 1.3, 0.4)[2]); !(e < 0.01) {
			t.Errorf("in units of %g the error is %.2g", unit, e)
		}
	}
}

func TestFewerRowsAreASubsetAndFailedRowsAreLeftOut(t *testing.T) {
	data := dataSet(t, quantities(points), quantity.Physics{}, func(i int) artifacts.Row {
		if i%3 == 0 {
			return artifacts.Row{ID: int64(i), Failure: "diverged", Values: drawn(i)[:1]}
		}
		return artifacts.Row{ID: int64(i), Values: drawn(i)}
	})
	var before []int
	for _, n := range []int{1, 7, 25, 40} {
		m := trained(t, data,
			fnm.Settings{Kind: fnm.Mean, Inputs: []string{"z"}, Outputs: []string{"q"}, Rows: n, Seed: 5})
		var seen []int
		mean := make([]float64, 2)
		for i := range rowsInFile {
			if m.Saw(drawn(i)[:1]) {
				seen = append(seen, i)
				floats.AddScaled(mean, 1/float64(n), drawn(i)[3])
			}
		}
		unseen := func(i int) bool { return !slices.Contains(seen, i) }
		if len(seen) != n || slices.ContainsFunc(before, unseen) ||
			slices.ContainsFunc(seen, func(i int) bool { return i%3 == 0 }) {
			t.Errorf("%d rows are %v, after %v", n, seen, before)
		}
		if got := predicted(t, m, fnm.Options{}, []float64{0, 0})[0]; !floats.EqualApprox(got, mean, 1e-12) {
			t.Errorf("the mean of %d rows is %v, want %v", n, got, mean)
		}
		before = seen
	}
}

// q = (a + b, b²/a) has degree 1, and under b → −b it becomes (a − b, b²/a), which needs a as a third channel.
func TestDeclaredPhysicsReachesBeyondTheData(t *testing.T) {
	truth := func(a, b float64) []float64 { return []float64{a + b, b * b / a, a} }
	physics := quantity.Physics{
		Symmetries: []quantity.Symmetry{{Name: "mirror", Actions: map[string]quantity.Action{
			"z": {Matrix: [][]float64{{1, 0}, {0, -1}}}, "q": {Matrix: [][]float64{{-1, 0, 2}, {0, 1, 0}, {0, 0, 1}}},
		}}},
		Homogeneity: &quantity.Homogeneity{Degrees: map[string][]int{"z": {1, 1}, "q": {1, 1, 1}},
			Scales: map[string][]int{"z": {0}}},
	}
	columns := []quantity.Quantity{{Name: "z", Components: []int{2}}, {Name: "q", Components: []int{3}}}
	data := dataSet(t, columns, physics, func(i int) artifacts.Row {
		z := drawn(i)[0]
		z[1] = math.Abs(z[1])
		return artifacts.Row{ID: int64(i), Values: [][]float64{z, truth(z[0], z[1])}}
	})
	path := filepath.Join(t.TempDir(), "model.arrow")
	must(0, trained(t, data, small("z", "q")).Save(path, artifacts.Provenance{}))
	input := []float64{1000, -600}
	if got := predicted(t, must(fnm.Load(path)), fnm.Options{},
		input)[0]; !(relativeError(got, truth(1000, -600)) < 0.01) || input[0] != 1000 {
		t.Errorf("%v gives %v, want %v", input, got, truth(1000, -600))
	}
	p := must(must(fnm.Load(path)).NewPredictor(fnm.Options{}))
	defer p.Close()
	expectError(t, p.Predict([][]float64{make([]float64, 3)}, [][]float64{{-1, 0}}),
		`of "z" have the mean -1, which must be positive`)
}

func TestEveryChannelIsLearnedBesideConstantAndLargerOnes(t *testing.T) {
	truth := func(a, b float64) []float64 { return []float64{3e-9 * a * a, 0, 1e2, 1e-3 * (2 + a*b)} }
	columns := []quantity.Quantity{quantities(33)[0], quantities(33)[1], {Name: "q", Components: []int{4}}}
	data := dataSet(t, columns, quantity.Physics{}, func(i int) artifacts.Row {
		z := drawn(i)[0]
		return artifacts.Row{ID: int64(i), Values: [][]float64{z, slices.Repeat([]float64{0.1}, 33), truth(z[0], z[1])}}
	})
	for _, kind := range []string{fnm.Fourier, fnm.GaussianProcess} {
		s := small("z f", "q")
		s.Kind = kind
		if kind == fnm.GaussianProcess {
			s.Width, s.Steps = 0, 0
		}
		// The constant input comes back rounded to single precision.
		got := predicted(t, trained(t, data, s), fnm.Options{}, []float64{1.3, 0.4},
			slices.Repeat([]float64{float64(float32(0.1))}, 33))[0]
		for c, want := range truth(1.3, 0.4) {
			if !(math.Abs(got[c]-want) <= 0.02*want+1e-15) {
				t.Errorf("%s: channel %d is %g, want %g", kind, c, got[c], want)
			}
		}
	}
}
