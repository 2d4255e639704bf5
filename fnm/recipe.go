package fnm

import (
	"cmp"
	"slices"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// A recipe holds every choice that training needs.
type recipe struct {
	train.Settings
	architecture fourier.Architecture
	projection   projection.Architecture
	modes        int
	validation   float64
	// usesPhysics lets training draw on the symmetries and the scaling law that the problem declares.
	usesPhysics   bool
	symmetries    [][]quantity.Transform // see [train.Data]
	vectorScaling string
	// transforms lets the data choose the [transforms], and the sizes that a relative loss divides by.
	transforms bool
	// steps returns the length of training, given the training rows and the arithmetic of one step.
	steps                   func(rows, batch, flops int) int
	scaleInput, scaleOutput func(*train.Summary) train.Scaling
}

func stepsOf(epochs, rows, batch int) int { return (epochs*rows + batch - 1) / batch }

// newRecipe returns the recipe that the settings name, with the choices that they make themselves.
func newRecipe(m *Model, s Settings, rows int) recipe {
	var r recipe
	switch {
	case s.Recipe == PaperRecipe:
		r = paperRecipe(m)
	case s.Kind == GaussianProcess:
		r = gaussianProcessRecipe(m, rows)
	case s.isProjection():
		r = projectionRecipe(m, s, rows)
	default:
		r = defaultRecipe(m, rows)
	}
	r.Seed, r.Batch, r.modes = uint64(s.Seed), cmp.Or(s.Batch, r.Batch), cmp.Or(s.Modes, r.modes)
	r.architecture.Width, r.architecture.Layers = cmp.Or(s.Width, r.architecture.Width), cmp.Or(s.Layers, r.architecture.Layers)
	r.Loss.Kind, r.Loss.Norm = cmp.Or(s.Loss, r.Loss.Kind), cmp.Or(s.Norm, r.Loss.Norm)
	r.Method, r.LearningRate = cmp.Or(s.Optimizer, r.Method), cmp.Or(s.LearningRate, r.LearningRate)
	r.WeightDecay, r.validation = valueOr(s.WeightDecay, r.WeightDecay), valueOr(s.Validation, r.validation)
	r.vectorScaling = cmp.Or(s.VectorScaling, r.vectorScaling)
	r.transforms = s.Recipe != PaperRecipe && m.Kind != Mean
	if s.Epochs > 0 || s.Steps > 0 {
		r.steps = func(rows, batch, _ int) int { return cmp.Or(s.Steps, stepsOf(s.Epochs, rows, batch)) }
	}
	a := &r.architecture
	a.Head = cmp.Or(a.Head, 2*a.Width)
	switch {
	case m.Kind != Fourier:
		*a = fourier.Architecture{Width: a.Width, Layers: a.Layers}
	case len(a.Axes) == 0:
		a.Axes = []string{fourier.LatentAxis}
	case len(a.Axes) <= len(fourier.AxisNames(slices.Concat(m.Inputs, m.Outputs)...)):
		a.LatentPoints = 0
	}
	if scale := r.scaleOutput; s.Recipe != PaperRecipe {
		r.scaleOutput = func(s *train.Summary) train.Scaling {
			scaling := scale(s)
			s.Pin(scaling)
			return scaling
		}
	}
	if m.Kind == Mean {
		r.architecture, r.usesPhysics = fourier.Architecture{}, false
		r.scaleOutput = func(s *train.Summary) train.Scaling {
			scaling := train.Unscaled(s.Quantity)
			scaling.Shift = s.Mean
			return scaling
		}
	}
	return r
}
