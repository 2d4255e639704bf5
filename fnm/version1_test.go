package fnm_test

import (
	"math"
	"path/filepath"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// version1 holds files of format version 1, with the predictions that the models gave when they were made.
// They stand for the files that users keep, so they are never made again.
const version1 = "testdata/v1"

func readVersion1(t *testing.T, name string, columns ...string) *artifacts.Batch {
	t.Helper()
	data := must(artifacts.Open(filepath.Join(version1, name+".parquet")))
	defer data.Close()
	batch := must(data.Read(columns, nil))
	if data.Version != 1 || len(batch.Usable()) != 24 || batch.IDs[23] != 23 {
		t.Fatalf("%s has version %d, the ids %v and the failures %q", name, data.Version, batch.IDs, batch.Failures)
	}
	return batch
}

func TestVersion1DataSetsKeepTheirContent(t *testing.T) {
	// Σ k·v[k], with k from 1 over a whole column, as pyarrow reads it.
	for name, sums := range map[string]map[string]float64{
		"advdiff": {"z": 61.80795906792182, "velocity": 71446.50838625431, "state": 2332920.346947287,
			"moments": 19860.033666078285},
		"integral": {"z": 137.66383934203589, "forcing": 6387.338643345982, "solution": 62200.775819883216},
	} {
		for column, want := range sums {
			got := 0.0
			for k, v := range readVersion1(t, name, column).Values[0] {
				got += float64(k+1) * v
			}
			if !(math.Abs(got/want-1) < 1e-12) {
				t.Errorf("%s, column %s: the weighted sum is %v, want %v", name, column, got, want)
			}
		}
	}
}

func TestVersion1ModelsKeepTheirPredictions(t *testing.T) {
	for _, c := range []struct{ file, name, data string }{
		{"fourier", "F2F", "advdiff"}, {"mlp", "MLP", "advdiff"}, {"gp", "GP", "advdiff"}, {"mean", "mean", "advdiff"},
		{"polynomial", "polynomial", "integral"}, {"fixed-point", "fixed-point", "integral"}, {"leray-schauder",
			"leray-schauder", "integral"},
		{"two-grids", "F2F", "periodic"},
	} {
		model := must(fnm.Load(filepath.Join(version1, c.file+".arrow")))
		inputs := readVersion1(t, c.data, quantity.Names(model.Inputs)...)
		want := readVersion1(t, c.file+".predicted", quantity.Names(model.Outputs)...)
		if model.Name() != c.name || !model.Saw([][]float64{inputs.Sample(0, 0)}) {
			t.Errorf("%s: the model is a %s, or has forgotten its training rows", c.file, model.Name())
		}
		// Another processor rounds float32 otherwise, and a fixed point is solved only to its tolerance.
		for i, got := range version1Predictions(model, inputs) {
			for row := range inputs.Len() {
				size := model.Outputs[i].Size()
				if e := relativeError(got[row*size:][:size], want.Sample(i, row)); !(e < 5e-5) {
					t.Errorf("%s: %s of row %d has moved by %.1e", c.file, model.Outputs[i].Name, row, e)
				}
			}
		}
	}
}

func version1Predictions(model *fnm.Model, inputs *artifacts.Batch) (outputs [][]float64) {
	p := must(model.NewPredictor(fnm.Options{}))
	defer p.Close()
	for _, q := range p.Outputs {
		outputs = append(outputs, make([]float64, inputs.Len()*q.Size()))
	}
	must(0, p.Predict(outputs, inputs.Values))
	return outputs
}
