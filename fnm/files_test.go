package fnm_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// someRows writes the samples from first up to end, under a header that change may edit.
func someRows(
	t testing.TB, first, end int, change func(*artifacts.Header), row func(i int) [][]float64,
) *artifacts.Dataset {
	t.Helper()
	header := artifacts.Header{Columns: artifacts.ExactColumnsOf(quantities(points)...)}
	path := filepath.Join(t.TempDir(), "part.parquet")
	if change != nil {
		change(&header)
	}
	w := must(artifacts.Create(path, header))
	for i := first; i < end; i++ {
		must(0, w.Append(artifacts.Row{ID: int64(i - first), Values: row(i)}))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	t.Cleanup(data.Close)
	return data
}

func savedBytes(t testing.TB, m *fnm.Model) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.arrow")
	must(0, m.Save(path, artifacts.Provenance{}))
	return must(os.ReadFile(path))
}

func trainedOn(t testing.TB, s fnm.Settings, data ...*artifacts.Dataset) *fnm.Model {
	t.Helper()
	model, _, err := fnm.Train(t.Context(), data[0], s, data[1:]...)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestFilesTakeTurnsAndFewerRowsStayASubset(t *testing.T) {
	large, few := someRows(t, 0, 50, nil, drawn), someRows(t, 50, 54, nil, drawn)
	seen := func(n int, data ...*artifacts.Dataset) (rows []int) {
		m := trainedOn(t, fnm.Settings{Kind: fnm.Mean, Inputs: []string{"z"}, Outputs: []string{"q"}, Rows: n, Seed: 3},
			data...)
		for i := range 54 {
			if m.Saw(drawn(i)[:1]) {
				rows = append(rows, i)
			}
		}
		return rows
	}
	var before []int
	for _, n := range []int{1, 4, 8, 30, 54} {
		rows := seen(n, large, few)
		if len(rows) != n || slices.ContainsFunc(before, func(i int) bool { return !slices.Contains(rows, i) }) {
			t.Errorf("%d rows are %v, after %v", n, rows, before)
		}
		before = rows
		if n >= 8 && !slices.Equal(rows, append(seen(n-4, large), 50, 51, 52, 53)) {
			t.Errorf("%d rows are %v, and not the small file and the large one's own choice", n, rows)
		}
	}
	if all := seen(0, large, few); len(all) != 54 {
		t.Errorf("the default took %d rows", len(all))
	}
}

func TestARepeatedRowCountsOnce(t *testing.T) {
	data, s := someRows(t, 0, 120, nil, drawn), small("f", "q")
	s.Steps = 10
	if !bytes.Equal(savedBytes(t, trainedOn(t, s, data)),
		savedBytes(t, trainedOn(t, s, data, data, someRows(t, 7, 30, nil, drawn)))) {
		t.Error("repeated rows changed the model")
	}
}

// The outputs are noise, so only a leak lets a Gaussian process predict the validation rows.
func TestASampleMeasuredTwiceStaysOnOneSide(t *testing.T) {
	measured := func(i int) [][]float64 {
		sample := min(i, 199-i)
		row, noise := drawn(sample), drawn(1000 + sample)[0]
		row[3] = []float64{noise[0] - 1.5 + 1e-6*float64(i/100), noise[1]}
		return row
	}
	for _, files := range [][]*artifacts.Dataset{
		{someRows(t, 0, 200, nil, measured)},
		{someRows(t, 0, 100, nil, measured), someRows(t, 100, 200, nil, measured)},
	} {
		m := trainedOn(t, fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"z"}, Outputs: []string{"q"}},
			files...)
		if e := m.Training.ValidationErrors["q"]; m.Training.Rows != 200 || !(e > 0.5) {
			t.Errorf("%d rows of noise in %d files have the validation error %g", m.Training.Rows, len(files), e)
		}
	}
}

// rod declares what a solver would.
func rod(h *artifacts.Header) {
	h.Priors = []quantity.Prior{{Kind: quantity.Uniform, Column: "z", Dim: 2, Low: -1, High: 2}}
	h.Problem, h.Solvers = "rod", []string{"first"}
	h.Columns[3].Labels = []string{"drag", "lift"}
	h.Observables = []quantity.Observable{{Kind: quantity.Integral, Column: "m", Fields: []string{"u"}}}
}

func rodWith(change func(*artifacts.Header)) func(*artifacts.Header) {
	return func(h *artifacts.Header) { rod(h); change(h) }
}

func TestFilesMustAgreeInWhatTheyDeclare(t *testing.T) {
	first, s := someRows(t, 0, 20, rod, drawn), fnm.Settings{
		Kind: fnm.Mean, Inputs: []string{"f"}, Outputs: []string{"q", "u"},
	}
	for want, change := range map[string]func(*artifacts.Header){
		`the prior of "z" is 2 values, uniform on [3, 4]`: func(h *artifacts.Header) {
			h.Priors[0].Low, h.Priors[0].High = 3, 4
		},
		"the problem is beam, but rod": func(h *artifacts.Header) { h.Problem = "beam" },
		"come from second, but from first": func(h *artifacts.Header) {
			h.Solvers = []string{"second"}
		},
		`"m" is the integral of "f", but`: func(h *artifacts.Header) {
			h.Observables[0].Fields = []string{"f"}
		},
		"runs from 0 to 4": func(h *artifacts.Header) {
			h.Columns[1].Axes[0] = quantity.UniformAxis("x", points, 0, 4)
		},
		"there is f [17] over t": func(h *artifacts.Header) {
			h.Columns[1].Axes[0].Name = "t"
		},
		`are "drag", "moment"`: func(h *artifacts.Header) {
			h.Columns[3].Labels[1] = "moment"
		},
		`has no column "q"`: func(h *artifacts.Header) { h.Columns[3].Name = "r" },
	} {
		_, _, err := fnm.Train(t.Context(), first, s, someRows(t, 20, 22, rodWith(change), drawn))
		expectError(t, err, want)
	}
	m := trainedOn(t, s, someRows(t, 20, 22, nil, drawn), first)
	if m.Physics.Problem != "rod" || len(m.Priors) != 1 || len(m.Observables) != 1 || len(m.Outputs[0].Labels) != 2 {
		t.Errorf("beside a file that declares nothing, the model has %+v, %v and %v",
			m.Physics, m.Priors, m.Observables)
	}
	s.AllowOtherSolver = true
	second := someRows(t, 20, 22, rodWith(func(h *artifacts.Header) { h.Solvers = []string{"second"} }), drawn)
	if got := trainedOn(t, s, first, second).Physics.Solvers; !slices.Equal(got, []string{"first", "second"}) {
		t.Errorf("the model of two solvers names %q", got)
	}
}

func TestLabelsInAnotherOrderAndCaseGiveTheSameModel(t *testing.T) {
	first, s := someRows(t, 0, 20, rod, drawn), small("f", "q")
	s.Steps = 10
	swapped := someRows(t, 20, 40, rodWith(func(h *artifacts.Header) {
		h.Columns[3].Labels = []string{"LIFT", "Drag"}
	}),
		func(i int) [][]float64 {
			row := drawn(i)
			slices.Reverse(row[3])
			return row
		})
	want := savedBytes(t, trainedOn(t, s, first, someRows(t, 20, 40, rod, drawn)))
	if !bytes.Equal(savedBytes(t, trainedOn(t, s, first, swapped)), want) {
		t.Error("the order of the labels changed the model")
	}
}

func TestAModelKeepsTheWidestPriorInAnyOrderOfFiles(t *testing.T) {
	wide, s := someRows(t, 0, 20, rod, drawn), fnm.Settings{
		Kind: fnm.Mean, Inputs: []string{"z"}, Outputs: []string{"q"},
	}
	narrow := someRows(t, 20, 30, rodWith(func(h *artifacts.Header) {
		h.Priors = []quantity.Prior{
			{Kind: quantity.Uniform, Column: "z", Dim: 1, Low: 0, High: 1},
			{Kind: quantity.Constant, Column: "z", Dim: 1, Mean: 2},
		}
	}), drawn)
	for _, files := range [][]*artifacts.Dataset{{wide, narrow}, {narrow, wide}} {
		if m := trainedOn(t, s, files...); m.Training.Rows != 30 || !slices.Equal(m.Priors, wide.Priors) {
			t.Errorf("%d rows, with the priors %v", m.Training.Rows, m.Priors)
		}
	}
}
