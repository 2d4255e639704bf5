package meshmodel

import (
	"bytes"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm"
)

func TestAModelOfMeshesOnTheDevice(t *testing.T) {
	device := os.Getenv("FNMFLOW_TEST_DEVICE")
	if device == "" {
		t.Skip("needs a device: see make test-gpu")
	}
	data, s := rectangles(t, 40), small(300, "plate load", "u flux work")
	sample := Sample{rectangle(9, -0.6, 0.9), [][]float64{{1.3}}}
	u, _ := solve(sample.Mesh)
	logError := func(p *Predictor) float64 { return math.Log(relativeError(must(p.Predict(sample))[0], u)) }
	var logErrors []float64
	for s.Seed = 5; s.Seed > 0; s.Seed-- {
		p, _ := trained(t, data, s)
		logErrors = append(logErrors, logError(p))
	}

	s.Seed, s.Device = 1, device
	p, file := trained(t, data, s)
	if got, want, spread := logError(p), logErrors[4], stat.StdDev(logErrors, nil); !(math.Abs(got-want) <= spread) {
		t.Errorf("the log of the error is %.3g, and %.3g ± %.2g on the processor", got, want, spread)
	}

	own := p.NewPredictor(fnm.Machine(device, 1), nil)
	defer own.Close()
	want := must(p.Predict(sample))
	for i, got := range must(own.Predict(sample)) {
		if e := relativeError(got, want[i]); !(e < 5e-5) {
			t.Errorf("the device's %s differs from the processor's by %.2g", p.Outputs[i].Name, e)
		}
	}

	if !bytes.Equal(resumed(t, data, s), file) {
		t.Error("resuming gave other bytes")
	}
}
