package fnm

import (
	"cmp"
	"slices"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/train"
	"fnmflow/internal/knob"
)

// A recipe holds every choice that training needs.
type recipe struct {
	train.Settings
	architecture fourier.Architecture
	modes        int
	validation   float64
	// steps returns the length of training, given the training rows and the arithmetic of one step.
	steps                   func(rows, batch, flops int) int
	scaleInput, scaleOutput func(*train.Summary) train.Scaling
}

func stepsOf(epochs, rows, batch int) int { return (epochs*rows + batch - 1) / batch }

// paperRecipe returns the published recipe for advection-diffusion.
func paperRecipe(m *Model) recipe {
	unscaled := func(s *train.Summary) train.Scaling { return train.Unscaled(s.Quantity) }
	r := recipe{
		Settings: train.Settings{
			Batch: 20, Start: train.PaperStart, Schedule: train.Staircase(5, 0.5),
			Loss:      train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 1e-6},
			Optimizer: train.Optimizer{Method: train.Adam, LearningRate: 1e-3, Beta1: 0.9, Beta2: 0.999, WeightDecay: 1e-4, Coupled: true},
		},
		architecture: fourier.Architecture{Axes: fourier.AxisNames(slices.Concat(m.Outputs, m.Inputs)...), Width: 32, Head: 128, Layers: 4},
		modes:        12,
		steps:        func(rows, batch, _ int) int { return stepsOf(500, rows, batch) },
		scaleInput:   unscaled, scaleOutput: unscaled,
	}
	switch {
	case m.Kind == MLP:
		r.architecture = fourier.Architecture{Width: 2048, Layers: 3}
	case len(r.architecture.Axes) == 0:
		r.architecture.Axes, r.architecture.LatentPoints, r.architecture.Width = []string{fourier.LatentAxis}, 1024, 96
	}
	return r
}

// defaultRecipe returns the choices that did best on validation data; docs/training.md has the comparisons.
func defaultRecipe(m *Model) recipe {
	r := recipe{
		Settings: train.Settings{
			Batch: 20, Start: train.CentredStart, Schedule: train.Triangle(knob.F("warm", 0.05)),
			Loss:      train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 0.01},
			Optimizer: train.Optimizer{Method: train.SOAP, LearningRate: 3e-3, Beta1: knob.F("b1", 0.95), Beta2: knob.F("b2", 0.99), WeightDecay: 0.01},
		},
		architecture: fourier.Architecture{Axes: latentAxes(m), Width: 32, Head: knob.I("head", 64), Layers: 4},
		modes:        12,
		validation:   0.05,
		steps:        func(rows, batch, _ int) int { return max(1000, stepsOf(100, rows, batch)) },
		scaleInput:   func(s *train.Summary) train.Scaling { return s.Standard(knob.F("spread", 0.3), 0) },
		scaleOutput:  func(s *train.Summary) train.Scaling { return s.Standard(knob.F("ospread", 1), knob.F("local", 1)) },
	}
	switch {
	case m.Kind == MLP:
		r.architecture = fourier.Architecture{Width: 128, Layers: 3}
	case len(r.architecture.Axes) == 0:
		r.architecture.Axes, r.architecture.LatentPoints = []string{fourier.LatentAxis}, knob.I("latent", 32)
	}
	return r
}

// latentAxes returns the axes of the inputs, and as few of the outputs' other axes as leave the head a modest number of
// channels. No input varies along those others, so Fourier layers would gain little there and cost a factor of their length.
func latentAxes(m *Model) []string {
	maxChannels := knob.I("fold", 256)
	axes := fourier.AxisNames(m.Inputs...)
	for _, q := range m.Outputs {
		channels := q.Size()
		for _, axis := range q.Axes {
			if slices.Contains(axes, axis.Name) {
				channels /= axis.Len()
			}
		}
		for _, axis := range q.Axes {
			if !slices.Contains(axes, axis.Name) && (len(axes) == 0 || channels > maxChannels) {
				axes, channels = append(axes, axis.Name), channels/axis.Len()
			}
		}
	}
	return axes
}

// newRecipe returns the recipe that the settings name, with the choices that they make themselves.
func newRecipe(m *Model, s Settings) recipe {
	r := defaultRecipe(m)
	if s.Recipe == PaperRecipe {
		r = paperRecipe(m)
	}
	r.Seed, r.Batch, r.modes = uint64(s.Seed), cmp.Or(s.Batch, r.Batch), cmp.Or(s.Modes, r.modes)
	r.architecture.Width, r.architecture.Layers = cmp.Or(s.Width, r.architecture.Width), cmp.Or(s.Layers, r.architecture.Layers)
	r.Loss.Kind, r.Loss.Norm = cmp.Or(s.Loss, r.Loss.Kind), cmp.Or(s.Norm, r.Loss.Norm)
	r.Method, r.LearningRate = cmp.Or(s.Optimizer, r.Method), cmp.Or(s.LearningRate, r.LearningRate)
	r.WeightDecay, r.validation = valueOr(s.WeightDecay, r.WeightDecay), valueOr(s.Validation, r.validation)
	if s.Epochs > 0 || s.Steps > 0 {
		r.steps = func(rows, batch, _ int) int { return cmp.Or(s.Steps, stepsOf(s.Epochs, rows, batch)) }
	}
	if m.Kind == Mean {
		r.architecture = fourier.Architecture{}
		r.scaleOutput = func(s *train.Summary) train.Scaling {
			scaling := train.Unscaled(s.Quantity)
			scaling.Shift = s.Mean
			return scaling
		}
	}
	return r
}
