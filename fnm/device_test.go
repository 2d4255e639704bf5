package fnm_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// testDevice returns the driver that FNMFLOW_TEST_DEVICE names, as `make test-gpu` sets it.
func testDevice(t *testing.T) string {
	name := os.Getenv("FNMFLOW_TEST_DEVICE")
	if name == "" {
		t.Skip("needs a device: see make test-gpu")
	}
	return name
}

// predictedRows returns the first output for all rows of the data, and its gradient for the first input.
func predictedRows(t *testing.T, m *fnm.Model, data *artifacts.Dataset, device string) (values, slopes []float64) {
	t.Helper()
	p := must(m.NewPredictor(fnm.Options{Device: device}))
	defer p.Close()
	inputs := must(data.Read(quantity.Names(m.Inputs), nil)).Values
	like := func(quantities []quantity.Quantity) (all [][]float64) {
		for _, q := range quantities {
			all = append(all, make([]float64, data.Rows()*q.Size()))
		}
		return all
	}
	outputs, dInputs := like(m.Outputs), like(m.Inputs)
	must(0, p.Predict(outputs, inputs))
	must(0, p.Gradient(dInputs, outputs, inputs))
	return outputs[0], dInputs[0]
}

// reflection declares that y → −y and b → −b together leave u, and change the sign of q₂.
var reflection = quantity.Symmetry{Name: "reflection", Actions: map[string]quantity.Action{
	"z": {Matrix: [][]float64{{1, 0}, {0, -1}}}, "q": {Matrix: [][]float64{{1, 0}, {0, -1}}},
	"u": {Reverse: []quantity.Reversal{{Axis: "y", About: quantity.EndForEnd}}},
}}

func TestEveryFamilyOnTheDevice(t *testing.T) {
	device := testDevice(t)
	for name, change := range map[string]func(*fnm.Settings){
		"symmetric V2F": func(s *fnm.Settings) { s.Inputs, s.Outputs, s.Layers = []string{"z"}, []string{"u", "q"}, 3 },
		"paper's F2F":   func(s *fnm.Settings) { s.Recipe, s.Layers, s.Modes, s.Norm = fnm.PaperRecipe, 2, 3, "h1" },
		"symmetric MLP": func(s *fnm.Settings) {
			s.Kind, s.Inputs, s.Outputs, s.Optimizer = fnm.MLP, []string{"z"}, []string{"q"}, "muon"
		},
		"polynomial":     func(s *fnm.Settings) { s.Kind, s.Layers = fnm.Polynomial, 1 },
		"Leray-Schauder": func(s *fnm.Settings) { s.Kind, s.Layers = fnm.LeraySchauder, 1 },
		"fixed point": func(s *fnm.Settings) {
			s.Kind, s.FixedPoint, s.Layers, s.Degree = fnm.Polynomial, true, 1, 3
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, s := someRows(t, 0, rowsInFile, func(h *artifacts.Header) {
				h.Symmetries = []quantity.Symmetry{reflection}
			}, drawn), small("f", "u")
			s.Steps, s.Width, s.Batch = 400, 8, 7
			change(&s)
			if s.FixedPoint {
				data = equationData(t)
				s.Inputs, s.Outputs = []string{data.Columns[0].Name}, []string{data.Columns[1].Name}
			}
			truth := must(data.Read(s.Outputs[:1], nil)).Values[0]
			var logErrors []float64
			for s.Seed = 5; s.Seed > 0; s.Seed-- {
				values, _ := predictedRows(t, trained(t, data, s), data, fnm.CPU)
				logErrors = append(logErrors, math.Log(relativeError(values, truth)))
			}

			s.Seed, s.Device = 1, device
			m := trained(t, data, s)
			values, slopes := predictedRows(t, m, data, fnm.CPU)
			got, want, spread := relativeError(values, truth), math.Exp(logErrors[4]), stat.StdDev(logErrors, nil)
			t.Logf("error %.4g on the device and %.4g on the processor; seeds spread by %.0f%%", got, want, 100*spread)
			if !(math.Abs(math.Log(got/want)) <= spread) {
				t.Error("the errors differ by more than the spread")
			}

			ownValues, ownSlopes := predictedRows(t, m, data, device)
			if errors := []float64{relativeError(ownValues, values),
				relativeError(ownSlopes, slopes)}; !(slices.Max(errors) < 5e-5) {
				t.Errorf("the device's values and gradients differ from the processor's by %.2g", errors)
			}

			output := filepath.Join(t.TempDir(), "model.arrow")
			stoppedAfter(t, data, s, output, 20)
			resumed, reports := stoppedAfter(t, data, s, output, s.Steps+1)
			if reports != 1+s.Steps-20 || !bytes.Equal(savedBytes(t, resumed), savedBytes(t, m)) {
				t.Errorf("resuming took %d reports, or gave other bytes", reports)
			}
		})
	}
}

func TestTrainingResumesOnAnotherDevice(t *testing.T) {
	data, s, output := smoothData(t), small("z", "q"), filepath.Join(t.TempDir(), "model.arrow")
	s.Kind, s.Steps, s.Layers, s.Optimizer = fnm.MLP, 40, 1, "adam"
	want, _ := predictedRows(t, trained(t, data, s), data, fnm.CPU)
	s.Device = testDevice(t)
	stoppedAfter(t, data, s, output, 20)
	s.Device = fnm.CPU
	m, reports := stoppedAfter(t, data, s, output, 41)
	if got, _ := predictedRows(t, m, data, fnm.CPU); reports != 21 || !(relativeError(got, want) < 1e-4) {
		t.Errorf("after %d reports the predictions differ by %.2g", reports, relativeError(got, want))
	}
}
