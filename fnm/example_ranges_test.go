package fnm_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// This predicts a field on a finer grid than that of training, and asks whether the input is like those seen.
// must panics on an error.
func ExampleModel_Excess() {
	model := rampModel() // or fnm.Load("model.arrow")

	outputs := must(quantity.OnGrid(model.Outputs, 5))
	predictor := must(model.NewPredictor(fnm.Options{Outputs: outputs}))
	defer predictor.Close()

	slope, ramp := [][]float64{{2.4}}, quantity.NewSamples(outputs)
	err := predictor.Predict(ramp, slope)
	fmt.Printf("%.1f %v\n", ramp[0], err)
	fmt.Println(model.Excess(slope))
	fmt.Println(model.Excess([][]float64{{7}}))
	// Output:
	// [1.0 1.6 2.2 2.8 3.4] <nil>
	// within the ranges seen in training
	// slope is 7, and training saw 1 to 4
}

// rampModel learns ramp(x) = 1 + slope·x on three points.
func rampModel() *fnm.Model {
	folder := must(os.MkdirTemp("", "example"))
	defer func() { must(0, os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "data.parquet")
	w := must(artifacts.Create(path, artifacts.Header{Columns: artifacts.ColumnsOf(
		quantity.Quantity{Name: "slope"}, quantity.Quantity{Name: "ramp",
			Axes: []quantity.Axis{quantity.UniformAxis("x", 3, 0, 1)}})}))
	for i, slope := range quantity.UniformAxis("", 16, 1, 4).Coordinates {
		must(0, w.Append(artifacts.Row{ID: int64(i), Values: [][]float64{{slope}, {1, 1 + slope/2, 1 + slope}}}))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	defer data.Close()
	model, _, err := fnm.Train(context.Background(), data, fnm.Settings{
		Kind: fnm.GaussianProcess, Inputs: []string{"slope"}, Outputs: []string{"ramp"}, Threads: 1,
	})
	return must(model, err)
}
