package fnm

import (
	"fnmflow/fnm/model"
	"fnmflow/fnm/prediction"
	"fnmflow/quantity"
)

type (
	// A Predictor runs a model, with Predict, PredictAndReport, PredictWithDeviations and Gradient.
	// It serves one goroutine at a time.
	Predictor = prediction.Predictor
	// A Report is what a model says about its prediction for one row.
	Report = model.Report
)

// Options say how to predict. The zero value uses the training grids and all cores of the processor.
type Options struct {
	// Inputs and Outputs give other grids, in the model's order. Without Outputs, an output's axis follows the
	// input's axis of the same name, if that differs from training.
	Inputs, Outputs []quantity.Quantity
	Threads         int
	Device          string // as in [Settings]
}

// NewPredictor prepares the model for the given grids. The caller must Close the result.
func (m *Model) NewPredictor(o Options) (*Predictor, error) {
	if err := CheckDevice(o.Device); err != nil {
		return nil, err
	}
	p, err := prediction.New(m.task(), m.fitted, model.Request{
		Machine: Machine(o.Device, o.Threads), Inputs: o.Inputs, Outputs: o.Outputs, Units: m.units,
	})
	if err == nil {
		p.Calibrate(m.Residuals)
	}
	return p, err
}

// ChunkRows returns how many rows of so many values to give a predictor in one call. A chunk fits a cache, but has the
// rows that pay for reading the weights unless those take too much memory.
func ChunkRows(rowValues int) int {
	const cachedValues, batchRows, mostValues, mostRows = 1 << 17, 16, 1 << 21, 1024
	cached := max(cachedValues/rowValues/batchRows, 1) * batchRows
	return max(1, min(cached, mostValues/rowValues, mostRows))
}
