package model

import (
	"fnmflow/fnm/graph"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// A Request says what a model is to predict, and where.
type Request struct {
	Machine
	// Inputs and Outputs have the caller's grids.
	Inputs, Outputs []quantity.Quantity
	Units           *units.Units
}

// A Runner runs a model on its numbers. It serves one goroutine at a time.
type Runner struct {
	// Inputs and Outputs have the grids that it runs on.
	Inputs, Outputs []quantity.Quantity
	// ToModel and FromModel lead from the points of q to those of an input, and from those of an output to q.
	// They give nil if the points are the same.
	ToModel, FromModel func(i int, q quantity.Quantity) (graph.LinearMap, error)
	// Rows is the most that a batch should have. With OneSize, every batch should have that many.
	Rows    int
	OneSize bool
	// Diagnostics names the Values of a [Report].
	Diagnostics []string
	NewBatch    func(rows int, gradient bool) (Batch, error)
	// Deviate is nil unless the model has a variance. It fills dst, which is laid out as the Outputs of a batch that
	// has run, with the standard deviation of each result's error.
	Deviate func(dst [][]float32, b Batch)
	Close   func()
}

// A Batch maps a fixed number of rows. They lie one after another for each quantity, each [channels][points].
// A gradient batch also sets DInputs = DOutputsᵀ·∂Outputs/∂Inputs.
type Batch struct {
	Inputs, Outputs   [][]float32
	DInputs, DOutputs [][]float32
	// Run has a report for each row in use.
	Run func(reports []Report) error
}

// NewRows returns the memory for some rows of each quantity.
func NewRows(quantities []quantity.Quantity, rows int) [][]float32 {
	numbers := make([][]float32, len(quantities))
	for i, q := range quantities {
		numbers[i] = make([]float32, rows*q.Size())
	}
	return numbers
}

// A Report is what a model says about its prediction for one row.
type Report struct {
	// Failure, if not empty, says why there is no prediction. The row's outputs are then NaN.
	Failure string
	// Warning, if not empty, says why the prediction deserves little trust.
	Warning string
	// Values has one for each of the Diagnostics, also if the row failed.
	Values []float64
	// Deviation is the root mean square of the standard deviations of the row's numbers, if those were asked for.
	Deviation float64
}

// Regridding returns the maps between the caller's points and the runner's.
func (r *Runner) Regridding(request Request) (units.Regridding, error) {
	grids := units.Regridding{Outputs: request.Outputs}
	for i, q := range request.Inputs {
		regrid, err := r.ToModel(i, q)
		if err != nil {
			return grids, err
		}
		grids.ToModel = append(grids.ToModel, regrid)
	}
	for i, q := range request.Outputs {
		regrid, err := r.FromModel(i, q)
		if err != nil {
			return grids, err
		}
		grids.FromModel = append(grids.FromModel, regrid)
	}
	return grids, nil
}
