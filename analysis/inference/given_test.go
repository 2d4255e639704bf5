package inference

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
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
var halfCorrector = formula{predict: func(outputs [][]float64, _ float64) fnm.Report {
	copy(outputs[0], []float64{-0.0625, 0, 0.0625, 0})
	return fnm.Report{}
}}

func laminates(t *testing.T, columns int) *artifacts.Dataset {
	t.Helper()
	var rows []artifacts.Row
	for _, a := range []float64{1, 3} {
		values := [][]float64{{a}, {a, 0, a, 3 * a, 0, 3 * a}, {-0.125, 0, 0.125, 0}, {1.5 * a, 0, 0, 2 * a}}
		rows = append(rows, artifacts.Row{Values: values[:columns]})
	}
	all := artifacts.ColumnsOf(slope, coefficient, corrector, effective)
	return written(t, artifacts.Header{Columns: all[:columns]}, rows...)
}

// startCorrector starts halfCorrector, trained on correctors whose mean is zero.
func startCorrector(t *testing.T, data *artifacts.Dataset) (*runner, Evaluation) {
	t.Helper()
	rows := written(t, artifacts.Header{Columns: artifacts.ColumnsOf(slope, corrector)},
		artifacts.Row{Values: [][]float64{{100}, {1, 0, 1, 0}}},
		artifacts.Row{Values: [][]float64{{101}, {-1, 0, -1, 0}}})
	models := ensembleOf(t, rows, []string{"corrector"}, halfCorrector)
	models.Observables = bothForms
	return start(t, models, data)
}

func TestEvaluateScoresBothFormsWithAFieldFromTheData(t *testing.T) {
	data := laminates(t, 4)
	r, e := startCorrector(t, data)
	run := scored(t, e, r, data)
	// Without a corrector both forms are off by a/2. The flux is linear in the corrector's error, and the energy
	// quadratic.
	m := run.Metrics()
	got := []float64{
		m.Quantities["effective"].Absolute, m.Quantities["effective_energy"].Absolute,
		*m.QoIAbsError, run.Scores[2].Baseline.Absolute,
	}
	if want := []float64{0.5, 0.25, 0.5, 1}; !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("errors = %v, want %v", got, want)
	}
}

func TestPredictComputesBothFormsOnlyIfTheDataHasTheField(t *testing.T) {
	data := laminates(t, 2)
	r, e := startCorrector(t, data)
	check(t, r.writePredictions(t.Context(), data, e.Job))
	rows, err := open(t, e.Out).Read([]string{"effective", "effective_energy"}, nil)
	check(t, err)
	got := slices.Concat(rows.Sample(0, 0), rows.Sample(1, 0))
	if !slices.Equal(got, []float64{1.75, 0, 0, 2, 1.625, 0, 0, 2}) {
		t.Errorf("the two forms are %v", got)
	}
	if r, _ := startCorrector(t, laminates(t, 1)); len(r.Results) != 1 || len(r.Omitted) != 1 {
		t.Errorf("without the coefficient the results are %v", r.Results)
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
	columns := []quantity.Quantity{
		slope, field("surface", 2, around), field("mesh", 2, around, outward),
		field("surface_pressure", 1, around), field("pressure", 1, around, outward),
	}
	row := artifacts.Row{Values: quantity.NewSamples(columns)}
	data := written(t, artifacts.Header{Columns: artifacts.ColumnsOf(columns...)}, row, row)
	models := ensembleOf(t, data, []string{"surface_pressure", "pressure"}, formula{})
	models.Observables, data.Observables = trained, slices.Clone(trained)
	data.Observables[1].Wall = []int{1, 3}
	r, _ := start(t, models, data)
	got := quantity.Names(surrogate.Quantities(r.Results[2:]))
	if !slices.Equal(got, []string{"forces", "forces_from_pressure"}) {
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
