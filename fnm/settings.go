package fnm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/internal/durable"
)

// Settings say what to train. Apart from the columns, a zero value leaves the choice to the recipe.
type Settings struct {
	Kind            string   // Fourier if empty
	Inputs, Outputs []string // columns
	// AllowOtherSolver lets the data sets come from different solvers.
	AllowOtherSolver bool
	// Coarse has runs of a cheaper solver, for a kind that can use them.
	Coarse []*artifacts.Dataset
	// Rows is the number of labelled rows to use, validation included. For one Seed, fewer rows are a subset of more.
	// Several data sets take turns to give a row.
	Rows int
	Seed int64

	// Options sets those of the kind's [model.Family], by the names and texts of their flags.
	Options map[string]string
	// These are typed ways to set the Options of the same names.
	Recipe, VectorScaling, Loss, Norm, Optimizer, Weight string
	Width, Modes, Layers, Degree, OutputDegree, Centres  int
	Batch, Epochs, Steps                                 int
	LearningRate, Overlap                                float64
	Validation, WeightDecay                              *float64
	TimeLimit                                            time.Duration
	FixedPoint                                           bool

	// Device is Auto, CPU, CUDA or OpenCL, and CPU if empty. It changes the rounding.
	Device string

	// The rest does not change the result.
	Threads int
	// Memory is the bytes that the process may use, and [AvailableMemory] if 0. Rows that do not fit go to a nameless
	// file in the folder Scratch. The estimate leaves little room for garbage: see [LimitHeap].
	Memory  int
	Scratch string
	// Jobs is the number of processes that share Memory. Rows stream if they do not fit in an equal share, but a model
	// may take it all. Budgeted, if set, is told the bytes that training will keep within.
	Jobs     int
	Budgeted func(bytes int)
	// Checkpoint, if set, keeps the progress of training, also when the context ends it, and Train goes on from there.
	// Its key must tell apart other data and settings. Remove it once the model is saved.
	Checkpoint *durable.Checkpoint
	// Progress, if set, is called once with the number of steps, and returns the function to call after each.
	Progress func(steps int) (advance func(n int))
}

// options returns the Options, with those that the typed fields set.
func (s Settings) options() map[string]string {
	options := map[string]string{}
	for name, value := range map[string]any{
		"recipe": s.Recipe, "vector-scaling": s.VectorScaling, "loss": s.Loss, "norm": s.Norm,
		"optimizer": s.Optimizer, "weight": s.Weight, "width": s.Width, "modes": s.Modes, "layers": s.Layers,
		"degree": s.Degree, "output-degree": s.OutputDegree, "centres": s.Centres, "batch": s.Batch,
		"epochs": s.Epochs, "steps": s.Steps, "learning-rate": s.LearningRate, "overlap": s.Overlap,
		"time-limit": s.TimeLimit.Seconds(), "fixed-point": s.FixedPoint,
	} {
		if !reflect.ValueOf(value).IsZero() {
			options[name] = fmt.Sprint(value)
		}
	}
	for name, value := range map[string]*float64{"validation": s.Validation, "weight-decay": s.WeightDecay} {
		if value != nil {
			options[name] = fmt.Sprint(*value)
		}
	}
	maps.Copy(options, s.Options)
	return options
}

// Validate reports the first setting that is unknown, out of range or at odds with another.
func (s Settings) Validate() error {
	_, _, err := s.Resolve()
	return err
}

// Resolve returns the family, and the checked values of its options.
func (s Settings) Resolve() (family model.Family, values model.Settings, err error) {
	if family, err = FamilyOf(s.Kind); err != nil {
		return family, nil, err
	}
	if s.Coarse != nil && family.CoarseRows == 0 {
		return family, nil, fmt.Errorf("the %s model takes no coarse runs", family.Kind)
	}
	values, err = family.Settings(s.options())
	return family, values, cmp.Or(err, CheckDevice(s.Device), s.checkData())
}

func (s Settings) checkData() error {
	if s.Rows < 0 || s.Memory < 0 {
		return fmt.Errorf("the number of rows and the memory cannot be negative, as %d is", min(s.Rows, s.Memory))
	}
	if len(s.Inputs) == 0 || len(s.Outputs) == 0 {
		return errors.New("a model needs at least one input and one output")
	}
	columns := slices.Concat(s.Inputs, s.Outputs)
	for i, name := range columns {
		if slices.Contains(columns[:i], name) {
			return fmt.Errorf("column %q is named twice among the inputs and outputs", name)
		}
	}
	return nil
}
