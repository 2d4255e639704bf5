package fnm_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

func barelyTrained(t *testing.T) *fnm.Model {
	s := small("f", "u")
	s.Steps = 5
	return trained(t, smoothData(t), s)
}

func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	const rows = 300 // more than one batch
	m, size := barelyTrained(t), points*points
	var inputs []float64
	for i := range rows {
		inputs = append(inputs, drawn(i)[1]...)
	}
	p, outputs := must(m.NewPredictor(fnm.Options{})), make([]float64, rows*size)
	defer p.Close()
	must(0, p.Predict([][]float64{outputs}, [][]float64{inputs}))
	for _, i := range []int{0, 31, 255, 256, rows - 1} {
		if e := relativeError(outputs[i*size:][:size], predicted(t, m, fnm.Options{}, drawn(i)[1])[0]); !(e < 1e-6) {
			t.Errorf("row %d differs by %.2g from the same row alone", i, e)
		}
	}
}

func TestOutputAxesFollowTheInputs(t *testing.T) {
	p := must(barelyTrained(t).NewPredictor(fnm.Options{Inputs: quantities(40)[1:2]}))
	defer p.Close()
	if shape := p.Outputs[0].Shape(); !slices.Equal(shape, []int{40, points}) {
		t.Errorf("the output has shape %v", shape)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want %q", err, want)
	}
}

func TestPredictorRefusesWhatDoesNotFit(t *testing.T) {
	m := barelyTrained(t)
	for want, q := range map[string]quantity.Quantity{
		"found z [2], but the model was trained on f [17] over x": quantities(points)[0],
		"runs from 0 to 4, but in training it runs from 0 to 3": {Name: "f",
			Axes: []quantity.Axis{quantity.UniformAxis("x", 9, 0, 4)}},
		"has period 3, but in training it runs from 0 to 3": {Name: "f",
			Axes: []quantity.Axis{quantity.PeriodicAxis("x", 9, 3)}},
		"found f [17 2] over x, but the model was trained on f [17]": {Name: "f", Axes: m.Inputs[0].Axes,
			Components: []int{2}},
	} {
		_, err := m.NewPredictor(fnm.Options{Inputs: []quantity.Quantity{q}})
		expectError(t, err, want)
	}
	p := must(m.NewPredictor(fnm.Options{}))
	defer p.Close()
	expectError(t, p.Predict([][]float64{make([]float64, 5)}, drawn(0)[1:2]), "got 5 values for 1 rows of u [17 17]")
	expectError(t, p.Predict(nil, drawn(0)), "got 4 inputs and 0 outputs")
}

func TestLoadRefusesAFileThatDoesNotMatchItsArchitecture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.arrow")
	m := barelyTrained(t)
	for want, change := range map[string][2]string{
		`array "fourier1.matrix" has shape [16 16], the architecture needs float32 [17 17]`: {`"width":16`,
			`"width":17`},
		"layers must be from 1 to 64, not 4000000000": {`"layers":4`,
			`"layers":4000000000`},
		"do not cover the inputs": {`"axes":["x"]`,
			`"axes":["y"]`},
	} {
		must(0, m.Save(path, artifacts.Provenance{}))
		file := must(artifacts.ReadModel(path))
		file.Spec = []byte(strings.Replace(string(file.Spec), change[0], change[1], 1))
		must(0, artifacts.WriteModel(path, file))
		_, err := fnm.Load(path)
		expectError(t, err, want)
	}
}
