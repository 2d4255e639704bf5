package problem

import (
	"encoding/json"
	"time"

	"fnmflow/quantity"
)

// A Func solves one sample. It fills outputs, which has a flat sample for each of the Job's Outputs, or returns why it
// cannot. input holds the values of the Job's Inputs, one after another, and the result must depend on it alone.
// The sample of an output on a mesh has no length in advance, so the Func replaces that entry of outputs.
type Func func(outputs [][]float64, input []float64) error

// A Job says what a stage computes from each row.
type Job struct {
	// Inputs are the columns of the parameter file to read. Each is stored too, unless an output has its name.
	Inputs  []quantity.Quantity
	Outputs []quantity.Quantity
	// Observables are computed from the outputs as they are stored, so a reader who recomputes them gets the same.
	// Of several for one column, the first is computed and all are declared.
	Observables []quantity.Observable
	Priors      []quantity.Prior
	Physics     quantity.Physics
	// ShardDetails go into the header of a shard, for merge-shards.
	ShardDetails json.RawMessage
	// Residual adds the column "residual". A Func then has one more output, of one value, which is NaN until it sets it
	// and is stored even if the row fails.
	Residual bool
	// Integers holds whole columns that are stored as int64, by name. They are not among the Inputs.
	Integers map[string][]int64
	// Exact stores fields as float64.
	Exact bool
	// Collects is set if the Funcs only collect results that are kept elsewhere, so that there is no progress to save.
	// It is the time that making them took. Such a Func gets the row's position in the file after the inputs.
	Collects *time.Duration
	// NewFunc is called once for each thread that has work.
	NewFunc func() (Func, error)
}
