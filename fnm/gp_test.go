package fnm_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

func TestAGaussianProcessPredictsAfterLoadingAndOnOtherGrids(t *testing.T) {
	model := trained(t, smoothData(t),
		fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"f"}, Outputs: []string{"u", "q"}})
	path := filepath.Join(t.TempDir(), "gp.arrow")
	must(0, model.Save(path, artifacts.Provenance{}))
	loaded := must(fnm.Load(path))
	for n, limit := range map[int]float64{points: 1e-5, 2 * points: 1e-3} {
		o, want := fnm.Options{Inputs: quantities(n)[1:2], Outputs: quantities(n)[2:]}, sample(n, 1.4, 0.3)
		got := predicted(t, loaded, o, want[1])
		if u, q := relativeError(got[0], want[2]), relativeError(got[1], want[3]); !(max(u, q) < limit) {
			t.Errorf("on %d points, the errors are %.2g and %.2g, want under %g", n, u, q, limit)
		}
		if !slices.EqualFunc(got, predicted(t, model, o, want[1]), slices.Equal) {
			t.Errorf("on %d points, the loaded model predicts otherwise", n)
		}
	}
	_, err := loaded.ONNX(true)
	expectError(t, err, "need float64")
}

func TestAGaussianProcessRefusesTooManyRows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.parquet")
	w := must(artifacts.Create(path,
		artifacts.Header{Columns: artifacts.ColumnsOf(quantity.Quantity{Name: "x"}, quantity.Quantity{Name: "y"})}))
	for i := range gp.MaxRows + 1 {
		must(0, w.Append(artifacts.Row{ID: int64(i), Values: [][]float64{{float64(i)}, {1}}}))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	defer data.Close()
	_, _, err := fnm.Train(t.Context(), data,
		fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"x"}, Outputs: []string{"y"}})
	expectError(t, err, "at most 10000 rows, not 10001")
}

// Of two rows, the second is held out.
func TestValidationErrorIsTheRelativeErrorOfPredictionsWhateverTheLoss(t *testing.T) {
	s := fnm.Settings{Kind: fnm.MLP, Inputs: []string{"z"}, Outputs: []string{"q"}, Rows: 1, Steps: 20,
		Loss: train.Squared, Validation: new(0.5)}
	data := smoothData(t)
	first := trained(t, data, s)
	s.Rows = 2
	both, want := trained(t, data, s), math.NaN()
	for i := range rowsInFile {
		if row := drawn(i); both.Saw(row[:1]) && !first.Saw(row[:1]) {
			want = relativeError(predicted(t, both, fnm.Options{}, row[0])[0], row[3])
		}
	}
	if got := both.Training.ValidationErrors["q"]; !(math.Abs(got-want) < 1e-12) ||
		first.Training.ValidationErrors != nil {
		t.Errorf("validation errors = %v, and %v without held-out rows; want %v and none",
			got, first.Training.ValidationErrors, want)
	}
}
