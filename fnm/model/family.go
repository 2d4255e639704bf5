// Package model is the contract between package fnm and a kind of model. A [Family] lives in a package of its own, with
// its options, recipe, stored form and fitting. Nothing outside it tests for its kind.
//
// A family sees only numbers: package units scales the rows for it, as its recipe asks, and scales its results back.
package model

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/train"
	"fnmflow/fnm/units"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A Family is a kind of model.
type Family struct {
	// Kind names it in files, flags and experiments. Summary follows that name in --help.
	Kind, Summary string
	// Stage is the program that trains it.
	Stage string
	// AnyPoints says that its models predict between any points of their domain, and not only between grids.
	AnyPoints bool
	// CoarseRows is the most runs of a cheaper solver that it learns from too.
	CoarseRows int
	// Rival, if set, names a kind whose model takes the place of this one's if it validates better, and the options of
	// a short trial of it. The kind may be empty.
	Rival func(t Task, rows int) (kind string, trial map[string]string)
	// Options serve flags, experiment files and Go alike. Ignored ones are accepted too, and change nothing.
	Options, Ignored []Option
	// Check, if set, reports settings that are at odds with each other.
	Check func(Settings) error
	// Plan returns the model for so many rows, or whatever is wrong with it, before any row is read.
	Plan func(t Task, rows int, s Settings) (Untrained, error)
	// Open returns the model that [Fitted.Stored] described.
	Open func(t Task, spec json.RawMessage, arrays Arrays) (Fitted, error)
}

// A Task is what a model maps, and what its data declare.
type Task struct {
	Inputs, Outputs []quantity.Quantity
	Observables     []quantity.Observable
	Physics         quantity.Physics
}

// An Untrained model becomes a [Fitted] one in Fit. Its methods are called in their order here.
type Untrained interface {
	// Recipe says how it wants its rows.
	Recipe() units.Recipe
	// Need returns what fitting so many rows takes.
	Need(rows int, symmetries [][]quantity.Transform, on Machine) (Need, error)
	// Adapt may size the model to some rows, and reports whether it did. first gives n samples of each input and
	// output, transformed but not scaled.
	Adapt(first func(n int) ([][][]float64, error)) (changed bool, err error)
	// Fit learns from the job's data. Once the context is done, it saves its progress and returns.
	Fit(context.Context, Job) (Effort, error)
	Fitted
}

// A Fitted model does not change, and its methods may be called concurrently. [Base] has the usual ones.
type Fitted interface {
	// Name is for logs and reports, as in "GP".
	Name() string
	// Dimension is that of the space which a projection confines the outputs to, or 0.
	Dimension() int
	// FLOPs estimates the arithmetic of one prediction.
	FLOPs() int
	// Stored returns what its file holds. The spec is a struct that embeds shared, and is written as JSON.
	Stored(shared Shared) (spec any, arrays []artifacts.Array)
	// FromModel leads from the points of an output to those of q.
	FromModel(output int, q quantity.Quantity) (graph.LinearMap, error)
	// Start prepares to predict.
	Start(Request) (*Runner, error)
	// Record returns the model's results for its numbers, on its own grids, if it can be exported.
	Record(numbers []*graph.Node) (results []*graph.Node, ok bool)
}

// A Machine is where a model computes.
type Machine struct {
	Threads int
	// Open returns the device for a network, which the caller must Close. IsCard says that it is a graphics card.
	Open   func() (compute.Device, error)
	IsCard bool
}

// A Need is the memory of fitting, besides the rows themselves.
type Need struct {
	// Bytes is for one thread, and PerThread for each further one.
	Bytes, PerThread int
	// RowsAtOnce is how many rows the model reads at a time. Unless that is all of them, they may stream from disk.
	// With 0, they are not read at all.
	RowsAtOnce int
	// Lower names what a user can lower for fewer Bytes, besides the rows.
	Lower []string
}

// A Job is what fitting works with.
type Job struct {
	Machine
	train.Data
	// Units lead from the data's numbers to physical values.
	Units *units.Units
	// Coarse, unless nil, has the runs of a cheaper solver, in the same numbers.
	Coarse *train.Data
	// Folds returns at most count lists of rows for cross-validation to leave out in turn.
	Folds func(count int) ([][]int32, error)
	// Quiet says that the fit is one of many, and logs nothing.
	Quiet bool
	// Sources has the rows of each file, and the grids on which it has the outputs.
	Sources []train.Source
	Seed    int64
	// Started is when the clock of a time limit began, and Memory the bytes that the process is expected to take.
	Started    time.Time
	Memory     int
	Checkpoint *artifacts.Checkpoint
	// Progress is called once with the number of steps, and returns the function to call after each.
	Progress func(steps int) (advance func(n int))
	// Validate must be called once, when the model can predict but has learned nothing from the validation rows.
	Validate func() error
	// CrossValidate is nil unless the recipe asks for it and the rows allow it. There are then no validation rows, and
	// the finished model may call it in place of Validate.
	CrossValidate func(CrossValidation) error
}

// A CrossValidation holds what a model gives for each of a job's rows when it learns only from the others, laid out
// as a [Batch]'s Outputs. Deviations is nil for a model that has no variance.
type CrossValidation struct {
	Results, Deviations [][]float32
	// Rows, unless nil, lists the only rows that they have, in increasing order.
	Rows []int32
}

// Log returns where fitting says what it does.
func (j Job) Log() logrus.FieldLogger {
	if j.Quiet {
		return &logrus.Logger{Level: logrus.PanicLevel}
	}
	return logrus.StandardLogger()
}

// An Effort is the work of fitting a model in steps.
type Effort struct {
	Steps int
	// StepTime is the median time of a step, and Earlier the time of the steps before fitting resumed.
	StepTime, Earlier time.Duration
	// Methods is as in [Training].
	Methods []string
}
