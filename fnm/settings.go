package fnm

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/train"
)

// The recipes.
const (
	DefaultRecipe = "default" // the best that we know, sized to the data
	PaperRecipe   = "paper"   // as published
)

// The scalings of vector inputs.
const (
	StandardScaling = "standard" // the recipe's own
	PriorScaling    = "prior"    // then each component is weighted by the size √τ of its mode in the prior
)

// The weight functions ρ of a polynomial model.
const (
	LearnedWeight = "learned"
	FixedWeight   = "fixed" // ρ = 1
)

// Settings say what to train. Apart from the columns, a zero value leaves the choice to the recipe.
type Settings struct {
	Kind            string   // Fourier if empty
	Inputs, Outputs []string // columns
	// AllowOtherSolver lets the data sets come from different solvers.
	AllowOtherSolver bool

	Recipe string
	// Rows is the number of labelled rows to use, validation included. For one Seed, fewer rows are a subset of more.
	// Several data sets take turns to give a row.
	Rows int
	Seed int64
	// Validation is the fraction of those rows that is held out to choose the best weights.
	Validation *float64

	Width, Modes, Layers int
	VectorScaling        string

	// Degree, OutputDegree, Weight and FixedPoint are for a Polynomial model, and Centres and Overlap for a LeraySchauder
	// one. [projection.Architecture] explains them. OutputDegree is Degree if left out.
	Degree, OutputDegree int
	Weight               string
	FixedPoint           bool
	Centres              int
	Overlap              float64

	Batch int
	// Epochs, Steps and TimeLimit each set the length of training. TimeLimit picks Steps by timing a short trial.
	Epochs, Steps int
	TimeLimit     time.Duration

	Loss, Norm, Optimizer string
	LearningRate          float64
	WeightDecay           *float64

	// Device is Auto, CPU, CUDA or OpenCL, and CPU if empty. It changes the rounding.
	Device string

	// The rest does not change the result.
	Threads int
	// Memory is the bytes that the process may use, and [AvailableMemory] if 0. Rows that do not fit go to a nameless file
	// in the folder Scratch. The estimate leaves little room for garbage: see [LimitHeap].
	Memory  int
	Scratch string
	// Jobs is the number of processes that share Memory. Rows stream if they do not fit in an equal share, but a model may
	// take it all. Budgeted, if set, is told the bytes that training will keep within.
	Jobs     int
	Budgeted func(bytes int)
	// Checkpoint, if set, keeps the progress of training, also when the context ends it, and Train goes on from there. Its
	// key must tell apart other data and settings. Remove it once the model is saved.
	Checkpoint *artifacts.Checkpoint
	// Progress, if set, is called once with the number of steps, and returns the function to call after each.
	Progress func(steps int) (advance func(n int))
}

// Validate reports the first setting that is unknown, out of range or at odds with another.
func (s Settings) Validate() error {
	for _, choice := range []struct {
		name, value string
		allowed     []string
	}{
		{"recipe", s.Recipe, []string{DefaultRecipe, PaperRecipe}},
		{"vector scaling", s.VectorScaling, []string{StandardScaling, PriorScaling}},
		{"loss", s.Loss, []string{train.Relative, train.Squared}},
		{"weight", s.Weight, []string{LearnedWeight, FixedWeight}},
		{"optimizer", s.Optimizer, []string{train.Adam, train.SOAP, train.Muon}},
	} {
		if choice.value != "" && !slices.Contains(choice.allowed, choice.value) {
			return fmt.Errorf("unknown %s %q; the choices are %s", choice.name, choice.value, strings.Join(choice.allowed, ", "))
		}
	}
	if err := CheckDevice(s.Device); err != nil {
		return err
	}
	if _, ok := train.Exponent(s.Norm); !ok && s.Norm != "" && s.Norm != train.H1 {
		return fmt.Errorf("unknown norm %q; the choices are %s, %s and any other from l1 to l%d", s.Norm, train.L2, train.H1, train.MaxExponent)
	}
	const most = math.MaxInt32
	for _, number := range []struct {
		name         string
		value, limit float64
	}{
		{"number of rows", float64(s.Rows), most}, {"width", float64(s.Width), maxWidth}, {"modes", float64(s.Modes), maxModes},
		{"layers", float64(s.Layers), maxLayers}, {"batch", float64(s.Batch), most}, {"epochs", float64(s.Epochs), most},
		{"steps", float64(s.Steps), most}, {"time limit", s.TimeLimit.Seconds(), most}, {"learning rate", s.LearningRate, math.MaxFloat32},
		{"weight decay", valueOr(s.WeightDecay, 0), math.MaxFloat32}, {"validation fraction", valueOr(s.Validation, 0), 0.9},
		{"degree", float64(s.Degree), projection.MaxDegree}, {"output degree", float64(s.OutputDegree), projection.MaxDegree},
		{"centres", float64(s.Centres), projection.MaxDimension}, {"memory", float64(s.Memory), math.MaxInt},
	} {
		if !(number.value >= 0 && number.value <= number.limit) {
			return fmt.Errorf("%s must be from 0 to %.10g, not %.10g", number.name, number.limit, number.value)
		}
	}
	if min(s.Epochs, 1)+min(s.Steps, 1)+int(min(s.TimeLimit, 1)) > 1 {
		return fmt.Errorf("give only one of epochs, steps and a time limit")
	}
	if len(s.Inputs) == 0 || len(s.Outputs) == 0 {
		return fmt.Errorf("a model needs at least one input and one output")
	}
	columns := slices.Concat(s.Inputs, s.Outputs)
	for i, name := range columns {
		if slices.Contains(columns[:i], name) {
			return fmt.Errorf("column %q is named twice among the inputs and outputs", name)
		}
	}
	return s.validateForKind()
}

func (s Settings) isProjection() bool { return s.Kind == Polynomial || s.Kind == LeraySchauder }

func (s Settings) validateForKind() error {
	switch {
	case s.Kind != Polynomial && (s.Degree != 0 || s.OutputDegree != 0 || s.Weight != "" || s.FixedPoint):
		return fmt.Errorf("only a %s model has a degree, a weight or a fixed point", Polynomial)
	case s.Kind != LeraySchauder && (s.Centres != 0 || s.Overlap != 0):
		return fmt.Errorf("only a %s model has centres and an overlap", LeraySchauder)
	case s.Overlap != 0 && !(s.Overlap > 1 && s.Overlap <= projection.MaxOverlap):
		return fmt.Errorf("overlap must be above 1 and at most %d, not %g", projection.MaxOverlap, s.Overlap)
	case s.FixedPoint && s.OutputDegree != 0:
		return fmt.Errorf("a fixed-point model has one space, and so no output degree of its own")
	case s.Kind == GaussianProcess && s.hasNetworkChoices():
		return fmt.Errorf("a %s model is no network: it has no width, layers, batch, loss, optimizer or length of training", s.Kind)
	case (s.isProjection() || s.Kind == GaussianProcess) && s.Recipe == PaperRecipe:
		return fmt.Errorf("there is no published recipe for a %s model", s.Kind)
	}
	return nil
}

func (s Settings) hasNetworkChoices() bool {
	return s.Width+s.Modes+s.Layers+s.Batch+s.Epochs+s.Steps > 0 || s.TimeLimit > 0 || s.Loss+s.Norm+s.Optimizer != "" ||
		s.LearningRate > 0 || s.WeightDecay != nil
}

func (s Settings) progress(steps int) (advance func(n int)) {
	if s.Progress == nil {
		return func(int) {}
	}
	return s.Progress(steps)
}

func valueOr(given *float64, otherwise float64) float64 {
	if given != nil {
		return *given
	}
	return otherwise
}
