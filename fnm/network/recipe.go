package network

import (
	"math"
	"slices"
	"time"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// A Recipe holds the choices that training any network needs.
type Recipe struct {
	train.Settings
	Width, Layers int
	// Steps returns the length of training, given the training rows and the arithmetic of one step.
	Steps func(rows, batch, flops int) int
	// TimeLimit, if not 0, takes its place.
	TimeLimit time.Duration
}

// DefaultRecipe returns the choices that did best on validation data.
func DefaultRecipe(t model.Task) Recipe {
	r := Recipe{Width: 32, Layers: 4, Steps: defaultSteps}
	r.Settings = train.Settings{
		Batch: 20, Start: train.CentredStart, Schedule: train.Triangle(0.05),
		Loss: train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 0.01, Balance: 0.3},
		Optimizer: train.Optimizer{
			Method: train.SOAP, LearningRate: 4e-3, Beta1: 0.95, Beta2: 0.97, Epsilon: 1e-12, WeightDecay: 5e-3,
		},
	}
	if slices.ContainsFunc(t.Observables, func(o quantity.Observable) bool { return o.Kind == quantity.Effective }) {
		r.Loss.Norm = train.H1 // the observable is an integral of the field's gradient
	}
	return r
}

// defaultSteps returns 150 epochs or 3000 steps, whichever is more, unless that exceeds a budget of arithmetic, which
// is a few minutes of one core. It never returns less than 20 epochs.
func defaultSteps(rows, batch, flops int) int {
	const budget = 3e13
	wanted := max(3000, stepsOf(150, rows, batch))
	return max(stepsOf(20, rows, batch), min(wanted, budget/flops))
}

func stepsOf(epochs, rows, batch int) int { return (epochs*rows + batch - 1) / batch }

// With returns the recipe with the choices that the settings make themselves.
func (r Recipe) With(s model.Settings) Recipe {
	r.Width = model.Get(s, "width", r.Width)
	r.Layers = model.Get(s, "layers", r.Layers)
	r.Batch = model.Get(s, "batch", r.Batch)
	r.Loss.Kind = model.Get(s, "loss", r.Loss.Kind)
	r.Loss.Norm = model.Get(s, "norm", r.Loss.Norm)
	r.Method = model.Get(s, "optimizer", r.Method)
	r.LearningRate = model.Get(s, "learning-rate", r.LearningRate)
	r.WeightDecay = model.Get(s, "weight-decay", r.WeightDecay)
	r.TimeLimit = time.Duration(math.Ceil(model.Get(s, "time-limit", 0.0) * float64(time.Second)))
	if s.Has("epochs") || s.Has("steps") {
		epochs := model.Get(s, "epochs", 0)
		r.Steps = func(rows, batch, _ int) int { return model.Get(s, "steps", stepsOf(epochs, rows, batch)) }
	}
	return r
}
