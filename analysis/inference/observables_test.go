package inference

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// In these tests the material is a laminate of the layers a and 3a, whose effective tensor is diag(1.5a, 2a).
var (
	torus       = []quantity.Axis{quantity.PeriodicAxis("x1", 2, 1), quantity.PeriodicAxis("x2", 1, 1)}
	coefficient = quantity.Quantity{Name: "coefficient", Axes: torus, Components: []int{3}}
	corrector   = quantity.Quantity{Name: "corrector", Axes: torus, Components: []int{2}}
	effective   = quantity.Quantity{Name: "effective", Components: []int{2, 2}}
	bothForms   = []quantity.Observable{
		{Kind: quantity.Effective, Column: "effective", Fields: []string{"coefficient", "corrector"}},
		{Kind: quantity.Energy, Column: "effective", Fields: []string{"coefficient", "corrector"}},
	}
)

// halfCorrector maps a to half the true corrector, and never sees the coefficient.
type halfCorrector struct{}

func (halfCorrector) PredictAndReport(outputs, inputs [][]float64) ([]fnm.Report, error) {
	rows := len(inputs[len(inputs)-1])
	copy(outputs[0], slices.Repeat([]float64{-0.0625, 0, 0.0625, 0}, rows))
	return make([]fnm.Report, rows), nil
}

func (halfCorrector) Diagnostics() []string           { return nil }
func (halfCorrector) ObservableMean(string) []float64 { return nil }

func (halfCorrector) SawOnOtherGrid(context.Context, *artifacts.Dataset) (map[int]bool, error) {
	return nil, nil
}

func (halfCorrector) Saw(inputs [][]float64) bool          { return len(inputs) != 1 }
func (halfCorrector) Mean([]quantity.Quantity) [][]float64 { return [][]float64{{0, 0, 0, 0}} }

func laminates(t *testing.T, columns int) *artifacts.Dataset {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.parquet")
	w, err := artifacts.Create(path, artifacts.Header{Columns: artifacts.ColumnsOf(slope, coefficient, corrector, effective)[:columns]})
	check(t, err)
	for _, a := range []float64{1, 3} {
		values := [][]float64{{a}, {a, 0, a, 3 * a, 0, 3 * a}, {-0.125, 0, 0.125, 0}, {1.5 * a, 0, 0, 2 * a}}
		check(t, w.Append(artifacts.Row{Values: values[:columns]}))
	}
	check(t, w.Commit())
	return open(t, path)
}

func correctorSurrogate(t *testing.T, data *artifacts.Dataset) *surrogate {
	t.Helper()
	inputs, outputs := []quantity.Quantity{slope}, []quantity.Quantity{corrector}
	given, err := givenFields(data, inputs, outputs, bothForms)
	check(t, err)
	s, err := newSurrogate([]predictor{halfCorrector{}}, inputs, given, outputs, bothForms)
	check(t, err)
	return s
}

func TestEvaluateScoresBothFormsWithAFieldFromTheData(t *testing.T) {
	data := laminates(t, 4)
	_, e := setUp(t, line)
	_, err := e.evaluate(t.Context(), correctorSurrogate(t, data), halfCorrector{}, data, analysis.Run{})
	check(t, err)
	run, err := analysis.ReadRun(e.Out)
	check(t, err)
	// Without a corrector both forms are off by a/2. The flux is linear in the corrector's error, and the energy quadratic.
	m := run.Metrics()
	got := []float64{m.Quantities["effective"].Absolute, m.Quantities["effective_energy"].Absolute, *m.QoIAbsError, run.Scores[2].Baseline.Absolute}
	if want := []float64{0.5, 0.25, 0.5, 1}; !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("errors = %v, want %v", got, want)
	}
}

func TestPredictComputesBothFormsOnlyIfTheDataHasTheField(t *testing.T) {
	data := laminates(t, 2)
	_, e := setUp(t, line)
	check(t, correctorSurrogate(t, data).writePredictions(t.Context(), data, e.Job))
	rows, err := open(t, e.Out).Read([]string{"effective", "effective_energy"}, nil)
	check(t, err)
	if got := slices.Concat(rows.Sample(0, 0), rows.Sample(1, 0)); !slices.Equal(got, []float64{1.75, 0, 0, 2, 1.625, 0, 0, 2}) {
		t.Errorf("the two forms are %v", got)
	}
	if results := correctorSurrogate(t, laminates(t, 1)).results(); len(results) != 1 {
		t.Errorf("without the coefficient the results are %v", results)
	}
}

func TestForcesFromTwoPressuresGetTwoNamesAndTheWallOfTheData(t *testing.T) {
	around, outward := quantity.UniformAxis("i", 5, 0, 1), quantity.UniformAxis("j", 2, 0, 1)
	field := func(name string, channels int, axes ...quantity.Axis) quantity.Quantity {
		return quantity.Quantity{Name: name, Axes: axes, Components: []int{channels}}
	}
	trained := []quantity.Observable{
		{Kind: quantity.Forces, Column: "forces", Fields: []string{"surface", "surface_pressure"}, Mach: 1},
		{Kind: quantity.Forces, Column: "forces", Fields: []string{"mesh", "pressure"}, Mach: 1, Wall: []int{50, 170}},
	}
	data := &artifacts.Dataset{Header: artifacts.Header{Observables: slices.Clone(trained)}}
	data.Observables[1].Wall = []int{1, 3}
	s, err := newSurrogate(nil, nil, []quantity.Quantity{field("surface", 2, around), field("mesh", 2, around, outward)},
		[]quantity.Quantity{field("surface_pressure", 1, around), field("pressure", 1, around, outward)}, withWallsOf(data, trained))
	check(t, err)
	if got := quantity.Names(s.results()[2:]); !slices.Equal(got, []string{"forces", "forces_from_pressure"}) {
		t.Errorf("the observables are %v", got)
	}
}

func TestGivenFieldsAndOutputsShareAGrid(t *testing.T) {
	flat := quantity.Quantity{Name: "coefficient", Components: []int{6}}
	if got := onGridOf(corrector, flat); !got.Equal(coefficient) {
		t.Errorf("a flat list becomes %v", got)
	}
	nodes, pixels := quantity.PeriodicAxis("x1", 8, 1), quantity.Pixels{coefficient.Name}
	finer := pixels.Centres(quantity.Quantity{Name: coefficient.Name, Axes: []quantity.Axis{nodes}})
	got := following([]quantity.Quantity{corrector}, []quantity.Quantity{finer}, pixels)
	if got[0].Points() != 8 || !got[0].Axes[0].Equal(nodes) || corrector.Points() != 2 {
		t.Errorf("%v becomes %v", corrector, got)
	}
}
